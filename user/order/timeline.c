// SPDX-License-Identifier: GPL-2.0
#include "order/timeline.h"

#include "base/heap.h"

#define READ_AHEAD 2048
#define MANY_RUNS  4

static bool earlier(const struct run *a, const struct run *b)
{
	return a->time < b->time || (a->time == b->time && a->serial < b->serial);
}

static void sift_down(struct timeline *timeline)
{
	heap_settle(&timeline->heap, earlier);
}

static void close_run(struct timeline *timeline)
{
	if (!timeline->open.end)
		return;
	heap_push(&timeline->heap, timeline->open, earlier);
	timeline->open.end = NULL;
}

/*
 * A run's records must be found again from its first: they are adjacent in memory and in the file.
 */
static bool continues_run(const struct timeline *timeline, const struct stored_record *record,
			  u64 time)
{
	const struct run *run = &timeline->open;
	u64 distance = record->was_compressed ?
			       0 :
			       (uintptr_t)record->header - (uintptr_t)run->first.header;

	return (const u8 *)record->header == run->end && time >= timeline->open_time &&
	       record->offset == run->first.offset + distance && record->path == run->first.path &&
	       record->was_compressed == run->first.was_compressed;
}

static void note_late(struct timeline *timeline, const struct stored_record *record, u64 time)
{
	timeline->late_records++;
	recording_fault(timeline->rec, RULE_ROUND, record->offset,
			"a %s record is late: an earlier round released one that is %llu ns newer",
			record_type_name(record->header->type), timeline->last_time - time);
}

static void enqueue(struct timeline *timeline, const struct stored_record *record,
		    struct event *event, u64 time)
{
	if (time > timeline->newest || (!timeline->open.end && !timeline->heap.n))
		timeline->newest = time;
	if (unlikely(time < timeline->last_time))
		note_late(timeline, record, time);
	if (!continues_run(timeline, record, time)) {
		close_run(timeline);
		timeline->open =
			(struct run){ time, timeline->serial++, *record, event,
				      .glance = glances_from(record->chunk, record->header) };
		chunk_get(record->chunk);
	}
	timeline->open.end = (const u8 *)record->header + record->header->size;
	timeline->open_time = time;
}

/* Each size says where the next record is, so one that is not in the cache holds up all the rest. */
static __always_inline void fetch_ahead(const struct perf_event_header *header)
{
	const u8 *ahead = (const u8 *)header + READ_AHEAD;

	__builtin_prefetch(ahead);
	/* Those with stack dumps are few, and all of one size. */
	if (header->size >= READ_AHEAD) {
		__builtin_prefetch((const u8 *)header + 2 * (size_t)header->size);
		return;
	}
	for (size_t at = CACHE_LINE; at < header->size; at += CACHE_LINE)
		__builtin_prefetch(ahead + at);
}

/* Adds to the open run, which @last ends, the samples that follow in order. Most records are such. */
static void extend_run(struct timeline *timeline, const struct stored_record *last)
{
	const u8 *start = timeline->open.end, *at = start;
	const u8 *end = recording_window(timeline->rec, last);
	const struct events *events = &timeline->rec->events;
	const struct glance *glance = glances_from(last->chunk, start);
	u64 latest = timeline->open_time, count = 0;

	if (glance && last->chunk->glances.revision == events->revision) {
		const size_t limit = chunk_place(last->chunk, end);
		size_t place = chunk_place(last->chunk, start);

		for (;
		     glance->at == place && place + glance->size < limit && glance->time >= latest;
		     glance++, count++) {
			latest = glance->time;
			place += glance->size;
		}
		last->chunk->glances.passed += count;
		at = chunk_at(last->chunk, place);
	}
	for (; window_has_sample(at, end); count++) {
		const struct perf_event_header *header = (const void *)at;
		const struct event *event = events_by_record(events, header);
		u64 time = likely(event) ? event_record_time(event, header) : 0;

		if (time < latest || time == UINT64_MAX)
			break;
		fetch_ahead(header);
		latest = time;
		at += header->size;
	}
	recording_pass_samples(timeline->rec, last, count, at - start);
	timeline->open.end = at;
	timeline->open_time = latest;
	timeline->newest = max(timeline->newest, latest);
}

