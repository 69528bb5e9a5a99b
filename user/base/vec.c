// SPDX-License-Identifier: GPL-2.0
#include "base/vec.h"

void *vec_grow(void *items, size_t *cap, size_t need, size_t item_size)
{
	*cap = max(need, *cap + *cap / 2 + 4);
	return xreallocarray(items, *cap, item_size);
}

struct stable_order {
	int (*order)(const void *a, const void *b, void *context);
	void *context;
};

static int order_then_place(const void *a, const void *b, void *context)
{
	const char *left = *(const char *const *)a, *right = *(const char *const *)b;
	const struct stable_order *by = context;

	return by->order(left, right, by->context) ?: compare(left, right);
}

void sort_stable(void *items, size_t count, size_t size,
		 int (*order)(const void *a, const void *b, void *context), void *context)
{
	struct stable_order by = { order, context };
	const char **places;
	char *copy;

	if (count < 2)
		return;
	copy = xmemdup(items, count * size);
	places = xcalloc(count, sizeof(*places));
	for (size_t i = 0; i < count; i++)
		places[i] = copy + i * size;
	qsort_r(places, count, sizeof(*places), order_then_place, &by);
	for (size_t i = 0; i < count; i++)
		memcpy((char *)items + i * size, places[i], size);
	free(places);
	free(copy);
}
