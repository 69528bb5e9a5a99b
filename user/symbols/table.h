/* SPDX-License-Identifier: GPL-2.0 */
/* The symbols of one binary, in order of address. A zeroed table is empty. */
#ifndef PERFX_SYMBOLS_TABLE_H
#define PERFX_SYMBOLS_TABLE_H

#include "base/vec.h"

#include "symbols/symbol.h"

struct symbol_table {
	VEC(struct symbol) symbols;
	VEC(u64) fences; /* the start of every few symbols; a search of them stays in the cache */
	u64 *reach; /* the highest end up to each symbol; NULL if none overlap */
	bool demangles; /* its names are shown demangled */
	struct arena names; /* for those that are not in a file */
};

/* Appends a symbol; the pointer lasts until the next change. */
struct symbol *symbol_table_add(struct symbol_table *table, u64 start, u64 size, const char *name);
/*
 * Sorts, lets symbols without a size run up to the next, and keeps the best name of each address.
 */
void symbol_table_tidy(struct symbol_table *table);
/* Sorts, and makes the table ready for symbol_table_find(). */
void symbol_table_index(struct symbol_table *table);
/*
 * Of several symbols that cover @addr, the one that starts last wins, then the one that was added
 * last. Narrows @span to addresses that have the same answer.
 */
struct symbol *symbol_table_find(const struct symbol_table *table, u64 addr, struct span *span);
void symbol_table_free(struct symbol_table *table);

#endif