static inline struct record *next_place(struct timeline *timeline)
{
	return &timeline->batch[timeline->decoded];
}

/* Adds to the batch the record that has been put in its next place. */
static __always_inline void decode(struct timeline *timeline, struct event *event)
{
	struct record *record = next_place(timeline);

	if (likely(event && record_decode(record, event)))
		timeline->decoded++;
	else
		recording_skip_undecodable(timeline->rec, &record->stored);
}

/* The latest time at which a record of the earliest run is still released before all others. */
static u64 end_of_lead(const struct timeline *timeline)
{
	const struct run *heap = timeline->heap.v;
	u64 last = timeline->limit;

	for (size_t i = 1; i <= 2 && i < timeline->heap.n; i++)
		last = min(last, heap[i].time - (heap[i].serial < heap->serial));
	return last;
}

/* Decodes records of the earliest run for as long as it leads. Returns false if none is left. */
static bool take_from_run(struct timeline *timeline, struct run *run)
{
	const struct events *events = &timeline->rec->events;
	const u64 last = end_of_lead(timeline);
	struct stored_record record = run->first;
	struct event *event = run->event;
	u64 time = run->time;

	do {
		const u8 *next = (const u8 *)record.header + record.header->size;

		next_place(timeline)->stored = record;
		timeline->last_time = time;
		decode(timeline, event);
		if (unlikely(next == run->end))
			return false;
		fetch_ahead(record.header);
		record.offset += record.was_compressed ? 0 : record.header->size;
		record.header = (const void *)next;
		/* An attr that arrived meanwhile may have made the id unknown. */
		event = events_by_record(events, record.header);
		if (likely(event))
			time = event_record_time(event, record.header);
	} while (time <= last && timeline->decoded < TIMELINE_BATCH);
	run->first = record;
	run->event = event;
	run->time = time;
	return true;
}

static bool has_released(const struct timeline *timeline)
{
	return timeline->releasing && timeline->heap.n && timeline->heap.v->time <= timeline->limit;
}

static void end_earliest_run(struct timeline *timeline)
{
	struct run *run = timeline->heap.v;

	chunk_put(timeline->delivered);
	timeline->delivered = run->first.chunk;
	*run = timeline->heap.v[--timeline->heap.n];
	sift_down(timeline);
}

/* A batch ends with the first run that ends, whose chunk must last until the next batch. */
static void take_released(struct timeline *timeline)
{
	struct run *run = timeline->heap.v;

	while (take_from_run(timeline, run)) {
		sift_down(timeline);
		if (timeline->decoded == TIMELINE_BATCH || !has_released(timeline))
			return;
	}
	end_earliest_run(timeline);
}

/* Has the earliest run go on at @place, where @next may be. */
static void move_earliest_run(struct timeline *timeline, size_t place, const struct glance *next)
{
	const struct events *events = &timeline->rec->events;
	struct run *run = timeline->heap.v;
	const struct perf_event_header *header = chunk_at(run->first.chunk, place);

	run->first.offset += (uintptr_t)header - (uintptr_t)run->first.header;
	run->first.header = header;
	run->glance = next;
	if (likely(next->at == place)) {
		run->event = events->list.v[next->event];
		run->time = next->time;
	} else {
		run->event = events_by_record(events, header);
		run->time =
			run->event ? event_record_time(run->event, header) : timeline->last_time;
	}
	sift_down(timeline);
}

bool timeline_take_glanced(struct timeline *timeline, const struct glance_bounds *bounds,
			   struct glanced *taken)
{
	struct run *run = timeline->heap.v;
	const struct glance *glance;
	const struct glances *all;
	bool kernel_is_out;
	size_t place, end;
	u64 last;

