/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Which of several symbols that cover an address perf shows: the first that it meets on its way
 * down a red-black tree. The tree's shape follows from the order in which symbols came and went, so
 * that order is noted, and the tree is grown only once an address needs it.
 */
#ifndef PERFX_SYMBOLS_PRECEDENCE_H
#define PERFX_SYMBOLS_PRECEDENCE_H

#include "base/vec.h"

enum precedence_change {
	PRECEDENCE_ADD,
	/* Of the symbols that share a start, in the order of their coming. */
	PRECEDENCE_DROP_FIRST,
	PRECEDENCE_DROP_SECOND,
};

struct precedence_note {
	u64 start;
	enum precedence_change change;
};

struct precedence_node {
	u64 start;
	u32 parent, child[2];
	bool red;
};

/* A zeroed one is empty. */
struct precedence {
	VEC(struct precedence_note) pending;
	VEC(struct precedence_node) nodes; /* the first stands for none, and is black */
	u32 root;
};

static inline void precedence_note(struct precedence *tree, enum precedence_change change,
				   u64 start)
{
	vec_push(&tree->pending, ((struct precedence_note){ start, change }));
}

/*
 * The next node on the way to @addr after @node, where 0 is before the first and after the last.
 * ->nodes tells where its symbol starts.
 */
u32 precedence_next(struct precedence *tree, u32 node, u64 addr);
void precedence_free(struct precedence *tree);

#endif
