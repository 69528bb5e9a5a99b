/* SPDX-License-Identifier: GPL-2.0 */
/* The kinds of branch that perf counts, and the sums for one frame of a branch history. */
#ifndef PERFX_AGGREGATE_BRANCH_COUNTS_H
#define PERFX_AGGREGATE_BRANCH_COUNTS_H

#include "base/text.h"
#include "symbols/history.h"

enum branch_kind {
	COND_FORWARD,
	COND_BACKWARD,
	CROSS_4K,
	CROSS_2M,
	BY_TYPE,
	BY_NEW_TYPE = BY_TYPE + 16,
	BRANCH_KINDS = BY_NEW_TYPE + 16
};

/* A bit for each kind that a branch is of. */
u64 branch_kinds(u64 from, u64 to, u8 type, u8 new_type);
const char *branch_statistic_name(enum branch_kind kind);

struct branch_counts {
	u64 branches;
	bool is_target; /* and not the source */
	u64 kinds, predicted, aborted;
	u64 cycles, loops, loop_cycles;
};

/* @mark, which may be NULL, was at @ip in @samples samples. */
void branch_counts_add(struct branch_counts *counts, const struct branch_mark *mark, u64 ip,
		       u64 samples);
/* " (cycles:3)" or the like; perhaps nothing. */
void text_branch_counts(struct text *out, const struct branch_counts *counts);

#endif
