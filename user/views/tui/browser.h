/* SPDX-License-Identifier: GPL-2.0 */
/* The browser of report, annotate and top: a table, a flame graph, and the code of a function. */
#ifndef PERFX_VIEWS_TUI_BROWSER_H
#define PERFX_VIEWS_TUI_BROWSER_H

#include "aggregate/feed.h"
#include "aggregate/view.h"
#include "views/annotate/rows.h"
#include "views/tui/screen.h"

struct browser_options {
	const struct view *view; /* built */
	struct field_table *fields;
	u32 max_stack;
	const char *event; /* the only one to show, or NULL */
	struct feed_options feed; /* without its functions */
	bool hides_kernel, hides_user;
	struct hook leave; /* must end the process */

	struct annotator *annotator;
	struct annotate_style style;
	bool starts_in_code;
	const char *symbol; /* that it starts in; NULL for the hottest */
};

/*
 * Reads the stream, and returns when the user leaves after its end, or if it has nothing to show.
 * If the user leaves sooner, it calls ->leave. Gives the number of samples in @samples.
 */
int browse(struct screen *screen, struct stream *stream, const struct browser_options *options,
	   u64 *samples, struct error *err);

#endif
