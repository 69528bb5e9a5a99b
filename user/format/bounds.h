/* SPDX-License-Identifier: GPL-2.0 */
/* What a recording may ask of the reader. Each is above anything real; limits.rst lists them. */
#ifndef PERFX_FORMAT_BOUNDS_H
#define PERFX_FORMAT_BOUNDS_H

#include "base/types.h"

#define LIMIT_EVENTS  16384
#define LIMIT_CPUS    32768
#define LIMIT_MEMBERS LIMIT_CPUS

/* An idle thread's 64 KiB stack dump shrinks to some tens of bytes, and nothing shrinks more. */
#define LIMIT_EXPANSION	     4096
#define LIMIT_EXPANSION_FREE (32ULL << 20)
#define LIMIT_EXPANSION_TEXT "it expands more than 4096 times, which is beyond the limit"

static inline bool expands_too_far(u64 packed, u64 plain)
{
	return plain > LIMIT_EXPANSION_FREE + LIMIT_EXPANSION * packed;
}

#endif
