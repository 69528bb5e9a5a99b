/* SPDX-License-Identifier: GPL-2.0 */
/* What off-cpu.c and wall.c share: a stage that makes a sample of a stretch of a task's time. */
#ifndef PERFX_SCHED_INTERVALS_H
#define PERFX_SCHED_INTERVALS_H

#include "sched/off-cpu.h"
#include "sched/wakers.h"

#define WALL_REMEDY "record with 'perfx-record --wall'"

struct off_cpu {
	struct stream_stage stage;
	struct sched_engine engine;
	enum time_view view;
	struct event *event; /* a recorded one, taken over */
	struct table verdicts; /* for skip_plumbing() */
	struct wakers wakers;
	bool names_wakers, is_stopped;
	u64 waits, dropped, without_stack;
	struct wall *wall; /* with TIME_WALL */
};

struct interval {
	s32 pid, tid, cpu;
	u64 start, length;
	struct wait_cause cause;
	const struct record *sample; /* that has its stack, or NULL */
};

/* off-cpu.c */
/* The part of a stretch that --time asks for; its start moves to the first such moment. */
u64 wanted_length(const struct off_cpu *off_cpu, u64 *start, u64 end);
/* Also readies the wait's ->sample. */
struct wait_cause cause_of_wait(struct off_cpu *off_cpu, const struct sched_wait *wait);
/* An empty one is left out. */
void put_interval(struct off_cpu *off_cpu, const struct interval *interval);

/* wall.c */
struct wall *wall_new(struct off_cpu *off_cpu);
/* Returns the event whose samples show where tasks ran, or NULL. */
struct event *wall_start(struct wall *wall);
void wall_turn(struct wall *wall, const struct sched_turn *turn);
void wall_wait(struct wall *wall, const struct sched_wait *wait);
/* Each record, ahead of the engine; and NULL at the end. */
void wall_feed(struct wall *wall, const struct record *record);
void wall_notices(const struct wall *wall, struct notices *notices);
void wall_free(struct wall *wall);

#endif
