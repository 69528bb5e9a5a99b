/* SPDX-License-Identifier: GPL-2.0 */
/* Whether a row or a total has grown, by more than a limit and more than chance. */
#ifndef PERFX_VIEWS_DIFF_GATE_H
#define PERFX_VIEWS_DIFF_GATE_H

#include "aggregate/hist.h"

/* What the gate knows of one recording. */
struct gate_side {
	u64 lost, samples;
	bool is_damaged;
	bool is_judged; /* in some event */
};

struct gate {
	double limit; /* in percent of the old total; below 0 if there is none */
	struct notices findings; /* a line for each thing that fails */
	struct notices doubts; /* and for each that could not be judged well */
	VEC(struct gate_side) sides;
};

/* Both in percent of the old total. */
struct growth {
	double grown, noise; /* infinite if that is 0 */
	bool is_beyond_noise;
};

struct growth growth_of(struct totals old, struct totals new, u64 old_total);

static inline bool gate_fails(const struct gate *gate, struct growth growth)
{
	return gate->limit >= 0 && growth.grown > gate->limit && growth.is_beyond_noise;
}

/* What is missing could hide a growth, or make one up. Up to 1% is borne. */
static inline bool gate_side_is_lossy(const struct gate_side *side)
{
	return side->lost > side->samples / 100;
}

/* Whether nothing has grown, and every recording could be judged. */
bool gate_passes(const struct gate *gate);

/* What a member has for the row. */
struct totals row_totals(const struct entry *row, u32 member);
/* Judges @other, which may be NULL, and has been paired with @base as @member. */
void gate_judge(struct gate *gate, const struct view *view, const struct hist *base,
		const struct hist *other, u32 member, const char *path);

#endif
