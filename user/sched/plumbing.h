/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's functions that are in every stack of a switch or a wake-up, and so tell nothing. */
#ifndef PERFX_SCHED_PLUMBING_H
#define PERFX_SCHED_PLUMBING_H

#include "stream/stream.h"

bool is_plumbing(const char *function);
/*
 * Makes the innermost frame that is not plumbing, or else the last, the sample's own. Its chain
 * must be writable. @verdicts keeps what has been found out.
 */
void skip_plumbing(struct stream *stream, struct table *verdicts, struct record *sample);

#endif
