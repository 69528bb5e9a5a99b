// SPDX-License-Identifier: GPL-2.0
#include "views/script/counts.h"

#include "views/dump/parts.h"

static void read_threads(struct count_table *table, struct cursor *body)
{
	table->tids.n = 0;
	for (u64 left = cursor_u64(body); left && cursor_left(body); left--) {
		vec_push(&table->tids, (int)cursor_u64(body));
		cursor_bytes(body, THREAD_NAME_SIZE);
	}
}

static void read_count(struct count_table *table, const struct events *events, struct cursor *body)
{
	struct count_row row = { .event = events_by_id(events, cursor_u64(body)) };
	u32 thread;

	row.cpu = (int)cursor_u32(body);
	thread = cursor_u32(body);
	row.tid = thread < table->tids.n ? table->tids.v[thread] : -1;
	row.value = cursor_u64(body);
	row.enabled = cursor_u64(body);
	row.running = cursor_u64(body);
	if (row.event)
		vec_push(&table->rows, row);
}

static int by_event(const void *left, const void *right)
{
	const struct count_row *a = left, *b = right;

	return compare(a->event->index, b->event->index) ?:
		       compare(a->tid, b->tid)		 ?:
							   compare(a->cpu, b->cpu);
}

static void end_round(struct count_table *table, struct cursor *body)
{
	cursor_u64(body);
	table->round.time = cursor_u64(body);
	table->round.rows.n = 0;
	vec_sort(&table->rows, by_event);
	for (size_t i = 0; i < table->rows.n; i++) {
		struct count_row row = table->rows.v[i];

		/* The file has running totals. */
		if (i < table->previous.n && !by_event(&row, &table->previous.v[i])) {
			row.value -= table->previous.v[i].value;
			row.enabled -= table->previous.v[i].enabled;
			row.running -= table->previous.v[i].running;
		}
		vec_push(&table->round.rows, row);
	}
	swap(table->rows, table->previous);
	table->rows.n = 0;
}

const struct count_round *counts_take(struct count_table *table, const struct events *events,
				      const struct record *record)
{
	struct cursor body = record_body(record->stored.header);

	if (record->type == RECORD_THREAD_MAP)
		read_threads(table, &body);
	else if (record->type == RECORD_STAT)
		read_count(table, events, &body);
	else if (record->type == RECORD_STAT_ROUND)
		end_round(table, &body);
	return record->type == RECORD_STAT_ROUND ? &table->round : NULL;
}

void text_counts(struct text *out, struct count_table *table)
{
	if (!table->has_heading)
		text_printf(out, "%3s %8s %15s %15s %15s %15s %s\n", "CPU", "THREAD", "VAL", "ENA",
			    "RUN", "TIME", "EVENT");
	table->has_heading = true;
	vec_for_each(row, &table->round.rows)
		text_printf(out, "%3d %8d %15llu %15llu %15llu %15llu %s\n", row->cpu, row->tid,
			    row->value, row->enabled, row->running, table->round.time,
			    event_name(row->event));
}

void counts_free(struct count_table *table)
{
	vec_free(&table->tids);
	vec_free(&table->rows);
	vec_free(&table->previous);
	vec_free(&table->round.rows);
}
