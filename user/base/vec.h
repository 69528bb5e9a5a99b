/* SPDX-License-Identifier: GPL-2.0 */
/* Growable arrays. A zeroed one is empty; growing it moves its items. */
#ifndef PERFX_BASE_VEC_H
#define PERFX_BASE_VEC_H

#include "base/alloc.h"

#define VEC(type)              \
	struct {               \
		type *v;       \
		size_t n, cap; \
	}

void *vec_grow(void *items, size_t *cap, size_t need, size_t item_size);

/* Makes room for @count items in all. */
#define vec_reserve(vec, count)                                                                  \
	do {                                                                                     \
		size_t vec_need = (count);                                                       \
		if (unlikely(vec_need > (vec)->cap))                                             \
			(vec)->v = vec_grow((vec)->v, &(vec)->cap, vec_need, sizeof(*(vec)->v)); \
	} while (0)

#define vec_push(vec, item)                     \
	do {                                    \
		vec_reserve(vec, (vec)->n + 1); \
		(vec)->v[(vec)->n] = (item);    \
		(vec)->n++;                     \
	} while (0)

/* Appends a zeroed item and returns its address. */
#define vec_add(vec)                                                                   \
	({                                                                             \
		vec_reserve(vec, (vec)->n + 1);                                        \
		(typeof((vec)->v))memset(&(vec)->v[(vec)->n++], 0, sizeof(*(vec)->v)); \
	})

/* Appends zeroed items until there are at least @count. */
#define vec_extend(vec, count)                                              \
	do {                                                                \
		size_t vec_count = (count);                                 \
		if (vec_count > (vec)->n) {                                 \
			vec_reserve(vec, vec_count);                        \
			memset((vec)->v + (vec)->n, 0,                      \
			       (vec_count - (vec)->n) * sizeof(*(vec)->v)); \
			(vec)->n = vec_count;                               \
		}                                                           \
	} while (0)

#define vec_sort(vec, order)                                                 \
	do {                                                                 \
		if ((vec)->n > 1)                                            \
			qsort((vec)->v, (vec)->n, sizeof(*(vec)->v), order); \
	} while (0)

#define vec_free(vec)                           \
	do {                                    \
		free((vec)->v);                 \
		memset(vec, 0, sizeof(*(vec))); \
	} while (0)

/* Declares @item, a pointer to each item in turn. */
#define vec_for_each(item, vec) \
	for (typeof(*(vec)->v) *item = (vec)->v; item && item < (vec)->v + (vec)->n; item++)

/* Sorts without reordering items that compare equal. */
void sort_stable(void *items, size_t count, size_t size,
		 int (*order)(const void *a, const void *b, void *context), void *context);

#endif
