/* SPDX-License-Identifier: GPL-2.0 */
/* Which columns a report shows and sorts by, worked out from perf's options. */
#ifndef PERFX_AGGREGATE_VIEW_H
#define PERFX_AGGREGATE_VIEW_H

#include "aggregate/tally.h"
#include "fields/table.h"

#define COLUMNS_MAX TALLY_KEYS_MAX

struct column {
	const struct field *field;
	const struct field_style *style; /* the view's */
	int width; /* from -w, or 0 */
	int level; /* in a hierarchy */
	u8 slot; /* of a key: its place among the view's */
	bool hidden; /* a filter leaves it one value */
};

struct columns {
	size_t n;
	struct column v[COLUMNS_MAX];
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
	bool with_branches; /* as under --branch-history, but without their counts */
};

struct view {
	/* Set by the caller. */
	const char *sort, *fields, *widths, *separator, *default_sort;
	const char *parent, *ignore_callees, *symbol_filter;
	struct field_style style;
	struct graph_options graph;
	float percent_limit;
	int group_sort_index;
	unsigned int filters; /* the enum filtered bits of the filters in force */
	bool filters_exactly; /* by sample; perf goes by a row's first */
	bool children, hierarchy, branches, inlines, group, force_group, relative;
	bool show_samples, show_period, show_modes;
	bool hide_unresolved, exclude_other, skip_empty, quiet;
	bool memory; /* they are counted by their weights, and have the keys of their data */
	bool borrows_stacks, branch_history; /* see struct tally_options */
	bool waits; /* the samples stand for time off the CPU */
	bool exact_keys; /* none is added that the options do not ask for */
	bool keys_only; /* the caller has amounts of its own to show */

	/* Set by view_build(). */
	struct columns shown;
	struct columns order; /* every column that is shown, and perhaps more */
	struct columns keys; /* those of ->order that tell rows apart */
	unsigned int needs; /* enum field_needs */
	bool starts_with_symbol;
};

/*
 * @view must not move afterwards, and @table must outlast it. The table gains the fields of @events,
 * which may be NULL, that the options name.
 */
int view_build(struct view *view, struct field_table *table, const struct events *events,
	       struct error *err);
/* "5" or "5%", for rows and for the branches of their graphs. */
int view_set_percent_limit(struct view *view, const char *text, struct error *err);
/* -g's value. */
int graph_options_parse(struct graph_options *graph, const char *text, struct error *err);
struct column *columns_find(const struct columns *columns, const struct field *field);
/* The keys of one level of @event's hierarchy, counted from 0; false if there is no such level. */
bool view_level(const struct view *view, const struct event *event, u32 depth,
		struct columns *columns);
/* Has the tally count what the view shows. */
void view_choose_keys(const struct view *view, struct tally_options *options);

#endif
