/* SPDX-License-Identifier: GPL-2.0 */
/* A live profile as text: a table at each interval, as "perf top --stdio" prints it. */
#ifndef PERFX_VIEWS_TOP_TOP_H
#define PERFX_VIEWS_TOP_TOP_H

#include "base/sink.h"
#include "views/tui/browser.h"

struct top_options {
	const struct browser_options *shown;
	const char *scope; /* "all", "target_pid: 12" */
	int rows; /* of each table; 0 for as many as the terminal has room for */
	int keyboard; /* on which q leaves; or -1 */
};

/* Returns when the stream has ended. */
int print_top(struct sink *out, struct stream *stream, const struct top_options *options,
	      struct error *err);

#endif
