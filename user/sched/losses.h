/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The stretches of time in which records were lost. A LOST record is dated at the end of its
 * stretch, too late for the records that other CPUs wrote meanwhile. So records are watched as they
 * are read, which is a round before they are delivered.
 */
#ifndef PERFX_SCHED_LOSSES_H
#define PERFX_SCHED_LOSSES_H

#include "order/timeline.h"
#include "stream/time-ranges.h"

struct losses {
	struct time_ranges gaps; /* in order, and apart */
	struct table rings; /* from a CPU to the time of its latest record */
	struct arena arena;
	u64 newest, round_start, previous_round_start;
};

/* Call before any record is read. @losses must not move until it is freed. */
void losses_watch(struct losses *losses, struct timeline *timeline);
/* Records are read faster when nothing watches. */
void losses_stop_watching(struct timeline *timeline);
bool losses_touch(const struct losses *losses, u64 from, u64 to);
void losses_free(struct losses *losses);

#endif
