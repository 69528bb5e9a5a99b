/* SPDX-License-Identifier: GPL-2.0 */
/* What a recording may ask of the reader. Each is above anything real; limits.rst lists them. */
#ifndef PERFX_FORMAT_BOUNDS_H
#define PERFX_FORMAT_BOUNDS_H

#include "base/types.h"

#define LIMIT_EVENTS  16384
#define LIMIT_CPUS    32768
#define LIMIT_MEMBERS LIMIT_CPUS

/* Of a perf map or a jitdump. */
#define LIMIT_JIT_FILE	    (1ULL << 30)
#define LIMIT_JIT_FILE_TEXT "1 GiB"

/* Of a pipe or a device that does not start as text, before the first sign of a dump. */
#define LIMIT_LOG_NOISE	     (64ULL << 20)
#define LIMIT_LOG_NOISE_TEXT "64 MiB"

/* An idle thread's 64 KiB stack dump shrinks to some tens of bytes, and nothing shrinks more. */
#define LIMIT_EXPANSION	     4096
#define LIMIT_EXPANSION_FREE (32ULL << 20)
#define LIMIT_EXPANSION_TEXT "it expands more than 4096 times, which is beyond the limit"

/* Records that wait to be put in order, when they outgrow what was read, are released early. */
#define LIMIT_WAITING	   64
#define LIMIT_WAITING_FREE (256ULL << 20)

/* One for a recording, so that neither layers of compression nor members multiply the limit. */
struct expansion {
	u64 stored; /* bytes read from its files */
	u64 unpacked;
};

/* Counts @size more unpacked bytes. */
static inline bool expands_too_far(struct expansion *expansion, size_t size)
{
	expansion->unpacked += size;
	return expansion->unpacked > LIMIT_EXPANSION_FREE + LIMIT_EXPANSION * expansion->stored;
}

static inline bool waits_too_much(const struct expansion *expansion, u64 size)
{
	return size > LIMIT_WAITING_FREE + LIMIT_WAITING * expansion->stored;
}

#endif
