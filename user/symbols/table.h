/* SPDX-License-Identifier: GPL-2.0 */
/* The symbols of one binary, in order of address. A zeroed table is empty. */
#ifndef PERFX_SYMBOLS_TABLE_H
#define PERFX_SYMBOLS_TABLE_H

#include "base/vec.h"
#include "symbols/precedence.h"
#include "symbols/symbol.h"

struct symbol_table {
	VEC(struct symbol) symbols;
	VEC(u64) fences; /* the start of every few symbols; a search of them stays in the cache */
	u64 *reach; /* the highest end up to each symbol; NULL if none overlap */
	struct precedence *precedence; /* NULL unless symbols_pick_as_perf() was called */
	bool demangles; /* its names are shown demangled */
	struct arena names; /* for those that are not in a file */
};

/* For an empty table: lets perf's choice among overlapping symbols stand, where it has one. */
void symbols_pick_as_perf(struct symbol_table *table);
/* Appends a symbol; the pointer lasts until the next change. */
struct symbol *symbols_add(struct symbol_table *table, u64 start, u64 size, const char *name);
/*
 * Sorts, lets symbols without a size run up to the next, and keeps the best name of each address.
 */
void symbols_tidy(struct symbol_table *table);
/* Sorts, and makes the table ready for symbols_find(). */
void symbols_index(struct symbol_table *table);
/*
 * Of several that cover @addr, perf's choice if that was asked for; otherwise the one that starts
 * last, then the one that was added last. For one thread at a time.
 */
struct symbol *symbols_find(const struct symbol_table *table, u64 addr);
/* The same, and narrows @span to addresses that have the same answer. */
struct symbol *symbols_find_span(const struct symbol_table *table, u64 addr, struct span *span);
/*
 * The symbol at @addr, if no other overlaps it there. Narrows @span as above. It changes nothing,
 * so any thread may call it.
 */
const struct symbol *symbols_find_sole(const struct symbol_table *table, u64 addr,
				       struct span *span);
void symbols_free(struct symbol_table *table);

#endif
