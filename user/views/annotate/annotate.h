/* SPDX-License-Identifier: GPL-2.0 */
/* Prints each sampled function with its instructions or lines. */
#ifndef PERFX_VIEWS_ANNOTATE_ANNOTATE_H
#define PERFX_VIEWS_ANNOTATE_ANNOTATE_H

#include "base/sink.h"
#include "views/annotate/rows.h"

struct annotate_options {
	struct annotate_style style;
	enum {
		FORM_FULL,
		FORM_SHORT,
		FORM_JSON,
	} form;
	const char *symbol, *event; /* NULL for all */
	float percent_limit;
	bool group, force_group, skip_empty;
	bool summarises_lines, verbose;
	/* If set, it is told what could not be shown, after the output. */
	void (*notice)(const char *line);
};

/* @tally is settled, and has NEEDS_OFFSET. Fails if it has samples, but nothing could be shown. */
int print_annotations(struct sink *out, const struct tally *tally, struct annotator *annotator,
		      const struct annotate_options *options, struct error *err);

/* By the name that is stored, or that is shown, perhaps without its parameters. NULL means any. */
bool function_is_called(const struct hot_function *function, const char *name);
/* Says that no sampled function has that name, and which have similar ones. Returns -1. */
int fail_no_function(const struct hot_code *hot, const char *name, struct error *err);

#endif
