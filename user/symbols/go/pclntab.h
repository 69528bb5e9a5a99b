/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The table by which Go's runtime names and walks its own stacks, so no linker flag removes it.
 * The layouts of Go 1.2, 1.16, 1.18 and 1.20 are read. Any thread may use a parsed table.
 */
#ifndef PERFX_SYMBOLS_GO_PCLNTAB_H
#define PERFX_SYMBOLS_GO_PCLNTAB_H

#include "base/cursor.h"

#define GO_TEXT_WORD 2 /* of the header's words, the one that has ->text */

struct go_table {
	u8 release; /* 2, 16, 18 or 20: the first that had its layout; 0 for no table */
	u8 quantum, word_size;
	u64 count;
	u64 text; /* what addresses count from, since 1.18; the header may not say */
	struct cursor names, units, files, values, index, functions;
};

struct go_function {
	u64 start, end;
	const char *name;
	bool is_outermost, switches_stack;
	u32 frame_sizes, files, lines, unit;
};

/* @bytes must last as long as @table. Fails if they do not start with such a table. */
bool go_table_parse(struct go_table *table, struct cursor bytes);
/* These fail for a damaged entry. */
bool go_function_number(const struct go_table *table, u64 number, struct go_function *function);
bool go_function_at(const struct go_table *table, u64 address, struct go_function *function);
/* Of the innermost inlined function. Returns the file, or NULL. */
const char *go_line_at(const struct go_table *table, const struct go_function *function,
		       u64 address, u32 *line);
/* How far the stack pointer has moved since the function was entered. */
bool go_frame_size_at(const struct go_table *table, const struct go_function *function, u64 address,
		      u32 *size);

#endif
