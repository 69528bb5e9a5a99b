// SPDX-License-Identifier: GPL-2.0
/*
 * A COMM or MMAP without a time happened no sooner than the record before it in its ring, and no
 * sooner than its task's FORK. Placing it at the later of those puts it ahead of every sample
 * that needs it.
 */
#include "capture/summary.h"

struct placed {
	u64 time;
	const struct perf_event_header *header;
};

struct placing {
	const struct events *events;
	struct table forks; /* by tid */
	VEC(struct placed) records;
};

static u64 earliest_time(const struct placing *placing, const struct perf_event_header *header)
{
	const struct task_record *birth;
	const struct event *event;

	switch (header->type) {
	case PERF_RECORD_SAMPLE:
		event = events_by_record(placing->events, header);
		return event ? event_record_time(event, header) : 0;
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		return ((const struct task_record *)header)->time;
	case PERF_RECORD_COMM:
	case PERF_RECORD_MMAP:
		/* Both start with the pid and the tid. */
		birth = table_get(&placing->forks, ((const struct comm_record *)header)->tid);
		return birth ? birth->time + 1 : 0;
	default:
		return 0;
	}
}

static int by_time(const void *a, const void *b, void *context __maybe_unused)
{
	return compare(((const struct placed *)a)->time, ((const struct placed *)b)->time);
}

static void collect(struct placing *placing, char *at, const char *end)
{
	while (at < end) {
		struct perf_event_header *header = (void *)at;

		if (header->type == PERF_RECORD_FORK)
			table_put(&placing->forks, ((struct task_record *)header)->tid, header);
		vec_add(&placing->records)->header = header;
		at += header->size ?: end - at;
	}
}

void interleave_untimed(const struct events *events, struct text *records, size_t start,
			const size_t *ends, size_t nr_ends)
{
	struct placing placing = { .events = events };
	size_t size = records->n - start, next = 0;
	char *copy;

	if (!size)
		return;
	copy = xmemdup(records->v + start, size);
	collect(&placing, copy, copy + size);
	for (size_t ring = 0; ring < nr_ends; ring++) {
		const void *end = copy + (ends[ring] - start);

		for (u64 time = 0;
		     next < placing.records.n && (const void *)placing.records.v[next].header < end;
		     next++) {
			time = max(time, earliest_time(&placing, placing.records.v[next].header));
			placing.records.v[next].time = time;
		}
	}
	sort_stable(placing.records.v, placing.records.n, sizeof(struct placed), by_time, NULL);
	records->n = start;
	vec_for_each(record, &placing.records)
		text_put(records, record->header, record->header->size);
	vec_free(&placing.records);
	table_free(&placing.forks);
	free(copy);
}
