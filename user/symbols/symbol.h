/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PERFX_SYMBOLS_SYMBOL_H
#define PERFX_SYMBOLS_SYMBOL_H

#include "base/types.h"

/* A function or variable of a binary. It lasts as long as the symbols. */
struct symbol {
	u64 start, end; /* comparable with a location's ->offset */
	const char *raw_name;
	const char *shown_name; /* NULL until describe() works it out */
	u32 source_file; /* of a local one: the index of its STT_FILE symbol, or 0 */
	u16 module; /* in kallsyms, its module's number; 0 for the kernel itself */
	u8 tag_width; /* of the " [module]" after it there, for which perf's columns leave room */
	u8 binding : 4; /* STB_* */
	bool is_variable : 1;
	bool is_ifunc : 1; /* it, or an alias of it */
	bool is_contested : 1; /* a perf map gives some of its addresses to another name too */
	bool is_plt : 1; /* a stub that jumps to ->raw_name */
};

/* A range of addresses, both ends included. */
struct span {
	u64 first, last;
};

#define WHOLE_SPAN ((struct span){ 0, UINT64_MAX })

/*
 * Narrows @span around @addr until it is all inside or all outside [@start, @end). True for
 * inside.
 */
static inline bool span_cut(struct span *span, u64 addr, u64 start, u64 end)
{
	if (addr < start) {
		span->last = min(span->last, start - 1);
		return false;
	}
	span->first = max(span->first, addr < end ? start : end);
	if (addr < end)
		span->last = min(span->last, end - 1);
	return addr < end;
}

#endif
