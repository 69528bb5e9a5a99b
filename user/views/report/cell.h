/* SPDX-License-Identifier: GPL-2.0 */
/* The cells of a report's table. */
#ifndef PERFX_VIEWS_REPORT_CELL_H
#define PERFX_VIEWS_REPORT_CELL_H

#include "base/sink.h"
#include "aggregate/hist.h"

/* The widths of one histogram's key columns. */
struct widths {
	int of[COLUMNS_MAX]; /* by slot */
};

/* Wide enough for the titles and for every row that no filter rejects. */
struct widths cell_widths(const struct profile *profile, const struct hist *hist);
/* A key column's text, padded or cut as perf does it for @width. */
void cell_key(struct sink *out, const struct view *view, struct cell cell, int width);
/* An amount's text, after a blank. Returns its percentage of @total, if it is a share; or 0. */
double cell_amount(struct sink *out, const struct view *view, const struct column *column,
		   const struct amounts *amounts, u64 total);
const char *cell_title(const struct view *view, const struct field *field);
/* As "%*.2f". */
void cell_decimal(struct text *out, double value, int width);
/* Sets the colour that perf gives a percentage, and returns whether there is one to reset. */
bool cell_colour(struct sink *out, double percent);

#endif
