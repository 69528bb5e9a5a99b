/* SPDX-License-Identifier: GPL-2.0 */
/* Which columns a report shows and sorts by, worked out from perf's options. */
#ifndef PERFX_PROFILE_VIEW_H
#define PERFX_PROFILE_VIEW_H

#include "base/error.h"
#include "base/vec.h"

enum column_id {
	/* Keys, which tell rows apart. */
	COLUMN_PID,
	COLUMN_COMM,
	COLUMN_DSO,
	COLUMN_SYMBOL,
	COLUMN_PARENT,
	COLUMN_CPU,
	COLUMN_SRCLINE,
	COLUMN_SRCFILE,
	COLUMN_TRACE,
	COLUMN_TIME,
	COLUMN_IPC_NULL,
	COLUMN_DSO_FROM,
	COLUMN_DSO_TO,
	COLUMN_SYMBOL_FROM,
	COLUMN_SYMBOL_TO,
	COLUMN_MISPREDICT,
	COLUMN_IN_TX,
	COLUMN_ABORT,
	COLUMN_CYCLES,
	COLUMN_SRCLINE_FROM,
	COLUMN_SRCLINE_TO,
	COLUMN_IPC,
	COLUMN_STATE,
	COLUMN_PREEMPTOR,
	/* Amounts. */
	COLUMN_OVERHEAD,
	COLUMN_SYS,
	COLUMN_USER,
	COLUMN_CHILDREN,
	COLUMN_SAMPLES,
	COLUMN_PERIOD,
	COLUMN_COUNT,
};

struct column_kind {
	const char *name, *title;
	unsigned int needs; /* enum tally_by */
	int width; /* the least that it takes */
};

extern const struct column_kind column_kinds[COLUMN_COUNT];

static inline bool column_is_key(enum column_id id)
{
	return id < COLUMN_OVERHEAD;
}

/* The usual ones of those that subject_name() alone stands for. */
static inline bool column_is_name(enum column_id id)
{
	return id == COLUMN_COMM || id == COLUMN_DSO || id == COLUMN_SYMBOL || id == COLUMN_TRACE;
}

struct column {
	enum column_id id;
	int level; /* in a hierarchy */
	int width; /* from -w, or 0 */
	bool hidden; /* a filter leaves it one value */
};

struct columns {
	struct column v[COLUMN_COUNT];
	size_t n;
};

enum graph_mode {
	GRAPH_ABSOLUTE,
	GRAPH_FLAT,
	GRAPH_FRACTAL,
	GRAPH_FOLDED,
	GRAPH_NONE
};
enum graph_key {
	GRAPH_BY_FUNCTION,
	GRAPH_BY_ADDRESS,
	GRAPH_BY_SRCLINE
};
enum graph_value {
	GRAPH_PERCENT,
	GRAPH_PERIOD,
	GRAPH_COUNT
};

struct graph_options {
	enum graph_mode mode;
	enum graph_key key;
	enum graph_value value;
	double threshold; /* percent */
	unsigned long limit; /* of branches shown under one node; 0 for all */
	bool callers_first, order_given;
};

struct view {
	/* Set by the caller. */
	const char *sort, *fields, *widths, *separator, *default_sort;
	const char *parent, *ignore_callees, *symbol_filter;
	struct graph_options graph;
	float percent_limit;
	int group_sort_index;
	unsigned int filters; /* the enum filtered bits of the filters in force */
	bool filters_exactly; /* by sample; perf goes by a row's first */
	bool children, hierarchy, branches, inlines, group, force_group, relative;
	bool show_samples, show_period, show_modes;
	bool hide_unresolved, exclude_other, skip_empty, nanoseconds, verbose, quiet;
	bool keys_only; /* the caller has amounts of its own to show */

	/* Set by view_build(). */
	struct columns shown;
	struct columns order; /* every column that is shown, and perhaps more */
	bool starts_with_symbol;
};

int view_build(struct view *view, struct error *err);
/* -g's value. */
int graph_options_parse(struct graph_options *graph, const char *text, struct error *err);
struct column *columns_find(const struct columns *columns, enum column_id id);
/* The enum tally_by bits that the view calls for. */
unsigned int view_needs(const struct view *view);

#endif
