/* SPDX-License-Identifier: GPL-2.0 */
/* The weights of a fold's stacks by event, thread and slice of time. A zeroed one is empty. */
#ifndef PERFX_AGGREGATE_BREAKDOWN_H
#define PERFX_AGGREGATE_BREAKDOWN_H

#include "aggregate/paths.h"

struct breakdown_event {
	const char *name;
	bool measures_time; /* weights are nanoseconds */
	bool lacks_times;
	u64 samples[FOLD_SIDES];
};

struct breakdown_thread {
	const char *comm;
	s32 pid, tid; /* -1 if threads go by their names */
};

/* Its weight lies evenly on ->slices slices from ->first on. */
struct portion {
	u64 weight;
	u32 track; /* the event's index times FOLD_SIDES, plus the side */
	u32 stack, thread;
	u16 first, slices;
};

struct breakdown {
	bool by_name; /* set it to take threads with equal names for one */
	VEC(struct breakdown_event) events; /* the paths' chosen one first */
	VEC(struct breakdown_thread) threads;

	/* These are there once it is finished. */
	VEC(struct portion) portions; /* sorted by track, then by stack */
	u64 step; /* the length of a slice, in nanoseconds */
	u64 start[FOLD_SIDES]; /* of slice 0 */
	u32 slices;
	bool is_coarsened; /* slices are longer than usual, to keep the portions few */

	VEC(struct timed_weight) weights;
	struct interner names, thread_keys;
	bool has_waits;
};

/* As paths_fold(). The paths must have been read with ->in_detail, and the new side goes first. */
void breakdown_add(struct breakdown *breakdown, struct paths *paths, struct fold *fold,
		   enum fold_side side);
/* After fold_finish(). */
void breakdown_finish(struct breakdown *breakdown, const struct fold *fold);
void breakdown_free(struct breakdown *breakdown);

#endif
