/* SPDX-License-Identifier: GPL-2.0 */
/* Ranges of addresses, which may nest or overlap. A zeroed set is empty. */
#ifndef PERFX_SYMBOLS_DWARF_RANGES_H
#define PERFX_SYMBOLS_DWARF_RANGES_H

#include "base/vec.h"

struct pc_range {
	u64 start, end;
	u64 reach; /* the highest end so far, once they are sorted */
	u64 owner;
};

struct pc_ranges {
	struct pc_range *v;
	size_t n, cap;
};

/* Leaves out an empty range, and one at 0, where the linker puts the code that it discards. */
void pc_ranges_add(struct pc_ranges *ranges, u64 start, u64 end, u64 owner);
/* The same, but joins it to the last if that has the same owner, and ends where it starts. */
void pc_ranges_extend(struct pc_ranges *ranges, u64 start, u64 end, u64 owner);
void pc_ranges_sort(struct pc_ranges *ranges);
/* The shortest around @address; of equal ones, that of the highest owner. NULL if there is none. */
const struct pc_range *pc_ranges_find(const struct pc_ranges *ranges, u64 address);

#endif
