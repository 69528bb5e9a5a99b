// SPDX-License-Identifier: GPL-2.0
#include "symbols/table.h"

#include <elf.h>

#include "base/radix.h"
#include "symbols/demangle.h"

#define FENCE_GAP 8
/* The last symbol of a binary or module gets the rest of its page, and one more. */
#define PAGE 4096ULL

struct symbol *symbol_table_add(struct symbol_table *table, u64 start, u64 size, const char *name)
{
	struct symbol *symbol = vec_add(&table->symbols);

	symbol->start = start;
	symbol->end = size > UINT64_MAX - start ? UINT64_MAX : start + size;
	symbol->raw_name = name;
	symbol->shown_name = table->demangles ? NULL : name;
	return symbol;
}

/* In place, along the cycles: fresh memory for a copy would cost more. */
static void permute(struct symbol *symbols, struct keyed *order, size_t count)
{
	for (size_t first = 0; first < count; first++) {
		const struct symbol held = symbols[first];
		size_t at = first;

		while (order[at].index != first) {
			size_t from = order[at].index;

			symbols[at] = symbols[from];
			order[at].index = at;
			at = from;
		}
		symbols[at] = held;
		order[at].index = at;
	}
}

static void merge_tail(struct symbol *all, size_t ordered, size_t added)
{
	struct symbol *tail = xmemdup(all + ordered, added * sizeof(*all));

	while (added) {
		struct symbol *to = &all[ordered + added - 1];

		*to = ordered && all[ordered - 1].start > tail[added - 1].start ? all[--ordered] :
										  tail[--added];
	}
	free(tail);
}

/* Stable, since the order of aliases decides between equally good ones. */
static void sort_symbols(struct symbol_table *table)
{
	size_t count = table->symbols.n, ordered = 1, added;
	struct symbol *all = table->symbols.v;
	struct keyed *keys;

	while (ordered < count && all[ordered - 1].start <= all[ordered].start)
		ordered++;
	if (ordered >= count)
		return;
	ordered = ordered > count / 2 ? ordered : 0;
	added = count - ordered;
	keys = xreallocarray(NULL, added, sizeof(*keys));
	for (size_t i = 0; i < added; i++)
		keys[i] = (struct keyed){ all[ordered + i].start, i };
	sort_by_key(keys, added);
	permute(all + ordered, keys, added);
	free(keys);
	if (ordered)
		merge_tail(all, ordered, added);
}

static void give_end(struct symbol *symbol, const struct symbol *next)
{
	u64 page_end = ALIGN(symbol->start, PAGE) + PAGE;

	if (symbol->end != symbol->start)
		return;
	if (page_end < symbol->start)
		page_end = UINT64_MAX;
	if (!next)
		symbol->end = page_end;
	else
		symbol->end =
			next->module == symbol->module ? next->start : min(page_end, next->start);
}

static int rank(const struct symbol *symbol)
{
	int binding = symbol->binding == STB_GLOBAL ? 2 : symbol->binding != STB_WEAK;

	return (symbol->end != symbol->start) * 3 + binding;
}

/* Fewer leading underscores win, then the longer name; the generated system call aliases lose. */
static bool name_is_better(const char *name, const char *rival)
{
	int order = compare(strspn(rival, "_"), strspn(name, "_"));

	order = order ?: compare(strlen(name), strlen(rival));
	return order ? order > 0 : starts_with(rival, "SyS") || starts_with(rival, "compat_SyS");
}

/*
 * Most aliases in C++ are the forms C1 and C2 of a constructor, or D1 and D2 of a destructor. Their
 * names are of one length, mangled or not, so neither is better.
 */
static bool are_variants(const char *name, const char *rival)
{
	size_t at = 0;

	while (name[at] && name[at] == rival[at])
		at++;
	return starts_with(name, "_Z") && at && (name[at - 1] == 'C' || name[at - 1] == 'D') &&
	       (name[at] == '1' || name[at] == '2') && (rival[at] == '1' || rival[at] == '2') &&
	       !strcmp(name + at + 1, rival + at + 1);
}

