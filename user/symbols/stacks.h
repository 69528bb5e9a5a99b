/* SPDX-License-Identifier: GPL-2.0 */
/* Numbers distinct locations and distinct stacks, so that each is described once. */
#ifndef PERFX_SYMBOLS_STACKS_H
#define PERFX_SYMBOLS_STACKS_H

#include "base/memo.h"
#include "symbols/unwind/callchain.h"

#define DEFAULT_MAX_STACK 127
#define STACK_SHARDS	  32

/* The numbers of its locations, innermost first. */
struct stack {
	const u32 *locations;
	size_t depth;
};

/* Set the first three, and zero the rest. No output may depend on the numbers. */
struct stacks {
	struct symbols *symbols;
	u32 max_stack;
	bool keep_outer; /* see callchain_of() */

	u32 era; /* changes when they are numbered anew */
	struct shared_interner locations;
	struct interner shards[STACK_SHARDS]; /* one thread may add to each */
};

/* Each thread that walks has one. Zero it and set ->stacks. */
struct stack_walker {
	struct stacks *stacks;
	struct location_memo *memo;
	u32 revisions, era; /* for which that holds */
	struct callchain chain;
	VEC(u32) scratch;
};

/* The sample's stack, which lasts until the next call; ->chain says why it ends. */
struct stack stacks_walk(struct stack_walker *walker, const struct sample *sample);
void stack_walker_free(struct stack_walker *walker);
void stacks_free(struct stacks *stacks);

static inline u32 stacks_number_location(struct stacks *stacks, const struct location *location)
{
	return intern_shared(&stacks->locations, location, sizeof(*location))->id;
}

/* Not while any thread walks. */
static inline const struct location *stacks_location(const struct stacks *stacks, u32 id)
{
	return stacks->locations.items.v[id].key;
}

/* The same at any time. */
const struct location *stacks_location_meanwhile(struct stacks *stacks, u32 id);

static inline u64 stack_hash(struct stack stack)
{
	return hash_bytes(stack.locations, stack.depth * sizeof(u32));
}

/* By the bits of a hash that an index does not use. */
static inline u32 stack_shard(u64 hash)
{
	return (hash >> 32) % STACK_SHARDS;
}

static inline u32 stack_id(u32 shard, u32 id_in_shard)
{
	return id_in_shard * STACK_SHARDS + shard;
}

static inline const struct interned *stacks_item(const struct stacks *stacks, u32 id)
{
	return &stacks->shards[id % STACK_SHARDS].items.v[id / STACK_SHARDS];
}

static inline struct stack stacks_get(const struct stacks *stacks, u32 id)
{
	const struct interned *item = stacks_item(stacks, id);

	return (struct stack){ item->key, item->len / sizeof(u32) };
}

#endif
