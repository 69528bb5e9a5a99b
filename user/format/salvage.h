/* SPDX-License-Identifier: GPL-2.0 */
/* Telling records from other bytes, and getting the most out of a member that is damaged. */
#ifndef PERFX_FORMAT_SALVAGE_H
#define PERFX_FORMAT_SALVAGE_H

#include "format/recording.h"

/* Whether the header at @buffer->at, which is of no known type, starts a record all the same. */
bool salvage_is_record(const struct recording *rec, struct buffer *buffer);
/* Steps over bytes that are no record, up to where records resume, and notes the fault. */
void salvage_skip(struct member *member);
/* For a kernel record that a run of zeros follows: whether that run began inside it. */
bool salvage_is_torn(const struct recording *rec, const struct stored_record *record);
/* Deals with whatever is left when no further whole record is there. */
void salvage_end(struct member *member);
/* Walks the records from @start on. Returns where a table of @count features follows them, or 0. */
u64 salvage_find_features(struct member *member, u64 start, u32 count);

#endif
