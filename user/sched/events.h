/* SPDX-License-Identifier: GPL-2.0 */
/* What a recording's events say about scheduling. */
#ifndef PERFX_SCHED_EVENTS_H
#define PERFX_SCHED_EVENTS_H

#include "format/recording.h"
#include "trace/fields.h"

#define SCHED_CPUS_MAX 8192
#define NO_TASK	       (-1)

/* Besides the kernel's letters for a task that left its CPU. */
#define STATE_RUNNABLE 'R'
#define STATE_BLOCKED  'B' /* in a way that the recording does not tell */
#define STATE_UNKNOWN  '?'

enum sched_kind {
	SCHED_UNRELATED,
	SCHED_SWITCH,
	SCHED_WAKEUP,
	SCHED_RUNTIME,
	SCHED_MIGRATION,
	SCHED_COUNTED_SWITCH, /* the software event "cs" */
};

enum sched_field {
	SCHED_PID,
	SCHED_PREV_PID,
	SCHED_PREV_PRIO,
	SCHED_PREV_STATE,
	SCHED_NEXT_PID,
	SCHED_NEXT_PRIO,
	SCHED_NEXT_COMM,
	SCHED_RUNTIME_NS,
	SCHED_ORIG_CPU,
	SCHED_DEST_CPU,
	SCHED_FIELDS,
};

struct sched_event {
	enum sched_kind kind;
	const struct trace_field *fields[SCHED_FIELDS];
	char states[TRACE_FLAG_BITS + 1];
	bool has_states;
};

struct sched_events {
	VEC(struct sched_event) list; /* by event index */
	/* The first of each, or NULL. */
	struct event *tracepoint, *counted, *with_switch_records;
	bool has_wakeups;
};

/* Call when the events are known: for a pipe, at its first sample or SWITCH record. */
void sched_events_init(struct sched_events *events, struct recording *rec);

/* NULL for a record that is not a sample of one of these events. */
static inline const struct sched_event *sched_event_of(const struct sched_events *events,
						       const struct record *sample)
{
	u32 index = sample->event->index;

	if (sample->type != PERF_RECORD_SAMPLE || index >= events->list.n ||
	    events->list.v[index].kind == SCHED_UNRELATED)
		return NULL;
	return &events->list.v[index];
}

static inline s32 sched_number(const struct sched_event *event, const struct record *sample,
			       enum sched_field field)
{
	return (s32)trace_field_number(event->fields[field], sample);
}

/* The state in which a SCHED_SWITCH sample leaves its task. */
char sched_state(const struct sched_event *event, const struct record *sample);

/* -1 if the record has none, or one that no machine has. */
static inline s32 sched_cpu(const struct record *record)
{
	return (u32)record->cpu < SCHED_CPUS_MAX ? record->cpu : -1;
}

#endif
