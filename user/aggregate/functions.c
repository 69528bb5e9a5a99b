// SPDX-License-Identifier: GPL-2.0
#include "aggregate/functions.h"

#define REACH (UINT32_MAX / 2)

_Static_assert(sizeof(struct function_names) <= sizeof(struct function_set), "they share a block");

void function_cache_init(struct function_cache *cache, struct symbols *symbols, bool with_names)
{
	cache->symbols = symbols;
	cache->memory = xcalloc((1 + with_names) * FUNCTION_SETS + 1, sizeof(*cache->sets));
	/* Each set in one cache line. */
	cache->sets = cache->memory + -(uintptr_t)cache->memory % sizeof(*cache->sets);
	cache->names = with_names ? (void *)(cache->sets + FUNCTION_SETS) : NULL;
}

void function_cache_free(struct function_cache *cache)
{
	free(cache->memory);
}

static void learn_name(struct function_cache *cache, struct function_names *names,
		       const struct dso *dso, u64 offset)
{
	const struct frame frame =
		describe(cache->symbols, &(struct location){ .dso = dso, .offset = offset }, 0);

	memmove(names->ways + 1, names->ways, sizeof(names->ways) - sizeof(*names->ways));
	names->ways[0] = (struct function_name){ frame.symbol, frame.name };
}

const struct code_range *function_learn(struct function_cache *cache, struct function_set *set,
					const struct dso *dso, u64 offset)
{
	struct span span = { offset - min_t(u64, offset, REACH),
			     offset + min_t(u64, UINT64_MAX - offset, REACH) };
	bool is_function = false;

	/* Counting goes on while another thread loads the symbols; it only makes more rows. */
	if (cache->names || symbols_at_hand(cache->symbols, dso))
		is_function = symbol_span(
			cache->symbols, &(struct location){ .dso = dso, .offset = offset }, &span);
	else
		span = (struct span){ offset, offset };
	if (cache->names)
		learn_name(cache, &cache->names[set - cache->sets], dso, offset);
	memmove(set->ways + 1, set->ways, sizeof(set->ways) - sizeof(*set->ways));
	set->ways[0] = (struct code_range){ span.first, span.last - span.first,
					    2 * dso->index + is_function };
	return set->ways;
}
