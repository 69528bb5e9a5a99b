/* SPDX-License-Identifier: GPL-2.0 */
/* The rows of a tally as one view has them, within what the user has zoomed into. */
#ifndef PERFX_VIEWS_TUI_SHEET_H
#define PERFX_VIEWS_TUI_SHEET_H

#include "aggregate/hist.h"

/* Only the rows or samples that have one value of a key. */
struct zoom {
	const struct field *field;
	union value value;
	char *label;
};

struct focus {
	VEC(struct zoom) zooms; /* the latest last; one for each enum filtered bit at most */
	char *text; /* that a row's function must contain; or NULL */
	bool hides_kernel, hides_user;
};

/* Zero it, and set the first two; ->view need not be built. It must not move. */
struct sheet {
	struct view view;
	const struct focus *focus;
	bool zooms_by_sample; /* also for the keys that its rows have */
	bool is_built;
	struct profile profile;
	struct hists hists;
};

/* Has the tally count, besides the keys of @options, those that any sheet may want. */
void sheet_add_keys(struct tally_options *options);
/* Whether @tally has what a built @view needs. */
int sheet_check(const struct view *view, const struct tally *tally, struct error *err);

/* The view must be built by now. If this fails, the sheet has no rows. */
int sheet_build(struct sheet *sheet, const struct tally *tally, struct error *err);
void sheet_clear(struct sheet *sheet);
/*
 * A zoom into a key that the rows have only hides some of them, as in perf, and so is quick. Any
 * other leaves samples out, and the sheet must be built again.
 */
bool sheet_zooms_by_row(const struct sheet *sheet, const struct field *field);
/* Whether the row passes those zooms, the focus's text, and the options' filters. */
bool sheet_passes(const struct sheet *sheet, const struct entry *entry);
/* Makes the totals of relative percentages those of the rows that pass. */
void sheet_total(const struct sheet *sheet, struct hist *hist);

/* Whether a row of the tally is inside the zoom of this kind, if there is one. */
bool focus_admits(const struct focus *focus, enum filtered kind, const struct tally *tally,
		  const struct tally_row *row);
/* Leaves the zoom of this kind, or with 0 the latest. Returns its key, or NULL if there is none. */
const struct field *focus_leave(struct focus *focus, enum filtered kind);
void focus_free(struct focus *focus);

#endif
