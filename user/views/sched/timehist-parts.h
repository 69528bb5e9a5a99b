/* SPDX-License-Identifier: GPL-2.0 */
/* What the files of "sched timehist" share. */
#ifndef PERFX_VIEWS_SCHED_TIMEHIST_PARTS_H
#define PERFX_VIEWS_SCHED_TIMEHIST_PARTS_H

#include "views/sched/sched.h"
#include "sched/switches.h"

/* A duration that the recording does not give. From sched_switch it is 0, as in perf. */
#define NO_DURATION UINT64_MAX
#define NO_PRIORITY (-1)

struct task_history {
	u64 left_at, ready_at;
	char state; /* in which it left */
	s32 priority; /* with which it last came */
	u64 departures, migrations;
	u64 runs, shortest, longest; /* of those whose length is known */
	double mean, squares;
	u64 ran, slept, waited_for_io, preempted, delayed;
};

struct cpu_history {
	u64 switched_at;
	bool exists;
	struct task_history idle;
};

/* A task's turn on a CPU, as it ends. */
struct turn {
	struct departure departure;
	const struct thread *thread;
	struct task_history *task;
	const struct record *sample; /* with its stack, or NULL */
	s32 priority;
	u64 waited, delayed, ran;
};

struct timehist {
	struct session *session;
	struct text *out;
	struct timehist_options options;
	struct switches switches;
	bool started, from_tracepoint, skipped_any;
	struct time_range window, seen;
	VEC(struct cpu_history) cpus; /* the first is for records without a CPU */
	s32 last_cpu;
	int name_width;
	struct arena arena;
	struct chain chain;
};

void timehist_print_header(struct timehist *history);
void timehist_print_turn(struct timehist *history, const struct turn *turn);
void timehist_print_wakeup(struct timehist *history, const struct record *sample,
			   const struct thread *waker, const struct thread *woken);
void timehist_print_migration(struct timehist *history, const struct record *sample,
			      const struct thread *mover, const struct thread *moved);
void timehist_print_loss(struct timehist *history, const struct record *record);
void timehist_print_summary(struct timehist *history);

#endif
