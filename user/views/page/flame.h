/* SPDX-License-Identifier: GPL-2.0 */
/* Flame graphs, as a page and as a picture. Neither refers to anything outside itself. */
#ifndef PERFX_VIEWS_PAGE_FLAME_H
#define PERFX_VIEWS_PAGE_FLAME_H

#include "base/sink.h"
#include "aggregate/fold.h"

struct flame {
	const struct fold *fold; /* finished */
	const char *title;
	const char *unit; /* what a weight counts; NULL for nanoseconds */
	bool compares; /* colours show the change from FOLD_OLD to FOLD_NEW */
	bool inverted; /* the innermost functions come first, at the top */
};

/* The page turns the stacks round by itself; for a picture, the fold must hold them inverted. */
void flame_html(struct sink *sink, const struct flame *flame);
void flame_svg(struct sink *sink, const struct flame *flame);

/* 0xRRGGBB: a shade of the kind's colour that depends on the name alone. */
u32 flame_colour(const struct fold_frame *frame);
/* The colour that lies @share (0 to 1) of the way between two others. */
u32 flame_blend(u32 from, u32 to, double share);
const char *flame_kind_name(enum fold_kind kind);

#endif
