// SPDX-License-Identifier: GPL-2.0
#include "stream/field-filter.h"

#include "format/event-name.h"

static int check_each(const struct field_filter *filter, const struct operands *operands,
		      struct error *err)
{
	struct error cause = {};

	for (size_t i = 0; i < filter->expressions->n; i++) {
		if (trace_filter_check(filter->expressions->v[i], operands, "the recording",
				       &cause))
			return fail(err, "--filter: %s", cause.text);
	}
	return 0;
}

int field_filter_check_syntax(const struct field_filter *filter, struct error *err)
{
	return check_each(filter, NULL, err);
}

static int check_names(struct field_filter *filter, const struct events *events, struct error *err)
{
	struct operands all = {};
	int failed;

	vec_for_each(event, &events->list) {
		if (!event_is_dummy(*event))
			operands_add_event(&all, *event);
	}
	operands_add_context(&all, false);
	failed = check_each(filter, &all, err);
	operands_free(&all);
	for (size_t i = 0; !failed && i < filter->expressions->n; i++)
		trace_filter_join(&filter->joined, filter->expressions->v[i]);
	return failed;
}

static int compile(struct trace_filter *program, const char *expression, struct event *event,
		   struct error *err)
{
	struct operands operands = {};
	struct error cause = {};
	int failed;

	trace_filter_free(program);
	operands_add_event(&operands, event);
	failed = trace_filter_compile_loosely(program, expression, &operands, event_name(event),
					      &cause);
	operands_free(&operands);
	if (failed)
		return fail(err, "--filter: %s", cause.text);
	if (program->needs_kernel)
		return fail(err, "--filter: only the kernel can test %s, as this does for %s; %s",
			    program->needs_kernel, event_name(event),
			    "give the filter to perfx-record");
	return 0;
}

int field_filter_fit(struct field_filter *filter, const struct recording *rec, struct error *err)
{
	const struct events *events = &rec->events;

	if (!filter->expressions->n)
		return 0;
	if (!filter->joined && check_names(filter, events, err))
		return -1;
	filter->swapped = rec->swapped;
	vec_extend(&filter->by_event, events->list.n);
	for (size_t i = 0; i < events->list.n; i++) {
		struct event_program *own = &filter->by_event.v[i];
		struct event *event = events->list.v[i];

		if (own->program.tests.n && own->format == event->trace_format)
			continue;
		own->format = event->trace_format;
		if (compile(&own->program, filter->joined, event, err))
			return -1;
	}
	return 0;
}

bool field_filter_rejects(const struct field_filter *filter, const struct sample *sample)
{
	const struct record *record = sample->record;
	const struct perfx_filter_hit hit = {
		.raw = record->tail.raw ?: (const u8 *)"",
		.raw_size = record->tail.raw ? record->tail.raw_size : 0,
		.comm = sample->comm ?: "",
		.cpu = record->cpu,
		.swapped = filter->swapped,
	};

	return record->event->index < filter->by_event.n &&
	       !trace_filter_keeps(&filter->by_event.v[record->event->index].program, &hit);
}

void field_filter_free(struct field_filter *filter)
{
	vec_for_each(own, &filter->by_event)
		trace_filter_free(&own->program);
	vec_free(&filter->by_event);
	free(filter->joined);
}
