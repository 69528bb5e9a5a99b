// SPDX-License-Identifier: GPL-2.0
#include "capture/summary.h"

#include <sys/mman.h>

#include "base/clock.h"
#include "symbols/search.h"

/* No architecture has smaller pages, so two maps never share one of these. */
#define HIT_PAGE_SHIFT 12

static void init_files(struct summary *summary, const struct capture_request *request, bool is_pipe)
{
	struct places places;

	image_setup();
	places_init(&places, NULL, request->cache);
	if (!request->no_build_id_cache && (request->cache || getenv("HOME")))
		summary->files.cache = xstrdup(places.cache);
	places_free(&places);
	summary->files.ids_in_records = is_pipe || request->build_ids_in_maps;
	summary->files.looked = clock_ns(CLOCK_REALTIME);
	summary->runtimes.began = summary->files.looked;
}

void summary_add_event(struct summary *summary, const struct capture_event *opened)
{
	struct event *event = events_add(&summary->events, &opened->attr, sizeof(opened->attr));

	vec_for_each(id, &opened->ids)
		events_add_id(&summary->events, event, *id);
}

void summary_init(struct summary *summary, const struct capture_request *request, bool is_pipe)
{
	*summary = (struct summary){ .wants_children =
					     rotates(&request->rotation) && request->scope.pids.n,
				     .wants_hits = !request->no_build_ids,
				     .has_header = !request->no_build_ids && !is_pipe };
	init_files(summary, request, is_pipe);
	events_init(&summary->events);
	vec_for_each(opened, &request->events)
		summary_add_event(summary, opened);
}

static void note_hit(struct summary *summary, u64 address)
{
	u64 page = address >> HIT_PAGE_SHIFT;

	if (page != summary->last_page && !table_get(&summary->pages, page))
		table_put(&summary->pages, page, summary);
	summary->last_page = page;
}

/* The recorder never asks for READ, so the callchain comes right after the fixed fields. */
static void note_hits(struct summary *summary, const struct event *event, const char *sample)
{
	const char *chain = sample + event->layout.fixed_size;
	u64 depth = event_has(event, PERF_SAMPLE_CALLCHAIN) ? load_u64(chain) : 0;
	u32 pid = load_u32(sample + event->layout.in_sample[FIELD_TID]);

	if (pid != summary->last_pid)
		table_put(&summary->processes, pid, summary);
	summary->last_pid = pid;
	note_hit(summary, load_u64(sample + event->layout.in_sample[FIELD_IP]));
	for (u64 i = 1; i <= depth; i++) {
		u64 address = load_u64(chain + i * sizeof(u64));

		if (address < PERF_CONTEXT_MAX)
			note_hit(summary, address);
	}
}

static void note_map(struct summary *summary, struct perf_event_header *header)
{
	struct mapping mapping = mapping_of(header);
	struct summary_map map = { mapping.map.start, mapping.map.end - mapping.map.start, NULL };

	if ((header->misc & PERF_RECORD_MISC_CPUMODE_MASK) != PERF_RECORD_MISC_USER ||
	    (summary->has_header &&
	     runtimes_see_map(&summary->runtimes, &mapping, summary->files.looked)))
		return;
	map.file = mapped_files_see(&summary->files, header, &mapping);
	if ((mapping.map.prot & PROT_EXEC) && map.file)
		intern(&summary->maps, &map, offsetof(struct summary_map, file) + sizeof(void *));
}

static void note_side_band(struct summary *summary, struct perf_event_header *header, u64 time)
{
	const struct comm_record *comm = (const void *)header;
	const struct task_record *task = (const void *)header;
	bool is_fork = header->type == PERF_RECORD_FORK;

	if (summary->wants_hits &&
	    (header->type == PERF_RECORD_MMAP || header->type == PERF_RECORD_MMAP2))
		note_map(summary, header);
	if (summary->has_header && (is_fork || header->type == PERF_RECORD_EXIT))
		runtimes_see_task(&summary->runtimes, task);
	if (summary->wants_children && is_fork && task->pid == task->tid)
		vec_push(&summary->children, task->pid);
	if (summary->wants_tasks && is_fork)
		vec_push(&summary->new_tasks,
			 ((struct summary_task){ task->pid, task->tid, time }));
	if (summary->wants_tasks && header->type == PERF_RECORD_COMM &&
	    (header->misc & PERF_RECORD_MISC_COMM_EXEC))
		vec_push(&summary->new_tasks,
			 ((struct summary_task){ comm->pid, comm->tid, time }));
}

static void note_sample(struct summary *summary, const struct event *event, const char *sample,
			u64 time)
{
	summary->samples++;
	if (!summary->first_time || time < summary->first_time)
		summary->first_time = time;
	summary->last_time = max(summary->last_time, time);
	if (summary->wants_hits)
		note_hits(summary, event, sample);
}

u64 summary_records(struct summary *summary, char *records, size_t size)
{
	struct perf_event_header *header;
	u64 lost = 0;

	for (size_t at = 0; at < size; at += header->size ?: size) {
		const struct event *event;
		u64 time;

		header = (void *)(records + at);
		event = events_by_record(&summary->events, header);
		if (!event)
			continue;
		time = event_record_time(event, header);
		summary->newest_time = max(summary->newest_time, time);
		if (header->type == PERF_RECORD_SAMPLE)
			note_sample(summary, event, records + at, time);
		else if (header->type == PERF_RECORD_LOST)
			lost += ((const struct lost_record *)header)->lost;
		else if (header->type == PERF_RECORD_THROTTLE)
			summary->throttles++;
		else
			note_side_band(summary, header, time);
	}
	return lost;
}

static int by_page(const void *a, const void *b)
{
	return compare(*(const u64 *)a, *(const u64 *)b);
}

static int range_to_page(const void *key, const void *item)
{
	const struct summary_map *range = key;
	u64 address = *(const u64 *)item << HIT_PAGE_SHIFT;

	if (address < range->start >> HIT_PAGE_SHIFT << HIT_PAGE_SHIFT)
		return 1;
	return address > range->start && address - range->start >= range->len ? -1 : 0;
}

bool summary_was_hit(struct summary *summary, u64 start, u64 len)
{
	struct summary_map range = { .start = start, .len = len };

	if (summary->sorted_pages.n != summary->pages.count) {
		summary->sorted_pages.n = 0;
		table_for_each(slot, &summary->pages)
			vec_push(&summary->sorted_pages, slot->key);
		vec_sort(&summary->sorted_pages, by_page);
	}
	return summary->sorted_pages.n &&
	       bsearch(&range, summary->sorted_pages.v, summary->sorted_pages.n, sizeof(u64),
		       range_to_page);
}

void summary_free(struct summary *summary)
{
	events_free(&summary->events);
	table_free(&summary->pages);
	table_free(&summary->processes);
	vec_free(&summary->new_tasks);
	vec_free(&summary->children);
	mapped_files_free(&summary->files);
	runtimes_free(&summary->runtimes);
	interner_free(&summary->maps);
	vec_free(&summary->sorted_pages);
}
