/* SPDX-License-Identifier: GPL-2.0 */
/* Numbers distinct frames and distinct stacks, so that each is named and formatted once. */
#ifndef PERFX_PROFILE_STACKS_H
#define PERFX_PROFILE_STACKS_H

#include "symbols/resolver.h"

#define DEFAULT_MAX_STACK 127

struct frame {
	struct dso *dso;
	u64 addr; /* as in struct location */
	u64 ip;
	u32 level;
	u32 unwound; /* as in struct link */
};

struct stack {
	const u32 *frames; /* innermost first */
	size_t depth;
};

/* Set the first three, and zero the rest. */
struct stacks {
	struct resolver *resolver;
	u32 max_stack;
	bool keep_outer; /* see resolver_chain() */

	struct interner frames, stacks;
	struct frame_memo *memo;
	struct chain chain;
	VEC(u32) scratch;
};

/* The number of the sample's stack. Numbers count from 0 in first-seen order. */
u32 stacks_add(struct stacks *stacks, const struct machine *machine, const struct thread *thread,
	       const struct record *sample);
/* The same frames in ->scratch, for a caller that need not remember whole stacks. */
struct stack stacks_walk(struct stacks *stacks, const struct machine *machine,
			 const struct thread *thread, const struct record *sample);
/* Forgets every number; the settings stay, and it can be used again. */
void stacks_free(struct stacks *stacks);

static inline struct stack stacks_get(const struct stacks *stacks, u32 id)
{
	const struct interned *item = &stacks->stacks.items.v[id];

	return (struct stack){ item->key, item->len / sizeof(u32) };
}

static inline const struct frame *stacks_frame(const struct stacks *stacks, u32 id)
{
	return stacks->frames.items.v[id].key;
}

#endif
