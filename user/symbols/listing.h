/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Symbols in text form: kallsyms, and the maps that JIT compilers write. Both parsers take CRLF,
 * blank lines, "0x", upper case and a missing last newline, and skip lines that make no sense.
 * They cut @text into names, so it must last as long as the result.
 */
#ifndef PERFX_SYMBOLS_LISTING_H
#define PERFX_SYMBOLS_LISTING_H

#include "base/hash.h"
#include "base/text.h"
#include "symbols/table.h"

struct kallsyms {
	struct symbol_table table;
	struct interner modules; /* "[ext4]"; a symbol's ->module is its number here, plus 1 */
	u64 anchor; /* the address of the symbol that was asked for, or 0 */
	bool hidden; /* every address was zero, and the table is empty */
};

/* Fills in a zeroed @kallsyms, with its table tidied but not indexed. @anchor_name may be NULL. */
void kallsyms_parse(struct kallsyms *kallsyms, struct text *text, const char *anchor_name);
void kallsyms_free(struct kallsyms *kallsyms);
/* Lines of "START SIZE NAME". Leaves the table indexed. */
void jit_map_parse(struct symbol_table *table, struct text *text);

#endif
