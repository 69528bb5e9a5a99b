// SPDX-License-Identifier: GPL-2.0
#include "capture/event-filter.h"

static int compile(struct capture_event *event, const char *expression, struct error *err)
{
	struct operands operands = {};
	int failed;

	if (event->is_awaited)
		return trace_filter_check(expression, NULL, event->name, err);
	if (!event->format.n)
		return fail(err, "'%s' has no fields; only tracepoints and driver events do",
			    event->name);
	operands_add_format(&operands, event->format.v, event->format.n);
	operands_add_context(&operands, true);
	trace_filter_free(&event->program);
	failed = trace_filter_compile(&event->program, expression, &operands, event->name, err);
	operands_free(&operands);
	return failed;
}

int event_filter_add(struct capture_event *event, const char *expression, struct error *err)
{
	/* On its own first, so that a column is one of what the user typed. */
	if (compile(event, expression, err))
		return -1;
	trace_filter_join(&event->filter, expression);
	return event_filter_compile(event, err);
}

int event_filter_compile(struct capture_event *event, struct error *err)
{
	return event->filter ? compile(event, event->filter, err) : 0;
}

int event_filter_set(struct channel *channel, struct capture_events *events, size_t index,
		     struct error *err)
{
	struct capture_event *event = &events->v[index];

	if (!event->filter || event->is_awaited)
		return 0;
	return event_filter_compile(event, err) ?:
		       channel->backend->filter(channel, event, index, err);
}

bool event_filter_keeps(const struct capture_event *event, const void *raw, u32 raw_size, u32 cpu,
			const char *comm)
{
	const struct perfx_filter_hit hit = {
		.raw = raw, .raw_size = raw_size, .cpu = cpu, .comm = comm
	};

	return trace_filter_keeps(&event->program, &hit);
}
