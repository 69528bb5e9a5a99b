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

/* A zeroed one is empty. */
struct count_table {
	VEC(int) tids;
	/* Rows wait for the end of their round, which has the time. */
	VEC(struct count_row) rows, previous;
	bool has_heading;
};

/* Takes any record but a sample, and prints at the end of each round. */
void counts_take(struct count_table *table, const struct events *events, struct text *out,
		 const struct record *record);
void counts_free(struct count_table *table);

#endif