	if (!has_released(timeline) || !run->glance)
		return false;
	all = &run->first.chunk->glances;
	if (all->revision != timeline->rec->events.revision)
		return false;
	kernel_is_out =
		all->kernel_first < bounds->kernel_first || all->kernel_last > bounds->kernel_last;
	last = min(end_of_lead(timeline), bounds->last_time);
	place = chunk_place(run->first.chunk, run->first.header);
	end = chunk_place(run->first.chunk, run->end);
	while (run->glance->at < place)
		run->glance++;
	for (glance = run->glance; place < end && glance->at == place && glance->time <= last &&
				   !(glance->may_be_in_kernel & kernel_is_out);
	     glance++)
		place += glance->size;
	if (glance == run->glance)
		return false;
	*taken = (struct glanced){ run->first.chunk, run->glance, glance };
	timeline->last_time = glance[-1].time;
	if (place == end)
		end_earliest_run(timeline);
	else
		move_earliest_run(timeline, place, glance);
	return true;
}

/* Whether a few of the earliest runs are released, which is likely to be much. */
static bool releases_much(const struct timeline *timeline)
{
	size_t runs = 0;

	for (size_t i = 0; i < min_t(size_t, timeline->heap.n, 4 * MANY_RUNS); i++)
		runs += timeline->heap.v[i].time <= timeline->limit;
	return runs >= MANY_RUNS;
}

static void release(struct timeline *timeline, u64 limit)
{
	close_run(timeline);
	if (!timeline->heap.n)
		return;
	timeline->limit = limit;
	timeline->next_limit = timeline->newest;
	timeline->releasing = true;
	if (releases_much(timeline))
		recording_look_ahead(timeline->rec);
}

/* Each member is read through a few chunks of its own. */
static bool is_overfull(const struct timeline *timeline)
{
	const struct recording *rec = timeline->rec;
	u64 chunks = rec->chunks.in_use - min(rec->chunks.in_use, 4 * rec->members.n);

	return waits_too_much(&rec->expansion,
			      chunks * CHUNK_SIZE + timeline->heap.n * sizeof(struct run));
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

/* Queues records up to the first that is not to wait, and makes a batch of that. */
static void read_ahead(struct timeline *timeline)
{
	struct stored_record *record = &next_place(timeline)->stored;
	struct events *events = &timeline->rec->events;

	while (recording_next(timeline->rec, record)) {
		u32 type = record->header->type;
		struct event *event;
		u64 time;

		if (unlikely(type >= RECORD_TOOL_START)) {
			if (timeline->on_read)
				timeline->on_read(timeline->read_context, NULL, record->header);
			if (type == RECORD_FINISHED_ROUND)
				release(timeline, timeline->next_limit);
			choose_order(timeline);
			decode(timeline, &events->nothing);
			return;
		}
		event = events_by_record(events, record->header);
		if (unlikely(timeline->on_read) && event)
			timeline->on_read(timeline->read_context, event, record->header);
		time = event && !timeline->file_order ? event_record_time(event, record->header) :
							0;
		if (unlikely(!time || time == UINT64_MAX)) {
			decode(timeline, event);
			return;
		}
		enqueue(timeline, record, event, time);
		if (type == PERF_RECORD_SAMPLE && !timeline->on_read && time >= timeline->last_time)
			extend_run(timeline, record);
		/* The order must not depend on how many chunks other threads still hold. */
		if (unlikely(is_overfull(timeline)))
			hook_call(timeline->rec->before_change);
		if (unlikely(is_overfull(timeline))) {
			release(timeline, UINT64_MAX);
			return;
		}
	}
	timeline->ended = true;
	release(timeline, UINT64_MAX);
}

bool timeline_refill(struct timeline *timeline)
{
	timeline->decoded = 0;
	timeline->taken = 0;
	while (!timeline->decoded) {
		timeline->releasing = has_released(timeline);
		if (timeline->releasing) {
			take_released(timeline);
		} else if (!timeline->ended) {
			read_ahead(timeline);
		} else {
			chunks_free(&timeline->rec->chunks);
			return false;
		}
	}
	return true;
}

const struct record *timeline_next_of_header(struct timeline *timeline)
{
	struct record *record = timeline->batch;

	if (!recording_next_of_header(timeline->rec, &record->stored))
		return NULL;
	choose_order(timeline);
	record_decode(record, &timeline->rec->events.nothing);
	return record;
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
