// SPDX-License-Identifier: GPL-2.0
#include "profile/stacks.h"

#define MEMO_SIZE (1 << 16)
#define MEMO_WAYS 4

/* The frame that an address last stood for; a collision only costs a look-up. */
struct frame_memo {
	u64 ip;
	u32 context; /* see context_of() */
	u32 frame;
};

/* All else that a link's frame depends on. It is 0, and so not remembered, if it does not fit. */
static inline u32 context_of(const struct machine *machine, const struct thread *thread,
			     const struct link *link)
{
	const struct space *space = machine_space(machine, thread, link->cpumode);
	u64 context = (space->version + 1) << 4 | link->cpumode << 1 | link->unwound;

	return context <= UINT32_MAX ? context : 0;
}

static u32 frame_of(struct stacks *stacks, const struct thread *thread, const struct link *link)
{
	struct location location;
	struct frame frame;

	resolver_locate(stacks->resolver, thread, link->cpumode, link->ip, &location);
	frame = (struct frame){ location.dso, location.addr, link->ip, (u8)location.level,
				link->unwound };
	return intern(&stacks->frames, &frame, sizeof(frame));
}

struct stack stacks_walk(struct stacks *stacks, const struct machine *machine,
			 const struct thread *thread, const struct record *sample)
{
	const struct chain *chain = &stacks->chain;

	if (!stacks->memo)
		stacks->memo = xcalloc(MEMO_SIZE + MEMO_WAYS, sizeof(*stacks->memo));
	resolver_chain(stacks->resolver, thread, sample, stacks->max_stack, stacks->keep_outer,
		       &stacks->chain);
	vec_reserve(&stacks->scratch, chain->n);
	for (size_t i = 0; i < chain->n; i++) {
		stacks->scratch.v[i] = hash_mix(0, chain->v[i].ip) % MEMO_SIZE;
		__builtin_prefetch(&stacks->memo[stacks->scratch.v[i]]);
	}
	for (size_t i = 0; i < chain->n; i++) {
		const struct link *link = &chain->v[i];
		struct frame_memo *memo = &stacks->memo[stacks->scratch.v[i]];
		u32 context = context_of(machine, thread, link);

		for (int way = 1; way < MEMO_WAYS && memo->ip != link->ip && memo->context; way++)
			memo++;
		if (unlikely(memo->ip != link->ip || memo->context != context || !context))
			*memo = (struct frame_memo){ link->ip, context,
						     frame_of(stacks, thread, link) };
		stacks->scratch.v[i] = memo->frame;
	}
	return (struct stack){ stacks->scratch.v, chain->n };
}

u32 stacks_add(struct stacks *stacks, const struct machine *machine, const struct thread *thread,
	       const struct record *sample)
{
	struct stack stack = stacks_walk(stacks, machine, thread, sample);

	return intern(&stacks->stacks, stack.frames, stack.depth * sizeof(*stack.frames));
}

void stacks_free(struct stacks *stacks)
{
	interner_free(&stacks->frames);
	interner_free(&stacks->stacks);
	free(stacks->memo);
	stacks->memo = NULL;
	vec_free(&stacks->chain);
	vec_free(&stacks->scratch);
}
