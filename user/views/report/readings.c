// SPDX-License-Identifier: GPL-2.0
#include "views/report/readings.h"

#include <stdio.h>

#include "views/record-text.h"

struct thread_ids {
	s32 pid, tid;
};

struct id_widths {
	int pid, tid;
};

static void meet_event(struct readings *readings, struct event *event)
{
	vec_for_each(known, &readings->events) {
		if (*known == event)
			return;
	}
	vec_push(&readings->events, event);
}

bool readings_take(void *context, const struct record *record)
{
	struct readings *readings = context;
	struct cursor body = record_body(record->stored.header);
	u32 key[2], cell;

	if (record->type != PERF_RECORD_READ)
		return true;
	key[0] = intern(&readings->threads, cursor_bytes(&body, sizeof(struct thread_ids)),
			sizeof(struct thread_ids));
	key[1] = record->event->index;
	cell = intern(&readings->cells, key, sizeof(key));
	if (cell == readings->counts.n) {
		meet_event(readings, record->event);
		vec_push(&readings->counts, 0);
	}
	readings->counts.v[cell] += cursor_u64(&body);
	return true;
}

static u64 count_of(const struct readings *readings, u32 thread, const struct event *event)
{
	u32 cell = intern_find(&readings->cells, (const u32[]){ thread, event->index },
			       2 * sizeof(u32));

	return cell == NOT_INTERNED ? 0 : readings->counts.v[cell];
}

static int widest_count(const struct readings *readings, const struct event *event)
{
	u64 most = 0;

	for (u32 thread = 0; thread < readings->threads.items.n; thread++)
		most = max(most, count_of(readings, thread, event));
	return snprintf(NULL, 0, "%llu", most);
}

static struct id_widths put_id_titles(struct text *text, const struct readings *readings)
{
	struct id_widths widths = { strlen("PID"), strlen("TID") };

	vec_for_each(thread, &readings->threads.items) {
		const struct thread_ids *ids = thread->key;

		widths.pid = max(widths.pid, snprintf(NULL, 0, "%d", ids->pid));
		widths.tid = max(widths.tid, snprintf(NULL, 0, "%d", ids->tid));
	}
	text_printf(text, "# %*s  %*s", widths.pid, "PID", widths.tid, "TID");
	return widths;
}

static void put_ids(struct text *text, const struct readings *readings, u32 thread,
		    struct id_widths widths)
{
	const struct thread_ids *ids = readings->threads.items.v[thread].key;

	text_printf(text, "  %*d  %*d", widths.pid, ids->pid, widths.tid, ids->tid);
}

static void put_name(struct sink *out, struct event *event, int width)
{
	size_t start = out->text.n;

	text_printf(&out->text, "  %*s", width, event_name(event));
	sink_escape(out, &out->text, start);
}

static void print_by_thread(struct sink *out, const struct readings *readings)
{
	const struct id_widths ids = put_id_titles(&out->text, readings);
	int *widths = xcalloc(readings->events.n, sizeof(*widths));

	for (size_t i = 0; i < readings->events.n; i++) {
		struct event *event = readings->events.v[i];

		widths[i] = max_t(int, strlen(event_name(event)), widest_count(readings, event));
		put_name(out, event, widths[i]);
	}
	text_putc(&out->text, '\n');
	for (u32 thread = 0; thread < readings->threads.items.n && sink_drain(out); thread++) {
		put_ids(&out->text, readings, thread, ids);
		for (size_t i = 0; i < readings->events.n; i++)
			text_printf(&out->text, "  %*llu", widths[i],
				    count_of(readings, thread, readings->events.v[i]));
		text_putc(&out->text, '\n');
	}
	free(widths);
}

static void print_by_count(struct sink *out, const struct readings *readings)
{
	const struct id_widths ids = put_id_titles(&out->text, readings);
	int name = strlen("Name"), index = strlen("Raw"), count = strlen("Count");

	vec_for_each(event, &readings->events) {
		name = max_t(int, name, strlen(event_name(*event)));
		index = max(index, hex_length((*event)->index));
		count = max(count, widest_count(readings, *event));
	}
	text_printf(&out->text, "  %*s  %*s  %*s\n", name, "Name", index, "Raw", count, "Count");
	for (u32 thread = 0; thread < readings->threads.items.n && sink_drain(out); thread++) {
		vec_for_each(event, &readings->events) {
			put_ids(&out->text, readings, thread, ids);
			put_name(out, *event, name);
			text_printf(&out->text, "  %*x  %*llu\n", index, (*event)->index, count,
				    count_of(readings, thread, *event));
		}
	}
}

void print_readings(struct sink *out, const struct readings *readings, bool raw)
{
	if (raw)
		print_by_count(out, readings);
	else
		print_by_thread(out, readings);
}

void readings_free(struct readings *readings)
{
	interner_free(&readings->threads);
	interner_free(&readings->cells);
	vec_free(&readings->events);
	vec_free(&readings->counts);
}
