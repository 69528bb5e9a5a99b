/* SPDX-License-Identifier: GPL-2.0 */
/* For what time the events were on: as the recorder has marked it, or else as far as they show. */
#ifndef PERFX_SCHED_WINDOW_H
#define PERFX_SCHED_WINDOW_H

#include "format/decode.h"

/* Zero it. All times are so far, and 0 while there is none. */
struct window {
	u64 first, last;
	u64 paused, resumed; /* the first is 0 while the events are on */
	bool knows_first, knows_last; /* otherwise a thread may have waited for longer */

	bool has_met_time;
	VEC(struct sampling_record) marks; /* they come ahead of their times */
	size_t next_mark;
};

/* Takes each record in time order, and then NULL. Returns its time, or 0. */
u64 window_feed(struct window *window, const struct events *events, const struct record *record);
void window_free(struct window *window);

/* Whether the events have been on all the time since @from. */
static inline bool window_is_whole(const struct window *window, u64 from, u64 to)
{
	return from >= window->resumed && (!window->paused || to <= window->paused);
}

#endif
