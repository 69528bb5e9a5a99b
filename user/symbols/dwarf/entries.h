/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The entries of .debug_info. Each abbreviation becomes a plan, which reads the few attributes that
 * matter here and steps over the rest in as few strides as it can.
 */
#ifndef PERFX_SYMBOLS_DWARF_ENTRIES_H
#define PERFX_SYMBOLS_DWARF_ENTRIES_H

#include "base/cursor.h"
#include "base/vec.h"

enum attribute {
	AT_SIBLING,
	AT_NAME,
	AT_LINKAGE_NAME,
	AT_LOW_PC,
	AT_HIGH_PC,
	AT_RANGES,
	AT_ORIGIN,
	AT_SPECIFICATION,
	AT_CALL_FILE,
	AT_CALL_LINE,
	/* Of a unit. */
	AT_LINES,
	AT_FOLDER,
	AT_ADDR_BASE,
	AT_STR_OFFSETS_BASE,
	AT_RNGLISTS_BASE,
	AT_GNU_RANGES_BASE,
	AT_DWO_NAME,
	AT_DWO_ID,
	ATTRIBUTES,
};

/* What the size of a value depends on. */
struct encoding {
	u16 version;
	u8 address_size, offset_size;
};

/* The number is as the form has it: an offset, an index, or the address of an inline string. */
struct form_value {
	u64 number;
	u16 form;
};

/* Only units and functions have attributes besides their sibling. */
struct debug_entry {
	u16 tag; /* 0 ends a list of children */
	bool has_children;
	u32 present; /* a bit for each of ->of */
	struct form_value of[ATTRIBUTES];
};

struct entry_plans {
	struct encoding encoding;
	VEC(struct entry_plan) plans; /* by code */
	VEC(struct entry_stride) strides;
};

/* From a table in .debug_abbrev. It leaves out what follows any damage. */
struct entry_plans *entry_plans_new(struct cursor table, struct encoding encoding);
void entry_plans_free(void *plans);

/* Both set ->failed on damage. */
void entry_read(struct cursor *c, const struct entry_plans *plans, struct debug_entry *entry);
struct form_value form_read(struct cursor *c, u64 form, struct encoding encoding);

static inline bool entry_has(const struct debug_entry *entry, enum attribute attribute)
{
	return entry->present & BIT_ULL(attribute);
}

static inline u64 entry_number(const struct debug_entry *entry, enum attribute attribute)
{
	return entry_has(entry, attribute) ? entry->of[attribute].number : 0;
}

#endif
