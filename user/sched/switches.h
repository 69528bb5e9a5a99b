/* SPDX-License-Identifier: GPL-2.0 */
/* When each task left a CPU and came back, from whichever records can tell. */
#ifndef PERFX_SCHED_SWITCHES_H
#define PERFX_SCHED_SWITCHES_H

#include "machine/machine.h"
#include "sched/losses.h"
#include "sched/events.h"

enum switch_source {
	SWITCHES_NONE,
	SWITCHES_DEPARTURES, /* samples of some tasks as they leave: nothing shows a return */
	SWITCHES_SAMPLES, /* all "cs" samples of a CPU: a task came when the one before it left */
	SWITCHES_RECORDS, /* SWITCH or SWITCH_CPU_WIDE */
	SWITCHES_TRACEPOINT, /* all sched_switch samples of a CPU */
};

struct departure {
	s32 pid, tid, cpu;
	u64 time;
	u64 arrival; /* when it had come; 0 if that is not known */
	char state;
	s32 next_tid; /* or NO_TASK */
	const char *next_comm; /* interned, or NULL */
};

/* What one record showed. The pointers last until the next is fed. */
struct switch_step {
	/* A task is back, at ->time, after this departure. */
	struct {
		const struct departure *from;
		u64 time;
		struct record *sample; /* taken as it left, or NULL; its chain may be written to */
	} wait;
	struct {
		const struct departure *at;
		const struct record *sample;
	} left;
};

/* A copy of a sample, which outlives its record. */
struct kept_sample {
	struct event *event; /* NULL if there is none */
	struct text bytes;
};

struct switches {
	struct machine *machine;
	struct sched_events events;
	struct losses losses;
	enum switch_source source;
	struct event *sampled; /* the event whose samples give the stacks, or NULL */
	bool started;
	bool tells_states;
	u64 dropped; /* waits that lost records touch */

	bool follows_tasks;
	struct table tasks;
	VEC(u64) cpu_switched_at;
	struct departure ended;
	struct kept_sample ended_stack;
	struct record wait_sample, left_sample;
};

/*
 * From a sched_switch sample. The tids are the payload's, which are those of the first namespace.
 */
struct departure departure_of_switch(struct machine *machine, const struct sched_event *event,
				     const struct record *sample);

/* Call before any record is read. @switches must not move until it is freed. */
void switches_init(struct switches *switches, struct machine *machine, struct timeline *timeline);
/* Chooses the source. switches_feed() does so at the first record that needs it. */
void switches_start(struct switches *switches);
/* Feed every record in delivery order, before machine_apply(). */
struct switch_step switches_feed(struct switches *switches, const struct record *record);
/* How many living tasks have left and are not back. */
u64 switches_unfinished(const struct switches *switches);
void switches_free(struct switches *switches);

#endif
