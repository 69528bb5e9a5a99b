/* SPDX-License-Identifier: GPL-2.0 */
/* Lists of numbers in the form "0-3,8". */
#ifndef PERFX_VIEWS_RANGES_H
#define PERFX_VIEWS_RANGES_H

#include "base/text.h"

/* Set ->out and zero the rest. */
struct ranges {
	struct text *out;
	s64 first, last; /* of the run that is still growing */
	bool started;
};

void ranges_add(struct ranges *list, s64 first, s64 last);
/* Adds @base plus the position of each set bit. */
void ranges_add_bits(struct ranges *list, u64 base, u64 bits);
void ranges_end(struct ranges *list);

#endif
