/* SPDX-License-Identifier: GPL-2.0 */
/* A VEC as a binary heap, whose first item is the least. @precedes takes pointers to two items. */
#ifndef PERFX_BASE_HEAP_H
#define PERFX_BASE_HEAP_H

#include "base/vec.h"

#define heap_push(heap, item, precedes)                                                   \
	do {                                                                              \
		size_t heap_at = (heap)->n;                                               \
		vec_push(heap, item);                                                     \
		typeof((heap)->v) heap_v = (heap)->v;                                     \
		for (; heap_at && precedes(&heap_v[heap_at], &heap_v[(heap_at - 1) / 2]); \
		     heap_at = (heap_at - 1) / 2)                                         \
			swap(heap_v[heap_at], heap_v[(heap_at - 1) / 2]);                 \
	} while (0)

/* After the first item has grown, or has been replaced. */
#define heap_settle(heap, precedes)                                                              \
	do {                                                                                     \
		typeof((heap)->v) heap_v = (heap)->v;                                            \
		for (size_t heap_at = 0, heap_child; (heap_child = 2 * heap_at + 1) < (heap)->n; \
		     heap_at = heap_child) {                                                     \
			if (heap_child + 1 < (heap)->n &&                                        \
			    precedes(&heap_v[heap_child + 1], &heap_v[heap_child]))              \
				heap_child++;                                                    \
			if (!precedes(&heap_v[heap_child], &heap_v[heap_at]))                    \
				break;                                                           \
			swap(heap_v[heap_at], heap_v[heap_child]);                               \
		}                                                                                \
	} while (0)

#endif
