// SPDX-License-Identifier: GPL-2.0
/* The fields of tracepoints and driver events, as keys. They join the table when they are named. */
#include "base/json.h"
#include "fields/table.h"
#include "trace/fields.h"

/* Equal ones have equal addresses. The bytes are followed by the text for them, and a NUL. */
struct payload_value {
	size_t size;
	char bytes[];
};

static const char *text_of(const struct payload_value *value)
{
	return value->bytes + value->size;
}

/* The event's own text may spell a number better, as in "prev_state=R+". */
static bool put_as_printed(struct text *out, struct stream *stream, const struct trace_field *own,
			   const struct record *sample)
{
	char *label = xasprintf(" %s=", own->name);
	struct text printed = {};
	const char *found;

	text_putc(&printed, ' ');
	tracepoint_text(stream->tracepoints, sample, false, &printed);
	found = strstr(text_string(&printed), label);
	if (found)
		text_put(out, found + strlen(label), strcspn(found + strlen(label), " "));
	text_free(&printed);
	free(label);
	return found;
}

static void put_plainly(struct text *out, const struct trace_field *own, const char *bytes,
			size_t size)
{
	for (size_t at = 0; at + own->item_size <= size; at += own->item_size) {
		u64 item = trace_field_item(own, bytes + at);

		text_puts(out, at ? "," : "");
		if (own->kind == TRACE_FIELD_POINTER)
			text_printf(out, "0x%llx", item);
		else if (own->is_signed)
			text_s64(out, (s64)item, 0);
		else
			text_u64(out, item, 0);
	}
}

static const void *keep_bytes(struct extractor *with)
{
	u32 id = intern(&with->names, with->scratch.v, with->scratch.n);

	with->scratch.n = 0;
	return with->names.items.v[id].key;
}

/* Printing an event is slow, so that is done once for each distinct value. */
static union value payload_of_sample(struct extractor *with, const struct field *field,
				     const struct sample *sample)
{
	const struct trace_field *own = field->data;
	struct text *out = &with->scratch;
	const void *key, *value;
	const char *bytes;
	size_t size;

	if (sample->record->event != field->event)
		return (union value){};
	bytes = trace_field_bytes(own, sample->record, &size);
	text_put(out, &own, sizeof(own));
	text_put(out, bytes, size);
	key = keep_bytes(with);
	value = table_get(&with->shared, (uintptr_t)key);
	if (value)
		return (union value){ .pointer = value };
	text_put(out, &size, sizeof(size));
	text_put(out, bytes, size);
	if (own->kind == TRACE_FIELD_STRING)
		text_put(out, bytes, size);
	else if (!put_as_printed(out, with->stream, own, sample->record))
		put_plainly(out, own, bytes, size);
	value = keep_bytes(with);
	table_put(&with->shared, (uintptr_t)key, (void *)value);
	return (union value){ .pointer = value };
}

/* As in perf, by the bytes that the payload has. */
static int payload_order(struct cell a, struct cell b)
{
	const struct payload_value *x = a.value.pointer, *y = b.value.pointer;

	/* In a group's table, the rows of the other events have none. */
	if (x == y || !x || !y)
		return compare(!!x, !!y);
	return memcmp(x->bytes, y->bytes, min(x->size, y->size)) ?: compare(x->size, y->size);
}

static size_t payload_measure(struct cell cell)
{
	const struct trace_field *own = cell.field->data;
	size_t least =
		own->kind == TRACE_FIELD_STRING ? own->size : strlen("0x") + 2 * (size_t)own->size;

	return cell.value.pointer ? max(least, strlen(text_of(cell.value.pointer))) : 0;
}

static void payload_text(struct text *out, struct cell cell, int width)
{
	text_fit(out, cell.value.pointer ? text_of(cell.value.pointer) : "N/A", width);
}

/* Under "EVENT.FIELD", which no other member of a row can be called. */
static void payload_json(struct text *out, struct cell cell)
{
	const struct payload_value *value = cell.value.pointer;

	if (value)
		trace_field_json(out, cell.field->name, cell.field->data, value->bytes,
				 value->size);
	else
		json_string(out, cell.field->name, NULL);
}

static const struct field *register_field(struct field_table *table, struct event *event,
					  const struct trace_field *own)
{
	struct field *field;
	char *name;

	vec_for_each(known, table) {
		if ((*known)->event == event && (*known)->data == own)
			return *known;
	}
	name = xasprintf("%s.%s", event_name(event), own->name);
	field = arena_alloc(&table->arena, sizeof(*field));
	*field = (struct field){
		.name = arena_strdup(&table->arena, name),
		.title = own->name,
		.kind = FIELD_NUMBER,
		.needs = NEEDS_ONE_RECORDING,
		.of_sample = payload_of_sample,
		.order = payload_order,
		.measure = payload_measure,
		.text = payload_text,
		.json = payload_json,
		.descending = true,
		.title_on_right = true,
		.event = event,
		.data = own,
	};
	free(name);
	vec_push(table, field);
	return field;
}

/* With or without its system, as "sched:sched_switch" or "sched_switch". */
static bool is_called(struct event *event, const char *name, size_t len)
{
	const char *whole = event_name(event), *colon = strchr(whole, ':');

	if (colon && !memchr(name, ':', len))
		whole = colon + 1;
	return !strncmp(whole, name, len) && strchr("/:", whole[len]);
}

const struct field *field_table_of_event(struct field_table *table, struct event *event,
					 const char *name)
{
	const char *dot = strchr(name, '.');
	const struct trace_field *own;

	if (dot && !is_called(event, name, dot - name))
		return NULL;
	own = trace_field_find(event, dot ? dot + 1 : name);
	return own ? register_field(table, event, own) : NULL;
}
