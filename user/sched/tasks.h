/* SPDX-License-Identifier: GPL-2.0 */
/* The engine's table of tasks. It learns their names from the machine, and tells that nothing. */
#ifndef PERFX_SCHED_TASKS_H
#define PERFX_SCHED_TASKS_H

#include "sched/engine.h"

static inline bool sched_tasks_end_at_exit(const struct sched_engine *engine)
{
	return engine->options.tasks_as_sampled && engine->source == SWITCHES_TRACEPOINT;
}

/* Both find or add one. */
struct sched_task *sched_task(struct sched_engine *engine, s32 tid);
/* With a @tid of 0, the idle task of @cpu. */
struct sched_task *sched_task_on(struct sched_engine *engine, s32 tid, s32 cpu);
/* What comes later under this tid is of another task. */
void sched_end_task(struct sched_engine *engine, s32 tid);
void sched_name_tasks(struct sched_engine *engine);
void sched_free_tasks(struct sched_engine *engine);

#endif
