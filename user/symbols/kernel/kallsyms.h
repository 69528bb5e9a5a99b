/* SPDX-License-Identifier: GPL-2.0 */
/* A copy of /proc/kallsyms, read as listing.h says. */
#ifndef PERFX_SYMBOLS_KERNEL_KALLSYMS_H
#define PERFX_SYMBOLS_KERNEL_KALLSYMS_H

#include "base/hash.h"
#include "base/text.h"
#include "symbols/table.h"

struct kallsyms {
	struct symbol_table table;
	struct interner modules; /* "[ext4]"; a symbol's ->module is its number here, plus 1 */
	u64 reference; /* the address of the symbol that was asked for, or 0 */
	bool hidden; /* every address was zero, and the table is empty */
};

/* Fills in a zeroed @kallsyms, with its table tidied but not indexed. @reference_name may be NULL. */
void kallsyms_parse(struct kallsyms *kallsyms, struct text *text, const char *reference_name);
void kallsyms_free(struct kallsyms *kallsyms);

#endif
