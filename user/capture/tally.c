// SPDX-License-Identifier: GPL-2.0
#include "capture/tally.h"

/* No architecture has smaller pages, so two maps never share one of these. */
#define HIT_PAGE_SHIFT 12

void tally_init(struct tally *tally, const struct capture_events *events, bool wants_hits)
{
	*tally = (struct tally){ .wants_hits = wants_hits };
	events_init(&tally->events);
	vec_for_each(opened, events) {
		struct event *event =
			events_add(&tally->events, &opened->attr, sizeof(opened->attr));

		vec_for_each(id, &opened->ids)
			events_add_id(&tally->events, event, *id);
	}
}

static void note_hit(struct tally *tally, u64 address)
{
	u64 page = address >> HIT_PAGE_SHIFT;

	if (page != tally->last_page && !table_get(&tally->pages, page))
		table_put(&tally->pages, page, tally);
	tally->last_page = page;
}

/* The recorder never asks for READ, so the callchain comes right after the fixed fields. */
static void note_hits(struct tally *tally, const struct event *event, const char *sample)
{
	const char *chain = sample + event->layout.fixed_size;
	u64 depth = event_has(event, PERF_SAMPLE_CALLCHAIN) ? load_u64(chain) : 0;

	note_hit(tally, load_u64(sample + event->layout.in_sample[FIELD_IP]));
	for (u64 i = 1; i <= depth; i++) {
		u64 address = load_u64(chain + i * sizeof(u64));

		if (address < PERF_CONTEXT_MAX)
			note_hit(tally, address);
	}
}

static void note_map(struct tally *tally, const struct perf_event_header *header)
{
	const struct mmap_record *record = (const void *)header;
	const struct mmap2_record *record2 = (const void *)header;
	struct tally_map map = { .start = record->start, .len = record->len };

	if (header->misc & PERF_RECORD_MISC_MMAP_DATA ||
	    (header->misc & PERF_RECORD_MISC_CPUMODE_MASK) != PERF_RECORD_MISC_USER)
		return;
	map.path =
		intern_string(&tally->paths, header->type == PERF_RECORD_MMAP ? record->filename :
										record2->filename);
	intern(&tally->maps, &map, offsetof(struct tally_map, path) + sizeof(map.path));
}

static void note_sample(struct tally *tally, const struct event *event, const char *sample,
			u64 time)
{
	tally->samples++;
	if (!tally->first_time || time < tally->first_time)
		tally->first_time = time;
	tally->last_time = max(tally->last_time, time);
	if (tally->wants_hits)
		note_hits(tally, event, sample);
}

u64 tally_records(struct tally *tally, const char *records, size_t size)
{
	const struct perf_event_header *header;
	u64 lost = 0;

	for (size_t at = 0; at < size; at += header->size ?: size) {
		const struct event *event;
		u64 time;

		header = (const void *)(records + at);
		event = events_by_record(&tally->events, header);
		if (!event)
			continue;
		time = event_record_time(event, header);
		tally->newest_time = max(tally->newest_time, time);
		if (header->type == PERF_RECORD_SAMPLE)
			note_sample(tally, event, records + at, time);
		else if (header->type == PERF_RECORD_LOST)
			lost += ((const struct lost_record *)header)->lost;
		else if (tally->wants_hits &&
			 (header->type == PERF_RECORD_MMAP || header->type == PERF_RECORD_MMAP2))
			note_map(tally, header);
	}
	return lost;
}

static int by_page(const void *a, const void *b)
{
	return compare(*(const u64 *)a, *(const u64 *)b);
}

static int range_to_page(const void *key, const void *item)
{
	const struct tally_map *range = key;
	u64 address = *(const u64 *)item << HIT_PAGE_SHIFT;

	if (address < range->start >> HIT_PAGE_SHIFT << HIT_PAGE_SHIFT)
		return 1;
	return address > range->start && address - range->start >= range->len ? -1 : 0;
}

bool tally_was_hit(struct tally *tally, u64 start, u64 len)
{
	struct tally_map range = { .start = start, .len = len };

	if (tally->sorted_pages.n != tally->pages.count) {
		tally->sorted_pages.n = 0;
		table_for_each(slot, &tally->pages)
			vec_push(&tally->sorted_pages, slot->key);
		vec_sort(&tally->sorted_pages, by_page);
	}
	return tally->sorted_pages.n && bsearch(&range, tally->sorted_pages.v,
						tally->sorted_pages.n, sizeof(u64), range_to_page);
}

void tally_free(struct tally *tally)
{
	events_free(&tally->events);
	table_free(&tally->pages);
	interner_free(&tally->paths);
	interner_free(&tally->maps);
	vec_free(&tally->sorted_pages);
}
