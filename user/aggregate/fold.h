/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Stacks of names, merged and sorted. In that order, the stacks that share a beginning are
 * neighbours, which is all the tree that a flame graph needs. A zeroed fold is empty.
 */
#ifndef PERFX_AGGREGATE_FOLD_H
#define PERFX_AGGREGATE_FOLD_H

#include "base/hash.h"
#include "base/text.h"

/* Stands in for an empty name. */
#define FOLD_UNNAMED "[unnamed]"

enum fold_kind {
	FOLD_TASK,
	FOLD_USER,
	FOLD_KERNEL,
	FOLD_INLINED,
	FOLD_KINDS,
};

/* A comparison holds two recordings. */
enum fold_side {
	FOLD_NEW,
	FOLD_OLD,
	FOLD_SIDES,
};

struct fold_frame {
	const char *name, *binary;
	enum fold_kind kind;
};

struct fold_stack {
	u32 *frames; /* the outermost first */
	u32 depth;
	u32 id; /* what fold_add() returned */
	u64 weight[FOLD_SIDES];
};

struct fold {
	VEC(struct fold_frame) frames;
	VEC(struct fold_stack) stacks;
	u64 total[FOLD_SIDES];
	struct interner frame_keys, stack_keys;
	struct text key;
};

/* Copies the names, and returns an index into ->frames that holds until fold_finish(). */
u32 fold_frame(struct fold *fold, enum fold_kind kind, const char *name, const char *binary);
/* @weight must not be 0. Equal stacks get equal ids, which count from 0. */
u32 fold_add(struct fold *fold, const u32 *frames, u32 depth, enum fold_side side, u64 weight);
/* Sorts frames and stacks by name. Nothing may be added afterwards. */
void fold_finish(struct fold *fold);
void fold_free(struct fold *fold);

/* How many outer frames two stacks have in common. */
u32 fold_shared_depth(const struct fold_stack *a, const struct fold_stack *b);

#endif