static bool is_better(const struct symbol_table *table, const struct symbol *symbol,
		      const struct symbol *rival)
{
	char *name, *rival_name;
	bool better;

	if (rank(symbol) != rank(rival))
		return rank(symbol) > rank(rival);
	if (!strcmp(symbol->raw_name, rival->raw_name) ||
	    (table->demangles && are_variants(symbol->raw_name, rival->raw_name)))
		return false;
	name = table->demangles ? demangle(symbol->raw_name) : NULL;
	rival_name = table->demangles ? demangle(rival->raw_name) : NULL;
	better = name_is_better(name ?: symbol->raw_name, rival_name ?: rival->raw_name);
	free(name);
	free(rival_name);
	return better;
}

void symbol_table_tidy(struct symbol_table *table)
{
	size_t count = table->symbols.n, kept = 0;
	struct symbol *all;

	sort_symbols(table);
	all = table->symbols.v;
	for (size_t i = 0; i < count; i++) {
		struct symbol *best = kept ? &all[kept - 1] : NULL;

		/* Before the choice, so that the last of several aliases without a size has one. */
		give_end(&all[i], i + 1 < count ? &all[i + 1] : NULL);
		if (best && best->start == all[i].start) {
			bool is_ifunc = best->is_ifunc || all[i].is_ifunc;

			if (is_better(table, &all[i], best))
				*best = all[i];
			best->is_ifunc = is_ifunc;
		} else {
			all[kept++] = all[i];
		}
	}
	table->symbols.n = kept;
}

/* A symbol without a size covers its first byte. */
static u64 covered_end(const struct symbol *symbol)
{
	return max(symbol->end, symbol->start + 1);
}

void symbol_table_index(struct symbol_table *table)
{
	size_t count = table->symbols.n, i = 1;
	const struct symbol *all;
	u64 reach = 0;

	sort_symbols(table);
	all = table->symbols.v;
	table->fences.n = 0;
	for (size_t at = 0; at < count; at += FENCE_GAP)
		vec_push(&table->fences, all[at].start);
	free(table->reach);
	table->reach = NULL;
	while (i < count && covered_end(&all[i - 1]) <= all[i].start)
		i++;
	if (i >= count)
		return;
	table->reach = xcalloc(count, sizeof(*table->reach));
	for (i = 0; i < count; i++) {
		reach = max(reach, covered_end(&all[i]));
		table->reach[i] = reach;
	}
}

/* The comparisons cannot be predicted, so this makes no branch of them. */
static size_t count_up_to(const struct symbol_table *table, u64 addr)
{
	size_t low = 0, end;

	for (size_t count = table->fences.n; count; count /= 2)
		low += -(size_t)(table->fences.v[low + count / 2] <= addr) & (count - count / 2);
	if (!low)
		return 0;
	end = min(low * FENCE_GAP, table->symbols.n);
	low = (low - 1) * FENCE_GAP + 1;
	for (size_t i = low; i < end; i++)
		low += table->symbols.v[i].start <= addr;
	return low;
}

struct symbol *symbol_table_find(const struct symbol_table *table, u64 addr, struct span *span)
{
	size_t low = count_up_to(table, addr);

	if (low < table->symbols.n)
		span->last = min(span->last, table->symbols.v[low].start - 1);
	while (low--) {
		struct symbol *symbol = &table->symbols.v[low];

		if (span_cut(span, addr, symbol->start, covered_end(symbol)))
			return symbol;
		if (!table->reach)
			break;
		if (table->reach[low] <= addr) {
			span->first = max(span->first, table->reach[low]);
			break;
		}
	}
	return NULL;
}

void symbol_table_free(struct symbol_table *table)
{
	vec_free(&table->symbols);
	vec_free(&table->fences);
	arena_free(&table->names);
	free(table->reach);
	table->reach = NULL;
}
