/* SPDX-License-Identifier: GPL-2.0 */
/* Numbers distinct locations and distinct stacks, so that each is described once. */
#ifndef PERFX_SYMBOLS_STACKS_H
#define PERFX_SYMBOLS_STACKS_H

#include "symbols/unwind/callchain.h"

#define DEFAULT_MAX_STACK 127

/* The numbers of its locations, innermost first. */
struct stack {
	const u32 *locations;
	size_t depth;
};

/* Set the first three, and zero the rest. Numbers count from 0 in first-seen order. */
struct stacks {
	struct symbols *symbols;
	u32 max_stack;
	bool keep_outer; /* see callchain_of() */

	/* One thread may walk while another numbers whole stacks, which needs only this. */
	struct interner stacks;

	struct interner locations;
	struct location_memo *memo;
	u32 revisions; /* for which that holds */
	struct callchain chain;
	VEC(u32) scratch;
};

/* The sample's stack, which lasts until the next call; ->chain says why it ends. */
struct stack stacks_walk(struct stacks *stacks, const struct sample *sample);
void stacks_free(struct stacks *stacks);

static inline u32 stacks_number_location(struct stacks *stacks, const struct location *location)
{
	return intern(&stacks->locations, location, sizeof(*location));
}

static inline const struct location *stacks_location(const struct stacks *stacks, u32 id)
{
	return stacks->locations.items.v[id].key;
}

static inline u32 stacks_number(struct stacks *stacks, struct stack stack)
{
	return intern(&stacks->stacks, stack.locations, stack.depth * sizeof(u32));
}

static inline struct stack stacks_get(const struct stacks *stacks, u32 id)
{
	const struct interned *item = &stacks->stacks.items.v[id];

	return (struct stack){ item->key, item->len / sizeof(u32) };
}

#endif
