/* SPDX-License-Identifier: GPL-2.0 */
/* Who ended a wait. */
#ifndef PERFX_SCHED_WAKERS_H
#define PERFX_SCHED_WAKERS_H

#include "sched/engine.h"
#include "symbols/unwind/callchain.h"

/* Zero it, and set ->stream. */
struct wakers {
	struct stream *stream;
	struct table sleepers; /* by tid */
	struct interner names;
	struct callchain chain;
	struct text scratch;
	struct arena arena;
};

/* Takes a wake-up of @task, which the engine has seen. */
void wakers_note(struct wakers *wakers, const struct record *sample, const struct sched_task *task);
/* Sets the two wakers of @cause, if they are known. Call it for each wait that has a start. */
void wakers_blame(struct wakers *wakers, const struct sched_wait *wait, struct wait_cause *cause);
void wakers_free(struct wakers *wakers);

#endif
