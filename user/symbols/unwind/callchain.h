/* SPDX-License-Identifier: GPL-2.0 */
/* The calls that led to a sample, from whichever of its fields hold them. Any thread may ask. */
#ifndef PERFX_SYMBOLS_UNWIND_CALLCHAIN_H
#define PERFX_SYMBOLS_UNWIND_CALLCHAIN_H

#include "symbols/symbols.h"

/* Why there are no further calls. */
enum chain_end {
	CHAIN_AS_RECORDED, /* it was not unwound here */
	CHAIN_COMPLETE, /* at the thread's first function */
	CHAIN_DEPTH_LIMIT,
	CHAIN_DUMP_TOO_SMALL,
	CHAIN_NO_UNWIND_DATA, /* for the last of them */
	CHAIN_STILL_DEFERRED, /* the record with the user's calls never came */
};

/*
 * Innermost first. Most are met again and again, so they get a binary only from locate_call(),
 * unless they were unwound.
 */
struct callchain {
	struct location *v;
	size_t n, cap;
	enum chain_end end;
};

/*
 * Replaces @chain by the sample's callchain, LBR call stack or unwound stack dump. Of more than
 * @max_stack calls it keeps the innermost, or with @keep_outer the outermost.
 */
void callchain_of(struct symbols *symbols, const struct sample *sample, u32 max_stack,
		  bool keep_outer, struct callchain *chain);

static inline struct location locate_call(const struct sample *sample, const struct location *call)
{
	return call->unwound ? *call : locate_in(sample, call->cpumode, call->ip);
}

/*
 * Whether a located call is the address after its instruction, which may belong to another line or
 * function. Each mode's part starts at an instruction, and the unwinder steps back itself.
 */
static inline bool is_return_address(const struct location *call, const struct location *inner)
{
	return inner && call->cpumode == inner->cpumode && !call->unwound && call->offset;
}

/* The enum binary_parts that naming the calls of a recording takes. */
static inline unsigned int callchain_parts(const struct recording *rec, bool inlines)
{
	if (!events_have(&rec->events, PERF_SAMPLE_STACK_USER))
		return PART_SYMBOLS;
	return PART_SYMBOLS | PART_FRAMES | (inlines ? PART_LINES : 0);
}

/* Whether the unwind data shows that the function has a stack frame here, but no frame pointer. */
bool omits_frame_pointer(struct symbols *symbols, const struct location *at);

#endif
