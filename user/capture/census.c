// SPDX-License-Identifier: GPL-2.0
#include "capture/census.h"

/* No architecture has smaller pages, so two maps never share one of these. */
#define HIT_PAGE_SHIFT 12

void census_init(struct census *census, const struct capture_events *events, bool wants_hits)
{
	*census = (struct census){ .wants_hits = wants_hits };
	events_init(&census->events);
	vec_for_each(opened, events) {
		struct event *event =
			events_add(&census->events, &opened->attr, sizeof(opened->attr));

		vec_for_each(id, &opened->ids)
			events_add_id(&census->events, event, *id);
	}
}

static void note_hit(struct census *census, u64 address)
{
	u64 page = address >> HIT_PAGE_SHIFT;

	if (page != census->last_page && !table_get(&census->pages, page))
		table_put(&census->pages, page, census);
	census->last_page = page;
}

/* The recorder never asks for READ, so the callchain comes right after the fixed fields. */
static void note_hits(struct census *census, const struct event *event, const char *sample)
{
	const char *chain = sample + event->layout.fixed_size;
	u64 depth = event_has(event, PERF_SAMPLE_CALLCHAIN) ? load_u64(chain) : 0;

	note_hit(census, load_u64(sample + event->layout.in_sample[FIELD_IP]));
	for (u64 i = 1; i <= depth; i++) {
		u64 address = load_u64(chain + i * sizeof(u64));

		if (address < PERF_CONTEXT_MAX)
			note_hit(census, address);
	}
}

static void note_map(struct census *census, const struct perf_event_header *header)
{
	const struct mmap_record *record = (const void *)header;
	const struct mmap2_record *record2 = (const void *)header;
	struct census_map map = { .start = record->start, .len = record->len };

	if (header->misc & PERF_RECORD_MISC_MMAP_DATA ||
	    (header->misc & PERF_RECORD_MISC_CPUMODE_MASK) != PERF_RECORD_MISC_USER)
		return;
	map.path =
		intern_string(&census->paths, header->type == PERF_RECORD_MMAP ? record->filename :
										 record2->filename);
	intern(&census->maps, &map, offsetof(struct census_map, path) + sizeof(map.path));
}

static void note_sample(struct census *census, const struct event *event, const char *sample,
			u64 time)
{
	census->samples++;
	if (!census->first_time || time < census->first_time)
		census->first_time = time;
	census->last_time = max(census->last_time, time);
	if (census->wants_hits)
		note_hits(census, event, sample);
}

u64 census_records(struct census *census, const char *records, size_t size)
{
	const struct perf_event_header *header;
	u64 lost = 0;

	for (size_t at = 0; at < size; at += header->size ?: size) {
		const struct event *event;
		u64 time;

		header = (const void *)(records + at);
		event = events_by_record(&census->events, header);
		if (!event)
			continue;
		time = event_record_time(event, header);
		census->newest_time = max(census->newest_time, time);
		if (header->type == PERF_RECORD_SAMPLE)
			note_sample(census, event, records + at, time);
		else if (header->type == PERF_RECORD_LOST)
			lost += ((const struct lost_record *)header)->lost;
		else if (census->wants_hits &&
			 (header->type == PERF_RECORD_MMAP || header->type == PERF_RECORD_MMAP2))
			note_map(census, header);
	}
	return lost;
}

static int by_page(const void *a, const void *b)
{
	return compare(*(const u64 *)a, *(const u64 *)b);
}

static int range_to_page(const void *key, const void *item)
{
	const struct census_map *range = key;
	u64 address = *(const u64 *)item << HIT_PAGE_SHIFT;

	if (address < range->start >> HIT_PAGE_SHIFT << HIT_PAGE_SHIFT)
		return 1;
	return address > range->start && address - range->start >= range->len ? -1 : 0;
}

bool census_was_hit(struct census *census, u64 start, u64 len)
{
	struct census_map range = { .start = start, .len = len };

	if (census->sorted_pages.n != census->pages.count) {
		census->sorted_pages.n = 0;
		table_for_each(slot, &census->pages)
			vec_push(&census->sorted_pages, slot->key);
		vec_sort(&census->sorted_pages, by_page);
	}
	return census->sorted_pages.n &&
	       bsearch(&range, census->sorted_pages.v, census->sorted_pages.n, sizeof(u64),
		       range_to_page);
}

void census_free(struct census *census)
{
	events_free(&census->events);
	table_free(&census->pages);
	interner_free(&census->paths);
	interner_free(&census->maps);
	vec_free(&census->sorted_pages);
}
