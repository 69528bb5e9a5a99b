/* SPDX-License-Identifier: GPL-2.0 */
/* --branch-history: a sample's last branches, each as its target and its source, before its calls. */
#ifndef PERFX_SYMBOLS_HISTORY_H
#define PERFX_SYMBOLS_HISTORY_H

#include "symbols/stacks.h"

/* What is known of one end of a branch. It has no padding, so that it can be hashed. */
struct branch_mark {
	u64 source; /* at its target; 0 at the source itself */
	u64 loop_cycles; /* of the last of the ->loops */
	u16 loops; /* repeats of the branches before it that were left out */
	u16 cycles;
	u8 type, new_type;
	bool predicted, aborted;
};

/* As stacks_walk(). The branches come first in the order that ->keep_outer implies for the graph. */
struct stack stacks_walk_history(struct stack_walker *walker, const struct sample *sample);
/* NULL for a call. */
const struct branch_mark *stacks_mark(const struct stacks *stacks, u32 id);

#endif
