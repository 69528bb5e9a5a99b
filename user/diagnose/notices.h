/* SPDX-License-Identifier: GPL-2.0 */
/* What is to be said of a recording once it has been read. */
#ifndef PERFX_DIAGNOSE_NOTICES_H
#define PERFX_DIAGNOSE_NOTICES_H

#include "stream/stream.h"

/* A line for the first fault of each kind that is an error. */
void notices_of_damage(struct notices *notices, const struct recording *rec);
/* What was passed over, though it is no damage. */
void notices_of_skipped(struct notices *notices, const struct recording *rec);
/* That, what the recorder lost, and what is amiss with the files of its binaries. */
void notices_of_stream(struct notices *notices, struct stream *stream);

#endif
