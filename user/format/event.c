// SPDX-License-Identifier: GPL-2.0
#include "format/event.h"

#include "format/event-name.h"

/* One 64-bit word of a sample. */
static const struct {
	u64 bit;
	enum fixed_field field;
} sample_words[] = {
	{ PERF_SAMPLE_IDENTIFIER, FIELD_ID },
	{ PERF_SAMPLE_IP, FIELD_IP },
	{ PERF_SAMPLE_TID, FIELD_TID },
	{ PERF_SAMPLE_TIME, FIELD_TIME },
	{ PERF_SAMPLE_ADDR, FIELD_ADDR },
	{ PERF_SAMPLE_ID, FIELD_ID },
	{ PERF_SAMPLE_STREAM_ID, FIELD_STREAM_ID },
	{ PERF_SAMPLE_CPU, FIELD_CPU },
	{ PERF_SAMPLE_PERIOD, FIELD_PERIOD },
}, trailer_words_backward[] = {
	{ PERF_SAMPLE_IDENTIFIER, FIELD_ID },
	{ PERF_SAMPLE_CPU, FIELD_CPU },
	{ PERF_SAMPLE_STREAM_ID, FIELD_STREAM_ID },
	{ PERF_SAMPLE_ID, FIELD_ID },
	{ PERF_SAMPLE_TIME, FIELD_TIME },
	{ PERF_SAMPLE_TID, FIELD_TID },
};

static struct layout plan(const struct perf_event_attr *attr)
{
	struct layout layout = { .fixed_size = sizeof(struct perf_event_header) };
	u64 rest = attr->sample_type;

	/* Where there are two ids, IDENTIFIER comes first in both lists and keeps the place. */
	for (size_t i = 0; i < ARRAY_SIZE(sample_words); i++) {
		u8 *place = &layout.in_sample[sample_words[i].field];

		if (!(rest & sample_words[i].bit))
			continue;
		rest &= ~sample_words[i].bit;
		*place = *place ?: layout.fixed_size;
		layout.fixed_size += sizeof(u64);
	}
	layout.has_tail = rest;
	for (size_t i = 0; attr->sample_id_all && i < ARRAY_SIZE(trailer_words_backward); i++) {
		u8 *place = &layout.in_trailer[trailer_words_backward[i].field];

		if (!(attr->sample_type & trailer_words_backward[i].bit))
			continue;
		layout.trailer_size += sizeof(u64);
		*place = *place ?: layout.trailer_size;
	}
	return layout;
}

bool event_ids_agree(const struct event *first, const struct event *second)
{
	const struct layout *a = &first->layout, *b = &second->layout;

	return a->in_sample[FIELD_ID] && a->in_sample[FIELD_ID] == b->in_sample[FIELD_ID] &&
	       a->in_trailer[FIELD_ID] == b->in_trailer[FIELD_ID];
}

void events_init(struct events *events)
{
	*events = (struct events){ .first = &events->nothing };
	events->nothing.layout = plan(&events->nothing.attr);
	events->nothing.leader = &events->nothing;
}

struct event *events_add(struct events *events, const void *attr, size_t size)
{
	struct event *event = arena_alloc(&events->arena, sizeof(*event));

	memcpy(event->attr_bytes, attr, min(size, sizeof(event->attr_bytes)));
	event->layout = plan(&event->attr);
	event->index = events->list.n;
	event->leader = event;
	vec_push(&events->list, event);
	events->first = events->list.v[0];
	if (event->index && !event_ids_agree(events->first, event))
		events->ambiguous = true;
	events->defer_callchains |= event_defers_callchains(event);
	return event;
}

void events_add_id(struct events *events, struct event *event, u64 id)
{
	struct event_id *entry = arena_alloc(&events->arena, sizeof(*entry));

	entry->event = event;
	table_put(&events->by_id, id, entry);
	events->quick[id % QUICK_IDS] = (struct quick_id){ id, event };
	vec_push(&event->ids, id);
}

static void event_free(struct event *event)
{
	vec_free(&event->ids);
	free(event->name);
	free(event->default_name);
	free(event->group_name);
}

void events_free(struct events *events)
{
	vec_for_each(event, &events->list)
		event_free(*event);
	event_free(&events->nothing);
	vec_free(&events->list);
	table_free(&events->by_id);
	arena_free(&events->arena);
}

bool events_have(const struct events *events, u64 sample_bits)
{
	vec_for_each(event, &events->list) {
		if (event_has(*event, sample_bits))
			return true;
	}
	return false;
}

bool event_is_dummy(const struct event *event)
{
	return event->attr.type == PERF_TYPE_SOFTWARE && event->attr.config == PERF_COUNT_SW_DUMMY;
}

const char *event_name(struct event *event)
{
	if (event->name)
		return event->name;
	if (!event->default_name)
		event->default_name = event_default_name(&event->attr);
	return event->default_name;
}
