/* SPDX-License-Identifier: GPL-2.0 */
/* The pieces of a record's dump. Only the dump's own files use them. */
#ifndef PERFX_VIEWS_DUMP_PARTS_H
#define PERFX_VIEWS_DUMP_PARTS_H

#include "views/dump/dump.h"
#include "views/record-text.h"

#define THREAD_NAME_SIZE 16 /* in a THREAD_MAP record */

#define DUMP_UNHANDLED ": unhandled!\n"
/* Enough for a line of fixed words and up to eight numbers. */
#define DUMP_LINE_ROOM (64 + 8 * PUT_NUMBER_MAX)

/* The record's bytes in hex and as characters, sixteen to a line. */
void dump_bytes(struct text *out, const void *record, size_t size);
/* What follows the type's name for a record that the tool wrote, FINISHED_ROUND aside. */
void dump_tool_record(struct text *out, const struct perf_event_header *record);
/* What follows it for a sample, and for a READ record. */
void dump_sample(const struct dumper *dumper, const struct record *sample);
void dump_deferred_callchain(struct text *out, const struct record *record);
void dump_counter_value(struct text *out, const struct record *record);

struct event_count {
	u64 samples, lost, dropped;
	bool renamed;
};

/* By the event's index. A zeroed one is empty. */
struct event_counts {
	struct event_count *v;
	size_t n, cap;
};

static inline struct event_count *count_of(struct event_counts *counts, const struct event *event)
{
	vec_extend(counts, event->index + 1);
	return &counts->v[event->index];
}

/* What follows "Aggregated stats". Frees @counts. */
void print_event_counts(const struct recording *rec, struct text *out, struct event_counts *counts,
			bool skip_empty);

#endif
