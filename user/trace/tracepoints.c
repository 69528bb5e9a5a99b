// SPDX-License-Identifier: GPL-2.0
#include "trace/tracepoints.h"

#include <limits.h>

#include "trace/formats.h"

static const struct printer_ops *printer_ops;

void tracepoints_set_printer(const struct printer_ops *ops)
{
	printer_ops = ops;
}

static struct tracepoints *tracepoints_new(struct recording *rec)
{
	struct tracepoints *tracepoints = xcalloc(1, sizeof(*tracepoints));

	tracepoints->rec = rec;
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
	if (tracepoints->printer)
		printer_ops->free(tracepoints->printer);
	text_free(&tracepoints->strings);
	arena_free(&tracepoints->arena);
	free(tracepoints);
}

void tracepoints_name_addresses(struct tracepoints *tracepoints, kernel_symbol_fn find,
				void *context)
{
	tracepoints->find_symbol = find;
	tracepoints->symbol_context = context;
}

static void put_item(struct text *out, const struct trace_field *field, const char *at)
{
	const u64 value = trace_field_item(field, at);

	if (field->kind == TRACE_FIELD_POINTER)
		text_printf(out, "0x%llx", value);
	else if (field->is_signed)
		text_s64(out, (s64)value, 0);
	else
		text_u64(out, value, 0);
}

static void put_value(struct text *out, const struct trace_field *field,
		      const struct record *sample)
{
	size_t size;
	const char *bytes = trace_field_bytes(field, sample, &size);

	if (field->kind == TRACE_FIELD_STRING) {
		text_put(out, bytes, size);
		return;
	}
	for (size_t at = 0; at + field->item_size <= size; at += field->item_size) {
		text_puts(out, at ? "," : "");
		put_item(out, field, bytes + at);
	}
}

static void put_text(const struct record *sample, bool as_fields, const char *name,
		     struct text *out)
{
	struct trace_format *format;

	if (!sample->event->trace_format || !sample->tail.raw)
		return;
	format = format_of(sample->event);
	if (!format) {
		text_puts(out, UNREADABLE);
	} else if (printer_ops) {
		printer_ops->print(format, sample, as_fields, name, out);
	} else if (name) {
		put_value(out, trace_field_find(sample->event, name), sample);
	} else {
		vec_for_each(field, &format->fields) {
			text_printf(out, " %s=", field->name);
			put_value(out, field, sample);
		}
	}
}

void tracepoint_text(const struct record *sample, bool as_fields, struct text *out)
{
	put_text(sample, as_fields, NULL, out);
}

void tracepoint_field_text(const struct record *sample, const char *field, struct text *out)
{
	put_text(sample, false, field, out);
}
