// SPDX-License-Identifier: GPL-2.0
#include "sched/losses.h"

static void add_gap(struct time_ranges *gaps, struct time_range gap)
{
	while (gaps->n && gaps->v[gaps->n - 1].end >= gap.start) {
		gaps->n--;
		gap.start = min(gap.start, gaps->v[gaps->n].start);
		gap.end = max(gap.end, gaps->v[gaps->n].end);
	}
	vec_push(gaps, gap);
}

/* Where the time of the latest record from this one's ring is kept; NULL if it has no CPU. */
static u64 *ring_time(struct losses *losses, const struct event *event,
		      const struct perf_event_header *header)
{
	bool is_sample = header->type == PERF_RECORD_SAMPLE;
	u32 at = is_sample ? event->layout.in_sample[FIELD_CPU] :
			     event->layout.in_trailer[FIELD_CPU];
	u64 *time;
	u32 cpu;

	if (!at)
		return NULL;
	cpu = load_u32((const u8 *)header + (is_sample ? at : header->size - at));
	time = table_get(&losses->rings, cpu);
	if (!time) {
		time = arena_alloc(&losses->arena, sizeof(*time));
		table_put(&losses->rings, cpu, time);
	}
	return time;
}

static void watch(void *context, const struct event *event, const struct perf_event_header *header)
{
	struct losses *losses = context;
	u64 time, *latest;

	if (header->type == RECORD_FINISHED_ROUND && losses->round_start) {
		losses->previous_round_start = losses->round_start;
		losses->round_start = 0;
	}
	if (!event)
		return;
	time = event_record_time(event, header);
	latest = ring_time(losses, event, header);
	/* Without a CPU, all that is known is that the full ring was emptied in the last round. */
	if (header->type == PERF_RECORD_LOST) {
		u64 start = latest ? *latest : losses->previous_round_start;

		add_gap(&losses->gaps,
			(struct time_range){ start, max(time ?: losses->newest, start) });
	}
	if (!time)
		return;
	if (latest)
		*latest = time;
	losses->newest = max(losses->newest, time);
	losses->round_start = min(losses->round_start ?: time, time);
}

void losses_watch(struct losses *losses, struct timeline *timeline)
{
	*losses = (struct losses){};
	timeline->on_read = watch;
	timeline->read_context = losses;
}

void losses_stop_watching(struct timeline *timeline)
{
	timeline->on_read = NULL;
}

bool losses_touch(const struct losses *losses, u64 from, u64 to)
{
	size_t low = 0, high = losses->gaps.n;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (losses->gaps.v[middle].end <= from)
			low = middle + 1;
		else
			high = middle;
	}
	return low < losses->gaps.n && losses->gaps.v[low].start < to;
}

void losses_free(struct losses *losses)
{
	vec_free(&losses->gaps);
	table_free(&losses->rings);
	arena_free(&losses->arena);
}
