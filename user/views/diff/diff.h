/* SPDX-License-Identifier: GPL-2.0 */
/* The rows of several recordings side by side. */
#ifndef PERFX_VIEWS_DIFF_DIFF_H
#define PERFX_VIEWS_DIFF_DIFF_H

#include "aggregate/hist.h"
#include "base/sink.h"

enum comparison {
	COMPARE_DELTA,
	COMPARE_DELTA_ABS,
	COMPARE_RATIO
};

struct diff_options {
	enum comparison comparison;
	int order; /* the recording whose comparison sorts the rows; 0 is the baseline's share */
	bool baseline_only, show_period;
	const char *const *paths;
};

/* Compares the other recordings of @profile with its first. */
void print_diff(struct sink *out, struct profile *profile, const struct diff_options *options);

#endif
