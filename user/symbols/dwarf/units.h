/* SPDX-License-Identifier: GPL-2.0 */
/* The units of one file, and what the values in their entries refer to. Any thread may ask. */
#ifndef PERFX_SYMBOLS_DWARF_UNITS_H
#define PERFX_SYMBOLS_DWARF_UNITS_H

#include "base/memo.h"
#include "symbols/dwarf/entries.h"
#include "symbols/dwarf/ranges.h"
#include "symbols/dwarf/sections.h"

/* Set the first four, zero the rest, and call units_list(). */
struct units {
	struct cursor of[DEBUG_SECTIONS];
	struct units *shared; /* those of the file to which dwz moved what it could; or NULL */
	bool is_split;
	u64 skeleton_base; /* then the address that ranges count from */

	VEC(u64) starts; /* in .debug_info */
	bool is_cut;
	struct memo by_start, plans;
};

struct unit {
	struct units *file;
	const struct entry_plans *plans;
	struct cursor entries; /* all of it after its length, at the root's first child */
	u64 start;
	u8 length_size;
	u8 type; /* DW_UT_*; 0 before version 5 */
	u64 id; /* of a skeleton or a split unit */
	u64 base; /* of its ranges */
	struct debug_entry root;
};

void units_list(struct units *units);
void units_free(struct units *units);
/* The unit that holds this offset in .debug_info; NULL if there is none, or it is damaged. */
const struct unit *unit_around(struct units *units, u64 offset);

/* NULL if it is absent or cannot be found. */
const char *unit_string(const struct unit *unit, struct form_value value);
const char *entry_string(const struct unit *unit, const struct debug_entry *entry,
			 enum attribute attribute);
/* Adds the addresses of its code. */
void entry_add_ranges(const struct unit *unit, const struct debug_entry *entry,
		      struct pc_ranges *ranges, u64 owner);
/* Moves @c, which is at the first child of @entry, past the last. Only some entries say where. */
bool entry_skip_children(const struct unit *unit, const struct debug_entry *entry,
			 struct cursor *c);
/* Replaces @entry by the one that it refers to, and returns the unit of that; or NULL. */
const struct unit *entry_follow(const struct unit *unit, struct debug_entry *entry,
				enum attribute attribute);

/* A cursor at @place, which is where another cursor over ->entries was. */
static inline struct cursor unit_cursor(const struct unit *unit, u64 place)
{
	return cursor_ahead(
		cursor_over(unit->entries.data, unit->entries.size, unit->entries.swapped), place);
}

#endif
