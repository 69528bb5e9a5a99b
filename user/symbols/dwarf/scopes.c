// SPDX-License-Identifier: GPL-2.0
#include "symbols/dwarf/scopes.h"

#include <dwarf.h>

#include "base/lock.h"

#define MAX_NESTING 512
#define MAX_ORIGINS 16

struct function {
	VEC(struct scope) scopes; /* its body first */
	struct pc_ranges ranges; /* owned by indexes of those */
};

static bool is_function(u16 tag)
{
	return tag == DW_TAG_subprogram || tag == DW_TAG_entry_point;
}

static void find_functions(struct scopes *scopes, struct pc_ranges *ranges, bool are_nested)
{
	const struct unit *unit = scopes->unit;
	struct cursor c = unit->entries;
	struct debug_entry entry;

	while (cursor_left(&c)) {
		u64 place = c.at;

		entry_read(&c, unit->plans, &entry);
		if (is_function(entry.tag))
			entry_add_ranges(unit, &entry, ranges, place);
		if (!are_nested && entry.has_children && entry.tag != DW_TAG_namespace &&
		    entry.tag != DW_TAG_module)
			entry_skip_children(unit, &entry, &c);
	}
	if (c.failed)
		scopes->is_damaged = true;
	pc_ranges_sort(ranges);
}

static const struct pc_range *function_in(struct scopes *scopes, struct function_index *index,
					  u64 address)
{
	if (unlikely(!index->is_made)) {
		lock_patiently(&scopes->lock);
		if (!index->is_made && scopes->unit->root.has_children)
			find_functions(scopes, &index->ranges, index == &scopes->all);
		index->is_made = true;
		pthread_mutex_unlock(&scopes->lock);
	}
	return pc_ranges_find(&index->ranges, address);
}

static bool may_hold_calls(u16 tag)
{
	return tag == DW_TAG_inlined_subroutine || tag == DW_TAG_lexical_block ||
	       tag == DW_TAG_try_block || tag == DW_TAG_catch_block || tag == DW_TAG_with_stmt;
}

static u32 add_scope(struct function *function, const struct unit *unit,
		     const struct debug_entry *entry, u64 place)
{
	struct scope *scope = vec_add(&function->scopes);

	scope->place = place;
	scope->call_file = entry_number(entry, AT_CALL_FILE);
	scope->call_line = entry_number(entry, AT_CALL_LINE);
	entry_add_ranges(unit, entry, &function->ranges, function->scopes.n - 1);
	return function->scopes.n - 1;
}

static struct function *read_function(struct scopes *scopes, u64 place)
{
	struct function *function = xcalloc(1, sizeof(*function));
	const struct unit *unit = scopes->unit;
	struct cursor c = unit_cursor(unit, place);
	u32 enclosing[MAX_NESTING];
	struct debug_entry entry;
	size_t depth;

	entry_read(&c, unit->plans, &entry);
	enclosing[0] = add_scope(function, unit, &entry, place);
	for (depth = entry.has_children; depth && depth < MAX_NESTING && cursor_left(&c);) {
		u32 inner = enclosing[depth - 1];

		place = c.at;
		entry_read(&c, unit->plans, &entry);
		if (entry.tag == DW_TAG_inlined_subroutine) {
			inner = add_scope(function, unit, &entry, place);
			function->scopes.v[inner].to_caller = inner - enclosing[depth - 1];
		}
		if (!entry.tag)
			depth--;
		else if (entry.has_children &&
			 (may_hold_calls(entry.tag) || !entry_skip_children(unit, &entry, &c)))
			enclosing[depth++] = inner;
	}
	if (c.failed || depth == MAX_NESTING)
		scopes->is_damaged = true;
	pc_ranges_sort(&function->ranges);
	return function;
}

static void function_free(void *value)
{
	struct function *function = value;

	vec_free(&function->scopes);
	vec_free(&function->ranges);
	free(function);
}

const struct scope *scope_at(struct scopes *scopes, u64 address)
{
	const struct pc_range *range = function_in(scopes, &scopes->outer, address) ?:
					       function_in(scopes, &scopes->all, address);
	const struct function *function;

	if (!range)
		return NULL;
	function = memo_get(&scopes->functions, range->owner);
	if (!function) {
		struct function *made = read_function(scopes, range->owner);

		function = memo_offer(&scopes->functions, range->owner, made);
		if (function != made)
			function_free(made);
	}
	range = pc_ranges_find(&function->ranges, address);
	return &function->scopes.v[range ? range->owner : 0];
}

/* A C++ function with internal linkage has only its bare name. */
static const char *name_at(const struct unit *unit, u64 place)
{
	struct cursor c = unit_cursor(unit, place);
	const char *bare = NULL;
	struct debug_entry entry;

	entry_read(&c, unit->plans, &entry);
	for (int steps = 0; unit && steps < MAX_ORIGINS; steps++) {
		const char *linkage = entry_string(unit, &entry, AT_LINKAGE_NAME);
		enum attribute origin = entry_has(&entry, AT_ORIGIN) ? AT_ORIGIN : AT_SPECIFICATION;

		if (linkage)
			return linkage;
		bare = bare ?: entry_string(unit, &entry, AT_NAME);
		unit = entry_has(&entry, origin) ? entry_follow(unit, &entry, origin) : NULL;
	}
	return bare ?: "??";
}

const char *scope_name(const struct scopes *scopes, const struct scope *scope)
{
	const char *name = atomic_load_explicit(&scope->name, memory_order_relaxed);

	if (name)
		return name;
	name = name_at(scopes->unit, scope->place);
	/* To its users a scope is constant; this only remembers the answer. */
	atomic_store_explicit(&((struct scope *)scope)->name, name, memory_order_relaxed);
	return name;
}

void scopes_free(struct scopes *scopes)
{
	vec_free(&scopes->outer.ranges);
	vec_free(&scopes->all.ranges);
	memo_free(&scopes->functions, function_free);
}
