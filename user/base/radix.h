/* SPDX-License-Identifier: GPL-2.0 */
/* Sorting many items by a number, without comparing them. */
#ifndef PERFX_BASE_RADIX_H
#define PERFX_BASE_RADIX_H

#include "base/types.h"

struct keyed {
	u64 key;
	size_t index; /* the caller's */
};

/* Into rising order. Items with equal keys keep their order. */
void sort_by_key(struct keyed *items, size_t count);

#endif
