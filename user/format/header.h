/* SPDX-License-Identifier: GPL-2.0 */
/* The start of a file or pipe, and the sections that a file's header points to. */
#ifndef PERFX_FORMAT_HEADER_H
#define PERFX_FORMAT_HEADER_H

#include "format/recording.h"

/* Leaves @member at its first record. */
int header_read(struct recording *rec, struct member *member, struct error *err);

static inline bool header_lists_feature(const struct file_header *header, u32 feature)
{
	return header->features[feature / 64] >> feature % 64 & 1;
}

#endif
