/* SPDX-License-Identifier: GPL-2.0 */
/* The rows of several recordings side by side. */
#ifndef PERFX_VIEWS_DIFF_DIFF_H
#define PERFX_VIEWS_DIFF_DIFF_H

#include "aggregate/blocks.h"
#include "aggregate/hist.h"
#include "base/sink.h"
#include "views/diff/gate.h"

enum comparison {
	COMPARE_DELTA,
	COMPARE_DELTA_ABS,
	COMPARE_RATIO,
	COMPARE_WEIGHTED,
	COMPARE_CYCLES,
};

struct diff_options {
	enum comparison comparison;
	int order; /* the recording whose comparison sorts the rows; 0 is the baseline's share */
	s64 weights[2]; /* with COMPARE_WEIGHTED: of the baseline's period, and of the other's */
	const struct blocks *blocks; /* with COMPARE_CYCLES: of each recording */
	bool baseline_only, show_period, show_formula, show_spread;
	const char *const *paths;
	bool json;
	struct gate *gate; /* which gets the findings */
};

/* Compares the other recordings of @profile with its first. */
void print_diff(struct sink *out, struct profile *profile, const struct diff_options *options);
/* Compares the hottest branch histories of its first two. */
void print_streams(struct sink *out, const struct profile *profile);

/* json.c: the rows of @base, once the other recordings have been paired with it. */
void json_diff_table(struct text *out, const struct profile *profile, const struct hist *base,
		     const struct gate *gate);

/* The histogram of the event that is like @event, or NULL. */
struct hist *hist_like(const struct hists *hists, const struct event *event);

#endif
