/* SPDX-License-Identifier: GPL-2.0 */
/* The table that script prints for a file from "perf stat record". */
#ifndef PERFX_VIEWS_SCRIPT_COUNTS_H
#define PERFX_VIEWS_SCRIPT_COUNTS_H

#include "base/sink.h"
#include "stream/stream.h"

struct count_row {
	struct event *event;
	int cpu, tid;
	u64 value, enabled, running;
};

struct count_rows {
	struct count_row *v;
	size_t n, cap;
};

/* What each count has gained since the round before. */
struct count_round {
	u64 time;
	struct count_rows rows;
};

/* A zeroed one is empty. */
struct count_table {
	VEC(int) tids;
	/* Rows wait for the end of their round, which has the time. */
	struct count_rows rows, previous;
	struct count_round round;
	bool has_heading;
};

/* Takes any record but a sample. Returns the round that it ends, or NULL. */
const struct count_round *counts_take(struct count_table *table, const struct events *events,
				      const struct record *record);
/* The latest round. */
void text_counts(struct text *out, struct count_table *table);
void counts_free(struct count_table *table);

#endif
