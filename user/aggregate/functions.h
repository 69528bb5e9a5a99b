/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Gives the addresses of one function one address to be counted under, so that a tally has about as
 * many rows as the report. Any one thread may use it.
 */
#ifndef PERFX_AGGREGATE_FUNCTIONS_H
#define PERFX_AGGREGATE_FUNCTIONS_H

#include "symbols/resolver.h"

#define ANCHOR_GRANULE_SHIFT 8
#define ANCHOR_SETS	     (1 << 14)
#define ANCHOR_WAYS	     4

/* What is known of a range of addresses. */
struct anchor {
	u64 first;
	u32 length; /* less one */
	u32 owner; /* twice the dso's index, plus 1 if the range is one function */
};

/* Ranges that were lately met in some granules of code; the newest first. */
struct anchor_set {
	struct anchor ways[ANCHOR_WAYS];
};

struct anchors {
	const struct resolver *resolver;
	struct anchor_set *sets;
	void *memory;
};

void anchors_init(struct anchors *anchors, const struct resolver *resolver);
void anchors_free(struct anchors *anchors);
const struct anchor *anchor_learn(struct anchors *anchors, struct anchor_set *set,
				  const struct dso *dso, u64 addr);

/* A step of its own, so that the set can be prefetched. */
static inline struct anchor_set *anchor_set_of(const struct anchors *anchors, const struct dso *dso,
					       u64 addr)
{
	return &anchors->sets[((addr >> ANCHOR_GRANULE_SHIFT) + hash_mix(0, (uintptr_t)dso)) %
			      ANCHOR_SETS];
}

/* An address that has the same symbol as @addr: @addr itself, if no other is known. */
static inline u64 anchor_of(struct anchors *anchors, struct anchor_set *set, const struct dso *dso,
			    u64 addr)
{
	const struct anchor *anchor;
	unsigned int hits = 0;

	/* Which way it is cannot be predicted, so make no branch of it. */
	for (int i = 0; i < ANCHOR_WAYS; i++) {
		anchor = &set->ways[i];
		hits |= ((anchor->owner / 2 == dso->index) &
			 (addr - anchor->first <= anchor->length))
			<< i;
	}
	anchor = likely(hits) ? &set->ways[__builtin_ctz(hits)] :
				anchor_learn(anchors, set, dso, addr);
	return addr - ((addr - anchor->first) & -(u64)(anchor->owner % 2));
}

#endif
