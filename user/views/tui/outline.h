/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A histogram's rows, with the parts of their call trees that the user has opened. Lines go by
 * what they show, so what is open stays so when the sheet is built again.
 */
#ifndef PERFX_VIEWS_TUI_OUTLINE_H
#define PERFX_VIEWS_TUI_OUTLINE_H

#include "aggregate/calltree.h"
#include "views/tui/sheet.h"

struct outline_line {
	const struct entry *entry;
	const struct call_node *node; /* NULL for the row itself */
	u64 id;
	u64 whole; /* what a branch's share is of */
	u32 step; /* which frame of the node */
	u32 depth;
	char mark; /* '+' if it can be opened, '-' if it is open, or a blank */
};

enum opening {
	AS_ABOVE,
	CLOSED,
	OPENED,
	OPENED_WHOLLY,
};

/* A zeroed one is empty. */
struct outline {
	VEC(struct outline_line) lines;
	struct table openings; /* by id */
	bool is_all_open;

	struct calltree tree;
	struct table trees; /* by entry */
	struct arena arena;
};

void outline_list(struct outline *outline, const struct sheet *sheet, const struct hist *hist);
/* Call it when the sheet is cleared. */
void outline_forget(struct outline *outline);
void outline_free(struct outline *outline);

/* Each needs another outline_list(). */
void outline_set(struct outline *outline, u64 id, enum opening opening);
void outline_set_all(struct outline *outline, bool open);

/* Equal for the same frame in any sheet of one tally. */
u64 graph_frame_id(const struct graph_frame *frame);

#endif
