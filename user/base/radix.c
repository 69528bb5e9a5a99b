// SPDX-License-Identifier: GPL-2.0
#include "base/radix.h"

#include "base/alloc.h"

#define RADIX_BITS 11
#define RADIX	   (1 << RADIX_BITS)

static void sort_by_digit(const struct keyed *from, struct keyed *to, size_t count, int shift)
{
	size_t next[RADIX] = {}, total = 0;

	for (size_t i = 0; i < count; i++)
		next[(from[i].key >> shift) % RADIX]++;
	for (size_t digit = 0; digit < RADIX; digit++) {
		size_t share = next[digit];

		next[digit] = total;
		total += share;
	}
	for (size_t i = 0; i < count; i++)
		to[next[(from[i].key >> shift) % RADIX]++] = from[i];
}

void sort_by_key(struct keyed *items, size_t count)
{
	struct keyed *spare = xreallocarray(NULL, count, sizeof(*spare)), *from = items,
		     *to = spare;
	u64 varying = 0;

	for (size_t i = 1; i < count; i++)
		varying |= items[i].key ^ items[0].key;
	while (varying) {
		int shift = __builtin_ctzll(varying);

		sort_by_digit(from, to, count, shift);
		swap(from, to);
		varying &= ~((RADIX - 1ULL) << shift);
	}
	if (from != items)
		memcpy(items, from, count * sizeof(*items));
	free(spare);
}
