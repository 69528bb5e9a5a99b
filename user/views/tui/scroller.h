/* SPDX-License-Identifier: GPL-2.0 */
/* A cursor in a list that is longer than its window. */
#ifndef PERFX_VIEWS_TUI_SCROLLER_H
#define PERFX_VIEWS_TUI_SCROLLER_H

#include "base/types.h"

struct scroller {
	size_t cursor, top;
	size_t count, height; /* as of the last scroller_fit() */
};

/* Before drawing: brings the cursor into the list, and into the window. */
void scroller_fit(struct scroller *scroller, size_t count, int height);
/* Returns false for a key that moves nothing. */
bool scroller_take_key(struct scroller *scroller, int key);
/* If that row is out of sight, it comes to the middle of the window. */
void scroller_jump(struct scroller *scroller, size_t row);

/* The first row below the window. */
static inline size_t scroller_end(const struct scroller *scroller)
{
	return min(scroller->count, scroller->top + scroller->height);
}

#endif
