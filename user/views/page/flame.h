/* SPDX-License-Identifier: GPL-2.0 */
/* Flame graphs, as a page and as a picture. Neither refers to anything outside itself. */
#ifndef PERFX_VIEWS_PAGE_FLAME_H
#define PERFX_VIEWS_PAGE_FLAME_H

#include "base/notices.h"
#include "base/sink.h"
#include "aggregate/breakdown.h"

struct flame {
	const struct fold *fold; /* finished */
	const char *title;
	bool compares; /* colours show the change from FOLD_OLD to FOLD_NEW */
	bool inverted; /* the innermost functions come first, at the top */

	/* For a picture. */
	const char *unit; /* what a weight counts; NULL for nanoseconds */

	/* For a page. */
	const struct breakdown *breakdown; /* finished */
	const struct notices *notices;
	bool is_incomplete; /* records were lost or damaged, as the notices say */
	bool counts_samples;
};

/* The page turns the stacks round by itself; for a picture, the fold must hold them inverted. */
void flame_html(struct sink *sink, const struct flame *flame);
void flame_svg(struct sink *sink, const struct flame *flame);

#endif
