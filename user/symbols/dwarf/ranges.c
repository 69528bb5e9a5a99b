// SPDX-License-Identifier: GPL-2.0
#include "symbols/dwarf/ranges.h"

#include "base/radix.h"

#define FEW_RANGES 256 /* for a radix sort */

void pc_ranges_add(struct pc_ranges *ranges, u64 start, u64 end, u64 owner)
{
	if (start && start < end)
		vec_push(ranges, ((struct pc_range){ start, end, 0, owner }));
}

void pc_ranges_extend(struct pc_ranges *ranges, u64 start, u64 end, u64 owner)
{
	const size_t last = ranges->n - 1;

	if (ranges->n && ranges->v[last].owner == owner && ranges->v[last].end == start &&
	    start < end)
		ranges->v[last].end = end;
	else
		pc_ranges_add(ranges, start, end, owner);
}

static int by_start(const void *a, const void *b)
{
	return compare(((const struct pc_range *)a)->start, ((const struct pc_range *)b)->start);
}

static void sort_many(struct pc_ranges *ranges)
{
	struct keyed *keys = xreallocarray(NULL, ranges->n, sizeof(*keys));
	struct pc_range *sorted = xreallocarray(NULL, ranges->n, sizeof(*sorted));

	for (size_t i = 0; i < ranges->n; i++)
		keys[i] = (struct keyed){ ranges->v[i].start, i };
	sort_by_key(keys, ranges->n);
	for (size_t i = 0; i < ranges->n; i++)
		sorted[i] = ranges->v[keys[i].index];
	free(keys);
	free(ranges->v);
	ranges->v = sorted;
	ranges->cap = ranges->n;
}

void pc_ranges_sort(struct pc_ranges *ranges)
{
	size_t ordered = 1;
	u64 reach = 0;

	while (ordered < ranges->n && ranges->v[ordered - 1].start <= ranges->v[ordered].start)
		ordered++;
	if (ordered < ranges->n && ranges->n > FEW_RANGES)
		sort_many(ranges);
	else if (ordered < ranges->n)
		vec_sort(ranges, by_start);
	vec_for_each(range, ranges) {
		reach = max(reach, range->end);
		range->reach = reach;
	}
}

const struct pc_range *pc_ranges_find(const struct pc_ranges *ranges, u64 address)
{
	const struct pc_range *best = NULL;
	size_t after = 0;

	for (size_t count = ranges->n; count; count /= 2)
		after += ranges->v[after + count / 2].start <= address ? count - count / 2 : 0;
	while (after-- && ranges->v[after].reach > address) {
		const struct pc_range *range = &ranges->v[after];
		int order = best ? compare(range->end - range->start, best->end - best->start) : -1;

		if (best && address - range->start >= best->end - best->start)
			break;
		if (range->end > address && (order < 0 || (!order && range->owner > best->owner)))
			best = range;
	}
	return best;
}
