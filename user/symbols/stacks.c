// SPDX-License-Identifier: GPL-2.0
#include "symbols/stacks.h"

#include "base/lock.h"

#define MEMO_SIZE (1 << 16)
#define MEMO_WAYS 4

/* The location that an address last stood for; a collision only costs a look-up. */
struct location_memo {
	u64 ip;
	u32 context; /* see context_of() */
	u32 id;
};

/* All else that a call's location depends on. It is 0, and so not remembered, if it does not fit. */
static inline u32 context_of(const struct sample *sample, const struct location *call)
{
	u64 version = sample_space(sample, call->cpumode)->version;
	u64 context = (version + 1) << 3 | call->cpumode;

	return context <= UINT32_MAX ? context : 0;
}

static u32 number_call(struct stacks *stacks, const struct sample *sample,
		       const struct location *call)
{
	struct location location = locate_call(sample, call);

	symbols_prefetch(stacks->symbols, location.dso);
	return stacks_number_location(stacks, &location);
}

struct stack stacks_walk(struct stack_walker *walker, const struct sample *sample)
{
	struct stacks *stacks = walker->stacks;
	const struct location *calls;
	struct location_memo *memos;
	u32 *ids, context = 0;
	size_t depth;

	if (unlikely(!walker->memo || walker->revisions != sample->revisions ||
		     walker->era != stacks->era)) {
		free(walker->memo);
		walker->memo = xcalloc(MEMO_SIZE + MEMO_WAYS, sizeof(*walker->memo));
		walker->revisions = sample->revisions;
		walker->era = stacks->era;
	}
	callchain_of(stacks->symbols, sample, stacks->max_stack, stacks->keep_outer,
		     &walker->chain);
	/* In locals, since each store would make the compiler load them again. */
	calls = walker->chain.v;
	depth = walker->chain.n;
	memos = walker->memo;
	vec_reserve(&walker->scratch, depth);
	ids = walker->scratch.v;
	for (size_t i = 0; i < depth; i++) {
		ids[i] = hash_mix(0, calls[i].ip) % MEMO_SIZE;
		__builtin_prefetch(&memos[ids[i]]);
	}
	for (size_t i = 0; i < depth; i++) {
		const struct location *call = &calls[i];
		struct location_memo *memo = &memos[ids[i]];

		if (call->unwound) {
			ids[i] = stacks_number_location(stacks, call);
			continue;
		}
		if (!i || !is_same_mode(call, call - 1))
			context = context_of(sample, call);
		for (int way = 1; way < MEMO_WAYS && memo->ip != call->ip && memo->context; way++)
			memo++;
		if (unlikely(memo->ip != call->ip || memo->context != context || !context))
			*memo = (struct location_memo){ call->ip, context,
							number_call(stacks, sample, call) };
		ids[i] = memo->id;
	}
	return (struct stack){ ids, depth };
}

const struct location *stacks_location_meanwhile(struct stacks *stacks, u32 id)
{
	const struct location *location;

	lock_briefly(&stacks->locations.memo.lock);
	location = stacks_location(stacks, id);
	pthread_mutex_unlock(&stacks->locations.memo.lock);
	return location;
}

void stack_walker_free(struct stack_walker *walker)
{
	free(walker->memo);
	vec_free(&walker->chain);
	vec_free(&walker->scratch);
}

void stacks_free(struct stacks *stacks)
{
	shared_interner_free(&stacks->locations);
	for (size_t i = 0; i < STACK_SHARDS; i++)
		interner_free(&stacks->shards[i]);
}
