/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PERFX_SELFTESTS_UNIT_H
#define PERFX_SELFTESTS_UNIT_H

#include <stdio.h>
#include <stdlib.h>

#include "base/types.h"

#define EXPECT(condition) expect(condition, #condition, __LINE__)

static inline void expect(bool holds, const char *condition, int line)
{
	if (holds)
		return;
	fprintf(stderr, "line %d: expected %s\n", line, condition);
	exit(1);
}

/* The same numbers on every run. */
static inline u32 random_below(u64 *seed, u32 limit)
{
	*seed = *seed * 6364136223846793005ULL + 1;
	return (*seed >> 33) % limit;
}

#endif
