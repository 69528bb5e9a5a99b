// SPDX-License-Identifier: GPL-2.0
/*
 * Events and header features. A pipe can change either at any time, so the caller gets copies, which
 * last as long as the reader.
 */
#include <strings.h>

#include "api/reader.h"
#include "format/event-choice.h"
#include "format/features.h"

/* What a struct perfx_sample has room for. */
#define USUAL_FIELDS                                                                               \
	(PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_READ | PERF_SAMPLE_ID | \
	 PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN)

static void meet_event(struct perfx_reader *reader, struct perfx_event *known)
{
	struct event *event = known->event;
	const char *name = event_name(event);

	if (!known->name || strcmp(known->name, name) != 0)
		known->name = arena_strdup(&reader->arena, name);
	known->fields = trace_fields(event, &known->field_count);
	known->has_extras = event_has(event, ~(u64)USUAL_FIELDS) || reader->options.off_cpu ||
			    reader->options.wall;
	known->is_wanted = event_is_meant(&reader->stream.rec.events, event, reader->options.event);
}

static void put_words(struct text *out, struct cursor c)
{
	for (u32 left = cursor_u32(&c); left && cursor_left(&c); left--) {
		text_puts(out, out->n ? " " : "");
		text_puts(out, feature_string(&c));
	}
}

/* Returns false for a feature that is more than one string or number. */
static bool put_value(struct text *out, const struct recording *rec, u32 feature)
{
	struct cursor c = feature_cursor(rec, feature);

	switch (feature) {
	case FEATURE_CMDLINE:
		if (!feature_is_one_string(rec, feature)) {
			put_words(out, c);
			return true;
		}
		fallthrough;
	case FEATURE_HOSTNAME:
	case FEATURE_OSRELEASE:
	case FEATURE_VERSION:
	case FEATURE_ARCH:
	case FEATURE_CPUDESC:
	case FEATURE_CPUID:
		text_puts(out, feature_string(&c));
		return true;
	case FEATURE_NRCPUS:
		text_u64(out, rec->cpus_online, 0);
		return true;
	case FEATURE_TOTAL_MEM:
		text_u64(out, cursor_u64(&c), 0);
		return true;
	default:
		return false;
	}
}

static void meet_feature(struct perfx_reader *reader, u32 feature)
{
	const struct recording *rec = &reader->stream.rec;
	struct reader_feature met = { .offset = rec->features[feature].offset };
	struct text name = {}, value = {}, bytes = {};

	feature_put_name(&name, feature);
	met.name = text_string(&name);
	if (put_value(&value, rec, feature))
		met.text = text_string(&value);
	if (feature_emit_native(rec, feature, &bytes)) {
		met.bytes = text_string(&bytes);
		met.size = bytes.n;
	}
	reader->features[feature] = met;
}

void reader_meet_header(struct perfx_reader *reader)
{
	const struct recording *rec = &reader->stream.rec;

	while (reader->events.n < rec->events.list.n) {
		struct perfx_event *known = arena_alloc(&reader->arena, sizeof(*known));

		known->event = rec->events.list.v[reader->events.n];
		vec_push(&reader->events, known);
	}
	vec_for_each(known, &reader->events)
		meet_event(reader, *known);
	for (u32 feature = 0; feature < FEATURE_BITS; feature++) {
		const struct reader_feature *met = &reader->features[feature];

		if (feature_present(rec, feature) &&
		    (!met->name || met->offset != rec->features[feature].offset))
			meet_feature(reader, feature);
	}
}

void reader_follow_header(struct perfx_reader *reader, u32 type)
{
	if (record_type_is_header(type))
		reader_meet_header(reader);
}

const char *perfx_feature_name(const struct perfx_reader *reader, size_t index)
{
	for (u32 feature = 0; feature < FEATURE_BITS; feature++) {
		if (reader->features[feature].name && !index--)
			return reader->features[feature].name;
	}
	return NULL;
}

static const struct reader_feature *feature_named(const struct perfx_reader *reader,
						  const char *name)
{
	static const struct reader_feature none;

	for (u32 feature = 0; feature < FEATURE_BITS; feature++) {
		const struct reader_feature *met = &reader->features[feature];

		if (met->name && !strcasecmp(met->name, name))
			return met;
	}
	return &none;
}

const char *perfx_feature_text(const struct perfx_reader *reader, const char *name)
{
	return feature_named(reader, name)->text;
}

const void *perfx_feature_bytes(const struct perfx_reader *reader, const char *name, size_t *size)
{
	const struct reader_feature *met = feature_named(reader, name);

	*size = met->size;
	return met->bytes;
}

const struct perfx_event *perfx_event_at(const struct perfx_reader *reader, size_t index)
{
	/* A list that was growing when memory ran out may have moved. */
	return reader->state != READER_BROKEN && index < reader->events.n ?
		       reader->events.v[index] :
		       NULL;
}

size_t perfx_event_index(const struct perfx_event *event)
{
	return event->event->index;
}

const char *perfx_event_name(const struct perfx_event *event)
{
	return event->name;
}

const struct perf_event_attr *perfx_event_attr(const struct perfx_event *event)
{
	return &event->event->attr;
}

static enum perfx_kind kind_of(const struct trace_field *field)
{
	if (field->kind == TRACE_FIELD_STRING)
		return PERFX_KIND_STRING;
	if (field->kind == TRACE_FIELD_ARRAY)
		return field->is_signed ? PERFX_KIND_SIGNED_ARRAY : PERFX_KIND_UNSIGNED_ARRAY;
	return field->is_signed && field->kind != TRACE_FIELD_POINTER ? PERFX_KIND_SIGNED :
									PERFX_KIND_UNSIGNED;
}

const char *perfx_event_field(const struct perfx_event *event, size_t field, enum perfx_kind *kind)
{
	if (field >= event->field_count)
		return NULL;
	if (kind)
		*kind = kind_of(&event->fields[field]);
	return event->fields[field].name;
}
