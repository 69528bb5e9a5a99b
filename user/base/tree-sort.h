/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Sorts pointers by inserting them, first to last, into a red-black tree; one that compares equal
 * goes after. Where @order is not transitive, the result depends on the method, and this is perf's.
 */
#ifndef PERFX_BASE_TREE_SORT_H
#define PERFX_BASE_TREE_SORT_H

#include "base/types.h"

void sort_by_tree(void **items, size_t count,
		  int (*order)(const void *a, const void *b, void *context), void *context);

#endif
