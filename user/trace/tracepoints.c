// SPDX-License-Identifier: GPL-2.0
#include "trace/tracepoints.h"

#include <limits.h>

#include "trace/formats.h"

#define UNREADABLE "[FAILED TO PARSE]"

struct printing {
	struct trace_format *format;
	struct tep_record record;
	bool as_fields;
	const char *field; /* if set, only its value */
};

static struct tracepoints *tracepoints_new(struct recording *rec)
{
	struct tep_handle *tep = tep_alloc();
	struct tracepoints *tracepoints;

	if (!tep)
		out_of_memory();
	tep_set_flag(tep, TEP_NSEC_OUTPUT);
	tracepoints = xcalloc(1, sizeof(*tracepoints));
	tracepoints->rec = rec;
	tracepoints->tep = tep;
	trace_seq_init(&tracepoints->line);
	return tracepoints;
}

static void attach_format(const struct tracepoints *tracepoints, struct event *event)
{
	const struct trace_format *format = table_get(&tracepoints->formats, event->attr.config);

	if (event->attr.type != PERF_TYPE_TRACEPOINT || !format)
		return;
	event->trace_format = format;
	if (!event->name)
		event->name = xasprintf("%s:%.*s", format->system, NAME_MAX, format->name);
}

void tracepoints_update(struct tracepoints **handle, struct recording *rec)
{
	const struct feature_data *data = &rec->features[FEATURE_TRACING_DATA];
	struct tracepoints *tracepoints = *handle;

	if (!tracepoints && data->present)
		tracepoints = tracepoints_new(rec);
	if (!tracepoints)
		return;
	*handle = tracepoints;
	if (tracepoints->data_seen <= rec->counts[RECORD_TRACING_DATA]) {
		size_t known = tracepoints->formats.count;

		tracepoints->data_seen = rec->counts[RECORD_TRACING_DATA] + 1;
		if (!tracing_data_read(tracepoints, data->bytes.v, data->bytes.n))
			tracepoints_damaged(tracepoints, "the tracing data is malformed");
		if (tracepoints->formats.count > known)
			tracepoints->events_seen = 0;
	}
	while (tracepoints->events_seen < rec->events.list.n)
		attach_format(tracepoints, rec->events.list.v[tracepoints->events_seen++]);
}

void tracepoints_free(struct tracepoints *tracepoints)
{
	table_for_each(slot, &tracepoints->formats) {
		struct trace_format *format = slot->value;

		vec_free(&format->fields);
		vec_free(&format->common);
	}
	table_free(&tracepoints->formats);
	tep_unload_plugins(tracepoints->plugins, tracepoints->tep);
	tep_free(tracepoints->tep);
	trace_seq_destroy(&tracepoints->line);
	padded_payload_free(&tracepoints->payload);
	arena_free(&tracepoints->arena);
	free(tracepoints);
}

static char *name_address(void *context, unsigned long long *address, char **module)
{
	const struct tracepoints *tracepoints = context;
	struct kernel_symbol symbol;

	if (!tracepoints->find_symbol(tracepoints->symbol_context, *address, &symbol))
		return NULL;
	*address = symbol.start;
	*module = (char *)symbol.module;
	return (char *)symbol.name;
}

void tracepoints_name_addresses(struct tracepoints *tracepoints, kernel_symbol_fn find,
				void *context)
{
	tracepoints->find_symbol = find;
	tracepoints->symbol_context = context;
	tep_set_function_resolver(tracepoints->tep, name_address, tracepoints);
}

static void print(void *context)
{
	struct printing *job = context;
	struct tracepoints *tracepoints = job->format->owner;

	if (job->field)
		tep_print_field_content(&tracepoints->line, job->record.data, job->record.size,
					tep_find_any_field(job->format->parsed, job->field));
	else if (job->as_fields)
		tep_print_fields(&tracepoints->line, job->record.data, job->record.size,
				 job->format->parsed);
	else
		tep_print_event(tracepoints->tep, &tracepoints->line, &job->record, "%s",
				TEP_PRINT_INFO);
}

static void put_printed(struct tracepoints *tracepoints, const struct record *sample,
			struct printing job, struct text *out)
{
	struct trace_seq *line;

	if (!sample->event->trace_format || !sample->tail.raw)
		return;
	line = &tracepoints->line;
	trace_seq_reset(line);
	job.format = format_of(sample->event);
	job.record.cpu = sample->cpu;
	job.record.size = (u16)sample->tail.raw_size;
	job.record.data =
		padded_payload_set(&tracepoints->payload, sample->tail.raw, job.record.size);
	if (job.format && contain_faults(print, &job))
		text_put(out, line->buffer, strnlen(line->buffer, line->len));
	else
		text_puts(out, UNREADABLE);
}

void tracepoint_text(struct tracepoints *tracepoints, const struct record *sample, bool as_fields,
		     struct text *out)
{
	put_printed(tracepoints, sample, (struct printing){ .as_fields = as_fields }, out);
}

void tracepoint_field_text(struct tracepoints *tracepoints, const struct record *sample,
			   const char *field, struct text *out)
{
	put_printed(tracepoints, sample, (struct printing){ .field = field }, out);
}
