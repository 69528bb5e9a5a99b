/* SPDX-License-Identifier: GPL-2.0 */
/* What the files of "sched timehist" share. */
#ifndef PERFX_VIEWS_SCHED_TIMEHIST_H
#define PERFX_VIEWS_SCHED_TIMEHIST_H

#include "sched/engine.h"
#include "symbols/unwind/callchain.h"
#include "views/sched/sched.h"

/* The totals of one task. */
struct task_history {
	const struct sched_task *task;
	u64 departures, migrations;
	u64 runs, shortest, longest; /* of those whose length is known */
	double mean, squares;
	u64 ran, slept, waited_for_io, preempted, delayed;
};

struct idle_time {
	u64 time, turns;
	u32 stack;
};

struct cpu_history {
	bool exists;
	struct task_history idle;
	/* With -I: the task that last left it idle, until that turn ends, and the stacks of such. */
	struct task_history *cause;
	u32 stack; /* that task's, counted from 1; 0 if it has none */
	struct interner stacks; /* as text */
	VEC(struct idle_time) by_stack;
};

/* The durations of one line. From sched_switch, one that is not known is 0, as in perf. */
struct turn_times {
	u64 end;
	u64 waited, delayed, ran;
};

struct timehist {
	struct stream *stream;
	struct sink *sink;
	struct text *out;
	struct error *err;
	struct timehist_options options;
	struct sched_engine engine;
	bool from_tracepoint, skipped_any;
	struct time_range window, seen;
	VEC(struct task_history *) tasks;
	VEC(struct cpu_history) cpus; /* the first is for records without a CPU */
	s32 listed_cpus; /* by the header */
	int name_width;
	struct arena arena;
	struct callchain chain;
};

/* As in perf, the map of CPUs has one column too many. */
static inline s32 timehist_last_cpu(const struct timehist *history)
{
	return max(history->listed_cpus, history->engine.last_cpu);
}

static inline bool timehist_rejects(const struct timehist *history, const struct sched_task *task)
{
	return filter_rejects_task(history->stream->filter, task->pid, task->tid, task->comm);
}

/* Appends "a <- b" for the calls as a task left. Addresses stand in for names if @unknown is NULL. */
void timehist_put_calls(struct timehist *history, struct text *out, const struct sched_turn *turn,
			const char *unknown);
void timehist_print_header(struct timehist *history);
void timehist_print_turn(struct timehist *history, const struct sched_turn *turn,
			 const struct turn_times *times);
void timehist_print_wakeup(struct timehist *history, const struct record *sample,
			   const struct sched_task *waker, const struct sched_task *woken);
void timehist_print_migration(struct timehist *history, const struct record *sample,
			      const struct sched_task *mover, const struct sched_task *moved);
void timehist_print_loss(struct timehist *history, const struct record *record);
void timehist_print_summary(struct timehist *history);

#endif
