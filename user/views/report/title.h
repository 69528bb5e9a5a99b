/* SPDX-License-Identifier: GPL-2.0 */
/* The words that say what a table or an annotation is of. */
#ifndef PERFX_VIEWS_REPORT_TITLE_H
#define PERFX_VIEWS_REPORT_TITLE_H

#include "aggregate/hist.h"

struct title {
	struct event *leader;
	VEC(struct event *) shown; /* the caller frees it */
	bool is_grouped; /* though it may show only one of them */
	bool is_plural;
	struct totals sum;
};

struct title title_of_hist(const struct view *view, const struct hist *hist);
/* "anon group { cycles, faults }" */
void text_event_names(struct text *text, const struct title *title);
/* "Samples: 4K of event 'cycles'" */
void text_sample_count(struct text *text, const struct title *title);
/* The same, and on with ", 4000 Hz, Event count (approx.): 912000". */
void text_title(struct text *text, const struct title *title);

#endif
