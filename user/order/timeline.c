// SPDX-License-Identifier: GPL-2.0
#include "order/timeline.h"

#define READ_AHEAD 1024

static bool earlier(const struct run *a, const struct run *b)
{
	return a->time < b->time || (a->time == b->time && a->serial < b->serial);
}

static void sift_down(struct timeline *timeline)
{
	struct run *heap = timeline->heap.v;

	for (size_t at = 0, child; (child = 2 * at + 1) < timeline->heap.n; at = child) {
		if (child + 1 < timeline->heap.n && earlier(&heap[child + 1], &heap[child]))
			child++;
		if (!earlier(&heap[child], &heap[at]))
			break;
		swap(heap[at], heap[child]);
	}
}

static void close_run(struct timeline *timeline)
{
	size_t at = timeline->heap.n;
	struct run *heap;

	if (!timeline->open.end)
		return;
	vec_push(&timeline->heap, timeline->open);
	timeline->open.end = NULL;
	for (heap = timeline->heap.v; at && earlier(&heap[at], &heap[(at - 1) / 2]);
	     at = (at - 1) / 2)
		swap(heap[at], heap[(at - 1) / 2]);
}

/*
 * A run's records must be found again from its first: they are adjacent in memory and in the file.
 */
static bool continues_run(const struct timeline *timeline, const struct record *record, u64 time)
{
	const struct run *run = &timeline->open;
	u64 distance = record->was_compressed ?
			       0 :
			       (uintptr_t)record->header - (uintptr_t)run->first.header;

	return (const u8 *)record->header == run->end && time >= timeline->open_time &&
	       record->offset == run->first.offset + distance && record->path == run->first.path &&
	       record->was_compressed == run->first.was_compressed;
}

static void note_late(struct timeline *timeline, const struct record *record, u64 time)
{
	timeline->late_records++;
	recording_fault(timeline->rec, RULE_ROUND, record->offset,
			"a %s record is late: an earlier round released one that is %llu ns newer",
			record_type_name(record->header->type), timeline->last_time - time);
}

static void enqueue(struct timeline *timeline, const struct record *record, struct event *event,
		    u64 time)
{
	if (time > timeline->newest || (!timeline->open.end && !timeline->heap.n))
		timeline->newest = time;
	if (unlikely(time < timeline->last_time))
		note_late(timeline, record, time);
	if (!continues_run(timeline, record, time)) {
		close_run(timeline);
		timeline->open = (struct run){ time, timeline->serial++, *record, event, NULL };
		chunk_get(record->chunk);
	}
	timeline->open.end = (const u8 *)record->header + record->header->size;
	timeline->open_time = time;
}

/* Moves the earliest record into ->sample.record and returns its event. */
static struct event *dequeue(struct timeline *timeline)
{
	struct run *run = timeline->heap.v;
	struct event *event = run->event;
	u16 size = run->first.header->size;
	const u8 *next = (const u8 *)run->first.header + size;

	timeline->sample.record = run->first;
	timeline->last_time = run->time;
	if (likely(next < run->end)) {
		/* A record has waited for a round, and left the cache. */
		__builtin_prefetch(next + READ_AHEAD);
		__builtin_prefetch(next + READ_AHEAD + CACHE_LINE);
		run->first.header = (const void *)next;
		run->first.offset += run->first.was_compressed ? 0 : size;
		/* An attr that arrived meanwhile may have made the id unknown. */
		run->event = events_by_record(&timeline->rec->events, run->first.header);
		if (likely(run->event))
			run->time = event_record_time(run->event, run->first.header);
	} else {
		chunk_put(timeline->delivered);
		timeline->delivered = run->first.chunk;
		*run = timeline->heap.v[--timeline->heap.n];
	}
	sift_down(timeline);
	return event;
}

static void release(struct timeline *timeline, u64 limit)
{
	close_run(timeline);
	if (!timeline->heap.n)
		return;
	timeline->limit = limit;
	timeline->next_limit = timeline->newest;
	timeline->releasing = true;
}

/* Side band without a time could not be sorted in among the samples that it explains. */
static void choose_order(struct timeline *timeline)
{
	const struct events *events = &timeline->rec->events;

	if (timeline->file_order || timeline->fell_back || !events->list.n ||
	    events->first->attr.sample_id_all)
		return;
	timeline->file_order = true;
	timeline->fell_back = true;
}

/*
 * Queues records up to the first that is not to wait, and returns true with that in
 * ->sample.record.
 */
static bool read_ahead(struct timeline *timeline, struct event **event)
{
	struct record *record = &timeline->sample.record;
	struct events *events = &timeline->rec->events;

	while (recording_next(timeline->rec, record)) {
		u32 type = record->header->type;
		u64 time;

		if (unlikely(type >= RECORD_TOOL_START)) {
			if (timeline->on_read)
				timeline->on_read(timeline->read_context, NULL, record->header);
			if (type == RECORD_FINISHED_ROUND)
				release(timeline, timeline->next_limit);
			choose_order(timeline);
			*event = &events->nothing;
			return true;
		}
		*event = events_by_record(events, record->header);
		if (unlikely(timeline->on_read) && *event)
			timeline->on_read(timeline->read_context, *event, record->header);
		if (unlikely(!*event) || timeline->file_order)
			return true;
		time = event_record_time(*event, record->header);
		if (unlikely(!time || time == UINT64_MAX))
			return true;
		enqueue(timeline, record, *event, time);
	}
	timeline->ended = true;
	release(timeline, UINT64_MAX);
	return false;
}

struct sample *timeline_next(struct timeline *timeline)
{
	for (;;) {
		struct event *event;

		if (timeline->releasing && timeline->heap.n &&
		    timeline->heap.v->time <= timeline->limit) {
			event = dequeue(timeline);
		} else {
			timeline->releasing = false;
			if (timeline->ended)
				return NULL;
			if (!read_ahead(timeline, &event))
				continue;
		}
		if (likely(event && sample_decode(&timeline->sample, event)))
			return &timeline->sample;
		recording_skip_undecodable(timeline->rec, &timeline->sample.record);
	}
}

void timeline_init(struct timeline *timeline, struct recording *rec, bool file_order)
{
	*timeline = (struct timeline){ .rec = rec, .file_order = file_order };
	choose_order(timeline);
}

void timeline_free(struct timeline *timeline)
{
	close_run(timeline);
	vec_for_each(run, &timeline->heap)
		chunk_put(run->first.chunk);
	chunk_put(timeline->delivered);
	vec_free(&timeline->heap);
}
