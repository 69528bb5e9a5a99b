/* SPDX-License-Identifier: GPL-2.0 */
/* Walking a user stack from a sample's registers and stack dump, on x86-64, i386 and arm64. */
#ifndef PERFX_SYMBOLS_UNWIND_UNWIND_H
#define PERFX_SYMBOLS_UNWIND_UNWIND_H

#include "symbols/unwind/callchain.h"

/* Appends at most @max_stack calls, and sets the chain's ->end. The sample must have registers. */
void unwind_stack(struct symbols *symbols, const struct sample *sample, u32 max_stack,
		  struct callchain *chain);

/*
 * An arm64 leaf function has no frame record, so a walk of those misses its caller. Returns the
 * caller if @pc is in such a function and the sample has the link register, or else 0.
 */
u64 unwind_leaf_caller(struct symbols *symbols, const struct sample *sample, u64 pc);

#endif
