// SPDX-License-Identifier: GPL-2.0
#include "sched/events.h"

static const char *const field_names[SCHED_FIELDS] = {
	[SCHED_PID] = "pid",
	[SCHED_PREV_PID] = "prev_pid",
	[SCHED_PREV_PRIO] = "prev_prio",
	[SCHED_PREV_STATE] = "prev_state",
	[SCHED_NEXT_PID] = "next_pid",
	[SCHED_NEXT_PRIO] = "next_prio",
	[SCHED_NEXT_COMM] = "next_comm",
	[SCHED_RUNTIME_NS] = "runtime",
	[SCHED_ORIG_CPU] = "orig_cpu",
	[SCHED_DEST_CPU] = "dest_cpu",
};

/* Terms and modifiers may follow the name. */
static bool is_tracepoint(struct event *event, const char *name)
{
	return event->attr.type == PERF_TYPE_TRACEPOINT && event->trace_format &&
	       event_has(event, PERF_SAMPLE_RAW) && starts_with(event_name(event), name) &&
	       strchr("/:", event_name(event)[strlen(name)]);
}

static enum sched_kind kind_of(struct event *event, bool has_waking)
{
	if (event->attr.type == PERF_TYPE_SOFTWARE &&
	    event->attr.config == PERF_COUNT_SW_CONTEXT_SWITCHES)
		return SCHED_COUNTED_SWITCH;
	if (is_tracepoint(event, "sched:sched_switch"))
		return SCHED_SWITCH;
	if (is_tracepoint(event, "sched:sched_stat_runtime"))
		return SCHED_RUNTIME;
	if (is_tracepoint(event, "sched:sched_migrate_task"))
		return SCHED_MIGRATION;
	/* Both mark each wake-up; sched_waking does so earlier, and in the waker. */
	if (is_tracepoint(event, has_waking ? "sched:sched_waking" : "sched:sched_wakeup") ||
	    is_tracepoint(event, "sched:sched_wakeup_new"))
		return SCHED_WAKEUP;
	return SCHED_UNRELATED;
}

static void find_fields(struct sched_event *known, const struct event *event)
{
	for (int i = 0; i < SCHED_FIELDS; i++)
		known->fields[i] = trace_field_find(event, field_names[i]);
	known->has_states = trace_flag_letters(event, field_names[SCHED_PREV_STATE], known->states);
}

void sched_events_init(struct sched_events *events, struct recording *rec)
{
	bool has_waking = false;

	*events = (struct sched_events){};
	vec_for_each(event, &rec->events.list)
		has_waking |= is_tracepoint(*event, "sched:sched_waking");
	vec_for_each(event, &rec->events.list) {
		const struct perf_event_attr *attr = &(*event)->attr;
		struct sched_event *known = vec_add(&events->list);

		if (!event_has(*event, PERF_SAMPLE_TIME) || !event_has(*event, PERF_SAMPLE_TID))
			continue;
		known->kind = kind_of(*event, has_waking);
		if (known->kind != SCHED_UNRELATED)
			find_fields(known, *event);
		if (known->kind == SCHED_SWITCH && !events->tracepoint)
			events->tracepoint = *event;
		if (known->kind == SCHED_COUNTED_SWITCH && !events->counted)
			events->counted = *event;
		if (attr->context_switch && attr->sample_id_all && !events->with_switch_records)
			events->with_switch_records = *event;
		events->has_wakeups |= known->kind == SCHED_WAKEUP;
	}
}

char sched_state(const struct sched_event *event, const struct record *sample)
{
	u32 bits = sched_number(event, sample, SCHED_PREV_STATE);

	if (!event->has_states)
		return STATE_UNKNOWN;
	/* The bit above those with letters means "preempted". */
	if (!bits || (size_t)__builtin_ctz(bits) >= strlen(event->states))
		return STATE_RUNNABLE;
	return event->states[__builtin_ctz(bits)];
}
