// SPDX-License-Identifier: GPL-2.0
#include "views/ranges.h"

void ranges_add(struct ranges *list, s64 first, s64 last)
{
	if (!list->started || first != list->last + 1) {
		if (list->started) {
			ranges_end(list);
			text_putc(list->out, ',');
		}
		list->first = first;
	}
	list->last = last;
	list->started = true;
}

void ranges_add_bits(struct ranges *list, u64 base, u64 bits)
{
	for (; bits; bits &= bits - 1) {
		s64 number = (s64)(base + __builtin_ctzll(bits));

		ranges_add(list, number, number);
	}
}

void ranges_end(struct ranges *list)
{
	if (!list->started)
		return;
	text_s64(list->out, list->first, 0);
	if (list->last != list->first) {
		text_putc(list->out, '-');
		text_s64(list->out, list->last, 0);
	}
}
