/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The one engine that follows tasks on and off their CPUs, from whichever records can tell. It
 * turns switches and wake-ups into two kinds of interval: a turn on a CPU, and the wait for one.
 * A time of 0 is one that the recording does not give.
 */
#ifndef PERFX_SCHED_ENGINE_H
#define PERFX_SCHED_ENGINE_H

#include "sched/events.h"
#include "sched/losses.h"
#include "stream/stream.h"

#define NO_PRIORITY (-1)
#define NO_DURATION UINT64_MAX

enum switch_source {
	SWITCHES_NONE,
	SWITCHES_DEPARTURES, /* samples of some tasks as they leave: nothing shows a return */
	SWITCHES_SAMPLES, /* all "cs" samples of a CPU: a task came when the one before it left */
	SWITCHES_RECORDS, /* SWITCH or SWITCH_CPU_WIDE */
	SWITCHES_TRACEPOINT, /* sched_switch samples */
};

struct departure {
	u64 time;
	s32 pid, cpu, priority;
	char state;
	s32 next_tid; /* or NO_TASK */
	const char *next_comm; /* interned, or NULL */
};

/* A copy of a sample, which outlives its record. */
struct kept_sample {
	struct event *event; /* NULL if there is none */
	struct text bytes;
};

/* It lasts as long as the engine if it has ->data, and otherwise until it ends. */
struct sched_task {
	s32 pid, tid, ppid; /* the pid is 0 while unknown */
	const char *comm;
	s32 priority; /* with which it last came */
	bool is_idle; /* every CPU has such a task */
	bool has_ended;
	void *data; /* the observer's */

	struct departure left; /* its latest */
	struct departure
		traced; /* what sched_switch says of the one that another source will show */
	u64 ready_at; /* when it could first run again after that */
	u64 arrival;
	bool is_met, is_away, is_served;
	struct kept_sample stack;
	char placeholder[16];
};

/* Ends as the task leaves. */
struct sched_turn {
	struct sched_task *task;
	const struct departure *previous; /* which began the wait before it */
	u64 ready_at, start;
	const struct departure *end;
	const struct record *sample; /* taken as it left, or NULL */
};

/* Ends as the task comes back. */
struct sched_wait {
	struct sched_task *task;
	const struct departure *start; /* NULL if that was not seen */
	u64 ready_at, end;
	struct record *sample; /* as it left, or NULL. It lasts, writable, until the next record. */
};

/* Any function may be NULL. */
struct sched_observer {
	void *context;
	/* When the source is known: for a pipe, at the first record that concerns scheduling. */
	void (*start)(void *context);
	void (*turn)(void *context, const struct sched_turn *turn);
	void (*wait)(void *context, const struct sched_wait *wait);
	/* A wake-up, migration or statement of run time, and the task that it is about. */
	void (*event)(void *context, const struct sched_event *event, const struct record *sample,
		      struct sched_task *task);
	void (*loss)(void *context, const struct record *lost);
};

struct sched_options {
	/* Use sched_switch even if it may have missed switches, and not mind lost records, as perf. */
	bool trusts_tracepoint;
	bool needs_arrivals; /* but not where it is on chosen tasks, and so lacks those */
	/* With it, a task is the one that a sample names, not its payload; and it ends at its EXIT. */
	bool tasks_as_sampled;
	/* Other CPUs went unrecorded, so a wait for this one starts with the latest sign of life. */
	bool one_cpu;
	bool ready_when_met; /* a task that is first met on a CPU became ready just then */
	bool wait_stacks; /* a wait is to have its ->sample */
};

struct sched_engine {
	struct stream *stream;
	struct sched_options options;
	struct sched_observer observer;
	bool stop; /* the observer may set it, to end sched_run() */

	/* From sched_start() on. */
	bool started;
	struct sched_events events;
	enum switch_source source;
	struct event *sampled; /* the event whose samples give the stacks, or NULL */
	bool tells_states;

	s32 last_cpu; /* the highest that had a record */
	u64 wakeups; /* that found their task asleep */
	u64 late_wakeups; /* of those, older than its departure */
	u64 missed_switches; /* a task left a CPU that another had taken */
	u64 missed_returns; /* a task left twice in a row */

	struct losses losses;
	bool follows_tasks; /* the recorder did, and not CPUs */
	struct table tasks;
	VEC(struct sched_task *) ended;
	VEC(struct sched_cpu {
		u64 switched_at;
		s32 tid;
	})
	cpus; /* the first is for records without one */
	struct interner comms;
	struct kept_sample waited_stack;
	struct record wait_sample, turn_sample;
};

/* Call before any record is read. @engine must not move until it is freed. */
void sched_init(struct sched_engine *engine, struct stream *stream,
		const struct sched_options *options, const struct sched_observer *observer);
void sched_free(struct sched_engine *engine);

/* Chooses the source, if no record has needed that yet. */
void sched_start(struct sched_engine *engine);
/* Takes each record in turn, before it is applied to the machine. */
void sched_feed(struct sched_engine *engine, const struct record *record);
/* Does that with the rest of the stream, and leaves each task with its last name. */
void sched_run(struct sched_engine *engine, bool names_stacks);

/* Takes any record that its task wrote, ahead of sched_feed(). It may show that the task is back. */
void sched_note_running(struct sched_engine *engine, const struct record *record);
bool sched_cpu_has_switched(const struct sched_engine *engine, s32 cpu);
/* The wait of a task that has not come back, as if it ended at @time. */
void sched_wait_so_far(struct sched_engine *engine, s32 tid, u64 time, struct sched_wait *wait);

/* The task in which a sample was taken. */
struct sched_task *sched_task_of_sample(struct sched_engine *engine, const struct record *sample);
/* NO_DURATION if either end is unknown, or records were lost in between. */
u64 sched_duration(const struct sched_engine *engine, u64 from, u64 to);
/* How many living tasks have left and are not back. */
u64 sched_unfinished(const struct sched_engine *engine);

#endif
