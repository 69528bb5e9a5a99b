// SPDX-License-Identifier: GPL-2.0
#include "sched/window.h"

static bool starts_at_exec(const struct events *events)
{
	vec_for_each(event, &events->list) {
		if ((*event)->attr.enable_on_exec && !event_is_dummy(*event))
			return true;
	}
	return false;
}

static void take_mark(struct window *window, const struct sampling_record *mark)
{
	if (!mark->is_on) {
		window->paused = window->paused ?: mark->time;
		window->last = max(window->last, window->paused);
	} else if (window->paused) {
		window->resumed = mark->time;
		window->paused = 0;
	}
	if (mark->is_on) {
		window->first = window->first ?: mark->time;
		window->knows_first = true;
	}
	window->knows_last = !mark->is_on;
}

static void reach(struct window *window, u64 time)
{
	while (window->next_mark < window->marks.n &&
	       window->marks.v[window->next_mark].time <= time)
		take_mark(window, &window->marks.v[window->next_mark++]);
}

u64 window_feed(struct window *window, const struct events *events, const struct record *record)
{
	const struct sampling_record *mark;
	bool shows_activity;

	if (!record) {
		reach(window, UINT64_MAX);
		return 0;
	}
	mark = (const void *)record->stored.header;
	if (record->type == RECORD_EVENT_UPDATE && mark->header.size >= sizeof(*mark) &&
	    mark->type == EVENT_UPDATE_SAMPLING)
		vec_push(&window->marks, *mark);
	if (record->type >= RECORD_TOOL_START || record->time == UINT64_MAX || !record->time)
		return 0;

	reach(window, record->time);
	shows_activity = record->type == PERF_RECORD_SAMPLE || record->type == PERF_RECORD_SWITCH ||
			 record->type == PERF_RECORD_SWITCH_CPU_WIDE;
	/* Side band may begin before the events are on, unless an exec turns on both. */
	window->knows_first |= !window->has_met_time && starts_at_exec(events);
	window->has_met_time = true;
	if (!window->first && (shows_activity || window->knows_first))
		window->first = record->time;
	if (!window->paused && (shows_activity || record->type == PERF_RECORD_EXIT))
		window->last = max(window->last, record->time);
	return record->time;
}

void window_free(struct window *window)
{
	vec_free(&window->marks);
}
