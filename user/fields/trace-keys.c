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

/* The event's own text may spell a value better, as in "prev_state=R+". */
static bool put_as_printed(struct text *out, const struct trace_field *own,
			   const struct record *sample)
{
	char *label = xasprintf(" %s=", own->name);
	struct text printed = {};
	const char *found;
	size_t size;

	text_putc(&printed, ' ');
	tracepoint_text(sample, false, &printed);
	found = strstr(text_string(&printed), label);
	found = found ? found + strlen(label) : NULL;
	if (found && own->kind == TRACE_FIELD_STRING) {
		/* A space does not end it. Probes put it in quotes. */
		const char *bytes = trace_field_bytes(own, sample, &size);
		const char *quote = *found == '"' && !(size && *bytes == '"') ? "\"" : "";

		text_printf(out, "%s%.*s%s", quote, (int)size, bytes, quote);
	} else if (found) {
		text_put(out, found, strcspn(found, " "));
	}
	text_free(&printed);
	free(label);
	return found;
}

static void put_value(struct text *out, struct extractor *with, const struct trace_field *own,
		      const struct record *sample, bool raw)
{
	const char *bytes;
	size_t size;

	if (!raw && !with->style->raw_trace && put_as_printed(out, own, sample))
		return;
	bytes = trace_field_bytes(own, sample, &size);
	if (own->kind == TRACE_FIELD_STRING)
		text_put(out, bytes, size);
	else if (size)
		tracepoint_field_text(sample, own->name, out);
}

static const void *keep_bytes(struct extractor *with)
{
	u32 id = intern(&with->names, with->scratch.v, with->scratch.n);

	with->scratch.n = 0;
	return with->names.items.v[id].key;
}

/* Printing an event is slow, so that is done once for each distinct value. */
static union value extract(struct extractor *with, const struct field *field,
			   const struct sample *sample, bool raw)
{
	const struct trace_field *own = field->data;
	struct text *out = &with->scratch;
	const void *key, *value;
	const char *bytes;
	size_t size;

	if (sample->record->event != field->event)
		return (union value){};
	bytes = trace_field_bytes(own, sample->record, &size);
	text_put(out, &field, sizeof(field));
	text_put(out, bytes, size);
	key = keep_bytes(with);
	value = table_get(&with->shared, (uintptr_t)key);
	if (value)
		return (union value){ .pointer = value };
	text_put(out, &size, sizeof(size));
	text_put(out, bytes, size);
	put_value(out, with, own, sample->record, raw);
	value = keep_bytes(with);
	table_put(&with->shared, (uintptr_t)key, (void *)value);
	return (union value){ .pointer = value };
}

static union value payload_of_sample(struct extractor *with, const struct field *field,
				     const struct sample *sample)
{
	return extract(with, field, sample, false);
}

static union value raw_payload_of_sample(struct extractor *with, const struct field *field,
					 const struct sample *sample)
{
	return extract(with, field, sample, true);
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
	const struct payload_value *value = cell.value.pointer;
	bool is_string = own->kind == TRACE_FIELD_STRING;
	size_t least = is_string ? own->size : strlen("0x") + 2 * (size_t)own->size;

	if (!value)
		return 0;
	/* perf counts the NUL. */
	if (own->dynamic)
		least = max(least, value->size + is_string);
	return max(least, strlen(text_of(value)));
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
					  const struct trace_field *own, bool raw)
{
	struct field *field;
	char *name;

	vec_for_each(known, table) {
		if ((*known)->event == event && (*known)->data == own &&
		    ((*known)->of_sample == raw_payload_of_sample) == raw)
			return *known;
	}
	name = xasprintf("%s.%s", event_name(event), own->name);
	field = arena_alloc(&table->arena, sizeof(*field));
	*field = (struct field){
		.name = arena_strdup(&table->arena, name),
		.title = own->name,
		.kind = FIELD_NUMBER,
		.needs = NEEDS_ONE_RECORDING,
		.of_sample = raw ? raw_payload_of_sample : payload_of_sample,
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

/* Where no event has @name, it may be "%N" for the Nth, or a part of just one event's name. */
static const struct event *find_otherwise(const struct events *events, const char *name)
{
	const struct event *found = NULL;
	unsigned long number;
	char *end;

	if (*name == '%') {
		number = strtoul(name + 1, &end, 10);
		return !*end && number - 1 < events->list.n ? events->list.v[number - 1] : NULL;
	}
	vec_for_each(event, &events->list) {
		if (is_called(*event, name, strlen(name)))
			return NULL;
		if (strchr(name, ':') || !strstr(event_name(*event), name))
			continue;
		if (found)
			return NULL;
		found = *event;
	}
	return found;
}

static void add_keys(struct field_table *table, struct event *event, const char *name, bool raw,
		     struct field_list *keys)
{
	size_t count = 1;
	const struct trace_field *own =
		name ? trace_field_find(event, name) : trace_fields(event, &count);

	for (size_t i = 0; own && i < count; i++)
		vec_push(keys, register_field(table, event, own + i, raw));
}

void field_table_of_events(struct field_table *table, const struct events *events, const char *word,
			   size_t limit, struct field_list *keys)
{
	bool raw = ends_with(word, "/raw");
	char *copy = xstrndup(word, strlen(word) - (raw ? strlen("/raw") : 0)), *name = copy;
	const char *owner = strchr(copy, '.') ? strsep(&name, ".") : NULL;
	const struct event *meant = owner ? find_otherwise(events, owner) : NULL;
	bool all = !strcmp(name, "trace_fields") || (owner && !strcmp(name, "*"));

	vec_for_each(event, &events->list) {
		if (keys->n <= limit &&
		    (!owner || *event == meant || is_called(*event, owner, strlen(owner))))
			add_keys(table, *event, all ? NULL : name, raw, keys);
	}
	free(copy);
}
