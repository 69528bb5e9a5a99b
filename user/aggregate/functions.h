/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Gives the offsets of one function one offset to be counted under, so that a tally has about as
 * many rows as the report. One thread uses it at a time.
 */
#ifndef PERFX_AGGREGATE_FUNCTIONS_H
#define PERFX_AGGREGATE_FUNCTIONS_H

#include "symbols/symbols.h"

#define FUNCTION_GRANULE_SHIFT 8
#define FUNCTION_SETS	       (1 << 14)
#define FUNCTION_WAYS	       4

/* Offsets that are all in one function, or all in none. */
struct code_range {
	u64 first;
	u32 length; /* less one */
	u32 owner; /* twice the dso's index, plus 1 for a function */
};

/* Ranges that were lately met in some granules of code; the newest first. */
struct function_set {
	struct code_range ways[FUNCTION_WAYS];
};

/* For each way of a set. */
struct function_names {
	struct function_name {
		const struct symbol *symbol;
		const char *name;
	} ways[FUNCTION_WAYS];
};

struct function_cache {
	struct symbols *symbols;
	struct function_set *sets;
	struct function_names *names; /* for each set, or NULL */
	void *memory;
};

/* One @with_names waits for a binary's symbols. */
void function_cache_init(struct function_cache *cache, struct symbols *symbols, bool with_names);
void function_cache_free(struct function_cache *cache);
const struct code_range *function_learn(struct function_cache *cache, struct function_set *set,
					const struct dso *dso, u64 offset);

/* A step of its own, so that the set can be prefetched. */
static inline struct function_set *function_set_of(const struct function_cache *cache,
						   const struct dso *dso, u64 offset)
{
	return &cache->sets[((offset >> FUNCTION_GRANULE_SHIFT) + hash_mix(0, (uintptr_t)dso)) %
			    FUNCTION_SETS];
}

static __always_inline const struct code_range *function_range(struct function_cache *cache,
							       struct function_set *set,
							       const struct dso *dso, u64 offset)
{
	const struct code_range *range;
	unsigned int hits = 0;

	/* Which way it is cannot be predicted, so make no branch of it. */
	for (int i = 0; i < FUNCTION_WAYS; i++) {
		range = &set->ways[i];
		hits |= ((range->owner / 2 == dso->index) &
			 (offset - range->first <= range->length))
			<< i;
	}
	return likely(hits) ? &set->ways[__builtin_ctz(hits)] :
			      function_learn(cache, set, dso, offset);
}

/* An offset that has the same symbol as @offset: that itself, if no other is known. */
static inline u64 function_offset(struct function_cache *cache, struct function_set *set,
				  const struct dso *dso, u64 offset)
{
	const struct code_range *range = function_range(cache, set, dso, offset);

	return offset - ((offset - range->first) & -(u64)(range->owner % 2));
}

static inline const struct function_names *function_names_of(const struct function_cache *cache,
							     const struct function_set *set)
{
	return &cache->names[set - cache->sets];
}

/* What describe() gives for the offset. The cache must have names. */
static inline struct function_name function_name(struct function_cache *cache,
						 struct function_set *set, const struct dso *dso,
						 u64 offset)
{
	const struct code_range *range = function_range(cache, set, dso, offset);

	return function_names_of(cache, set)->ways[range - set->ways];
}

#endif
