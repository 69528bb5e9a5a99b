/* SPDX-License-Identifier: GPL-2.0 */
/* A tally's samples by function and offset, and what their shares are of. */
#ifndef PERFX_ANNOTATE_HOT_H
#define PERFX_ANNOTATE_HOT_H

#include "aggregate/hist.h"

struct spot {
	u64 offset;
	u32 event;
	struct totals amount;
};

/* Those of two builds are never one, even where a report's row has both. */
struct hot_function {
	struct frame frame; /* at its start */
	VEC(struct spot) spots; /* by offset */
};

/* A zeroed one is empty. */
struct hot_code {
	VEC(struct hot_function *) functions;
	struct table by_symbol;
	VEC(struct totals) totals; /* by event */
	VEC(struct binary_samples {
		const struct dso *dso;
		u64 all;
		u64 unnamed;
	})
	binaries;
	struct interner dsos; /* numbers those */
};

/* Takes in a row of a settled tally that has NEEDS_OFFSET, unless the stream's filters reject it. */
void hot_code_add(struct hot_code *hot, const struct tally *tally, const struct tally_row *row);
/* After the last row. */
void hot_code_sort(struct hot_code *hot);
/* The function around @frame, which has a symbol. It is added if it has no samples. */
struct hot_function *hot_code_function(struct hot_code *hot, struct symbols *symbols,
				       const struct frame *frame);
void hot_code_free(struct hot_code *hot);

/* Events that are shown side by side, a column each. A zeroed one is empty. */
struct event_columns {
	VEC(struct event *) events;
	struct table by_index; /* to its column, plus one */
};

void event_columns_add(struct event_columns *columns, struct event *event);
void event_columns_free(struct event_columns *columns);

static inline bool event_columns_have(const struct event_columns *columns, u32 event)
{
	return table_get(&columns->by_index, event);
}

struct percent_type {
	bool global; /* of the whole recording, not of the function */
	bool by_hits; /* not by period */
};

/* For one function. Amounts are arrays with an item for each column; NULL stands for zeros. */
struct scale {
	const struct event_columns *columns;
	struct totals *local, *global;
};

struct scale scale_of(const struct hot_code *hot, const struct hot_function *function,
		      const struct event_columns *columns, struct arena *arena);
/* Allocates *@amounts, once a spot of one of the columns comes. */
void scale_add(const struct scale *scale, struct totals **amounts, const struct spot *spot,
	       struct arena *arena);
double scale_percent(const struct scale *scale, const struct totals *amounts, size_t column,
		     struct percent_type type);
/* The highest of any column. */
double scale_peak(const struct scale *scale, const struct totals *amounts,
		  struct percent_type type);

static inline size_t scale_columns(const struct scale *scale)
{
	return scale->columns->events.n;
}

struct ranking {
	struct ranked_function {
		const struct hot_function *function;
		struct scale scale;
	} * v;
	size_t n, cap;
};

/* Appends the functions that have samples in @columns, the hottest first. */
void hot_code_rank(const struct hot_code *hot, const struct event_columns *columns,
		   struct ranking *ranking, struct arena *arena);

#endif
