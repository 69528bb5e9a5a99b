/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Sorts pointers by inserting them, first to last, into a red-black tree; one that compares equal
 * goes after. This is for one order alone: that of rows with equal totals under --children. It is
 * not transitive, so the result depends on the method, and which row ends perf's table with it.
 */
#ifndef PERFX_AGGREGATE_TREE_SORT_H
#define PERFX_AGGREGATE_TREE_SORT_H

#include "base/types.h"

void sort_by_tree(void **items, size_t count,
		  int (*order)(const void *a, const void *b, void *context), void *context);

#endif
