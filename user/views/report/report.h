/* SPDX-License-Identifier: GPL-2.0 */
/* The histogram report, after profile_arrange(). */
#ifndef PERFX_VIEWS_REPORT_REPORT_H
#define PERFX_VIEWS_REPORT_REPORT_H

#include "aggregate/blocks.h"
#include "aggregate/hist.h"
#include "base/sink.h"
#include "views/report/readings.h"

/* Each may be NULL. */
struct report_extras {
	const struct blocks *blocks; /* in place of the rows */
	const struct readings *readings;
	bool raw_readings;
};

void print_report(struct sink *out, const struct profile *profile, const struct hists *hists,
		  const struct tally *tally, const struct report_extras *extras);
void print_blocks(struct sink *out, const struct view *view, const struct blocks *blocks,
		  const struct event *event);
void print_report_json(struct sink *out, const struct profile *profile, const struct hists *hists,
		       const struct stream *stream);
/* Whether a histogram gets a table: it leads its group, and is not skipped as empty. */
bool report_shows_hist(const struct view *view, const struct hist *hist);

#endif
