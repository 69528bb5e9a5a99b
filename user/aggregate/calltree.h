/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The call tree of one row. It is grown from the row's walks when it is to be printed, and only as
 * far as the threshold lets it show, so the many thin branches of a large profile cost nothing.
 */
#ifndef PERFX_AGGREGATE_CALLTREE_H
#define PERFX_AGGREGATE_CALLTREE_H

#include "aggregate/branch-counts.h"
#include "aggregate/hist.h"

struct call_node {
	const u32 *frames; /* a stretch without a fork */
	u32 length;
	const struct branch_counts *counts; /* for each of those, in a branch history; or NULL */
	struct totals own, all; /* of the walks that end here, and of all that pass */
	struct call_node *parent;
	struct call_node *children; /* above the threshold; for a tree, heaviest first */
	size_t child_count;
};

/* Zero it and set ->profile. */
struct calltree {
	const struct profile *profile;
	struct arena arena;
	u32 *fork_of_node; /* counted from 1; all zeros between uses */
	u32 *node_of_frame;
	VEC(struct walker) walkers, spare;
	u64 least;
};

/*
 * The root has no frames. Branches lighter than @least are left out, unless the graph is a fractal.
 */
const struct call_node *calltree_grow(struct calltree *tree, const struct entry *entry, u64 least);
void calltree_free(struct calltree *tree);

#endif
