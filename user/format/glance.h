/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What it takes to order a chunk's samples and to find their threads. The worker that has read the
 * chunk notes that while it is in its cache, so that the stream's thread need not touch them at all.
 */
#ifndef PERFX_FORMAT_GLANCE_H
#define PERFX_FORMAT_GLANCE_H

#include "base/vec.h"

struct chunk;
struct events;

/* Of a sample that is intact, has a time, stands for itself alone, and is no guest's. */
struct glance {
	u64 time;
	s32 pid, tid;
	u16 at, size; /* in words; the first is from the start of the chunk */
	u16 event;
	u8 calls; /* or as many as that can hold */
	bool may_be_in_kernel;
};

/* Any sample may lack one. */
struct glances {
	VEC(struct glance) list; /* by ->at; unless it is empty, the last lies beyond the chunk */
	size_t passed; /* how many glances_from() has stepped over */
	u64 revision; /* of the events that they hold for */
	u64 kernel_first, kernel_last; /* around all the addresses that may be the kernel's */
};

/* The bytes from @at to @end may start in the middle of a record. */
void glances_take(struct chunk *chunk, const struct events *events, const u8 *at, const u8 *end);
/* The first that is not before @record, or NULL. For one chunk, @record must not go back. */
const struct glance *glances_from(struct chunk *chunk, const void *record);

#endif
