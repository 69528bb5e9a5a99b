// SPDX-License-Identifier: GPL-2.0
#include "aggregate/functions.h"

#define REACH (UINT32_MAX / 2)

void anchors_init(struct anchors *anchors, const struct resolver *resolver)
{
	anchors->resolver = resolver;
	anchors->memory = xcalloc(ANCHOR_SETS + 1, sizeof(*anchors->sets));
	/* Each set in one cache line. */
	anchors->sets = anchors->memory + -(uintptr_t)anchors->memory % sizeof(*anchors->sets);
}

void anchors_free(struct anchors *anchors)
{
	free(anchors->memory);
}

const struct anchor *anchor_learn(struct anchors *anchors, struct anchor_set *set,
				  const struct dso *dso, u64 addr)
{
	struct span span = { addr - min_t(u64, addr, REACH),
			     addr + min_t(u64, UINT64_MAX - addr, REACH) };
	bool is_function = resolver_function_span(anchors->resolver, dso, addr, &span);

	memmove(set->ways + 1, set->ways, sizeof(set->ways) - sizeof(*set->ways));
	set->ways[0] =
		(struct anchor){ span.first, span.last - span.first, 2 * dso->index + is_function };
	return set->ways;
}
