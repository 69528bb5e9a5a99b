/* SPDX-License-Identifier: GPL-2.0 */
/* Whether a row or a total has grown, by more than a limit and more than chance. */
#ifndef PERFX_VIEWS_DIFF_GATE_H
#define PERFX_VIEWS_DIFF_GATE_H

#include "aggregate/hist.h"

struct gate {
	double limit; /* in percent of the old total; below 0 if there is none */
	struct notices findings; /* a line for each thing that fails */
	struct notices doubts; /* and for each that could not be judged well */
	size_t judged; /* how many events were compared */
};

/* Both in percent of the old total. */
struct growth {
	double grown, noise;
};

struct growth growth_of(struct totals old, struct totals new, u64 old_total);

static inline bool gate_fails(const struct gate *gate, struct growth growth)
{
	return gate->limit >= 0 && growth.grown > gate->limit && growth.grown > growth.noise;
}

/* What a member has for the row. */
struct totals row_totals(const struct entry *row, u32 member);
/* Judges @other, which may be NULL, and has been paired with @base as @member. */
void gate_judge(struct gate *gate, const struct view *view, const struct hist *base,
		const struct hist *other, u32 member, const char *path);

#endif
