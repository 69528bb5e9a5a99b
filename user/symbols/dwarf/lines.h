/* SPDX-License-Identifier: GPL-2.0 */
/* Source lines and inlined calls, from DWARF. Any thread may ask. */
#ifndef PERFX_SYMBOLS_DWARF_LINES_H
#define PERFX_SYMBOLS_DWARF_LINES_H

#include "symbols/dwarf/split.h"

struct source_lines {
	struct source_line *v;
	size_t n, cap;
};

struct lines;

/*
 * @image has DWARF. It is opened anew, so its user may go on using it meanwhile. @program is the
 * path of the binary, beside which split DWARF may lie.
 */
struct lines *lines_open(const struct places *places, struct pool *pool, const struct image *image,
			 const char *program);
void lines_free(struct lines *lines);
const struct debug_data *lines_data(const struct lines *lines);
const struct split_files *lines_split_files(const struct lines *lines);
/*
 * Appends the functions at the link-time @address, innermost first, or nothing if DWARF does not
 * cover it. Each has its place in the source, and an inlined one its linkage name; those strings
 * last as long as @lines. In a kernel module, addresses are offsets from .text. Without
 * @inlines it may append the innermost alone, with no name.
 */
void lines_at(struct lines *lines, u64 address, bool inlines, struct source_lines *found);
/* What is amiss with the debug data for @address, or for any that was asked about; or NULL. */
const struct debug_gap *lines_gap_at(struct lines *lines, u64 address);
const struct debug_gap *lines_gap_met(struct lines *lines);

#endif
