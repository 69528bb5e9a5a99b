/* SPDX-License-Identifier: GPL-2.0 */
/* The rows of one histogram, flat or nested, with their headings. */
#ifndef PERFX_VIEWS_REPORT_TABLE_H
#define PERFX_VIEWS_REPORT_TABLE_H

#include "views/report/cell.h"
#include "aggregate/calltree.h"

/* A column whose text comes from the caller, shown before the view's. Any thread may call ->put. */
struct extra_column {
	const char *title;
	int width;
	void (*put)(struct sink *out, const struct extra_column *column, const struct entry *entry);
	const void *context;
	u32 member;
};

struct extra_columns {
	struct extra_column *v;
	size_t n, cap;
};

/* Hides the columns in which a filter leaves one value; with @out, says which value. */
void table_hide_columns(struct view *view, const struct filter_options *filters, struct sink *out);
/* @extra may be NULL. */
void print_table(struct sink *out, const struct profile *profile, const struct hist *hist,
		 const struct extra_columns *extra);
/* Whether a member of a group gets columns. */
bool table_shows_member(const struct view *view, const struct hist *member);

#endif
