/* SPDX-License-Identifier: GPL-2.0 */
/* Which function of a jitdump an address in its code means, where that does not depend on time. */
#ifndef PERFX_SYMBOLS_JIT_CALLEES_H
#define PERFX_SYMBOLS_JIT_CALLEES_H

#include "symbols/jit/jitdump.h"

struct jit_callees {
	struct jit_event *v; /* the loads that no other event overlaps, by address */
	size_t n, cap;
};

void jit_callees_read(struct jit_callees *callees, const struct jitdump *dump);
/* Gives its offset in the dump. */
bool jit_callees_find(const struct jit_callees *callees, u64 address, u64 *offset);

#endif
