// SPDX-License-Identifier: GPL-2.0
#include "symbols/dwarf/units.h"

#include <dwarf.h>

/* What lies between the length and the offsets of a split unit's tables. */
#define STR_OFFSETS_HEADER 4
#define RNGLISTS_HEADER	   8

void units_list(struct units *units)
{
	struct cursor info = units->of[DEBUG_INFO];
	u8 offset_size;

	while (cursor_left(&info)) {
		u64 start = info.at;

		/* Linkers pad with zeros. */
		if (take_table(&info, &offset_size).size)
			vec_push(&units->starts, start);
	}
	units->is_cut = info.failed;
}

void units_free(struct units *units)
{
	vec_free(&units->starts);
	memo_free(&units->by_start, NULL);
	memo_free(&units->plans, entry_plans_free);
}

static const struct entry_plans *plans_at(struct units *units, u64 offset, struct encoding encoding)
{
	const u64 key = offset << 8 | (encoding.version == 2) << 2 |
			(encoding.address_size == sizeof(u64)) << 1 |
			(encoding.offset_size == sizeof(u64));
	const struct entry_plans *known = memo_get(&units->plans, key);
	struct entry_plans *made;

	if (known)
		return known;
	made = entry_plans_new(cursor_ahead(units->of[DEBUG_ABBREV], offset), encoding);
	known = memo_offer(&units->plans, key, made);
	if (known != made)
		entry_plans_free(made);
	return known;
}

static u64 indexed_address(const struct unit *unit, u64 index)
{
	const u8 size = unit->plans->encoding.address_size;
	struct cursor c =
		cursor_ahead(unit->file->of[DEBUG_ADDR], entry_number(&unit->root, AT_ADDR_BASE));

	cursor_array(&c, index, size);
	return cursor_word(&c, size);
}

static bool is_address_index(u16 form)
{
	return form == DW_FORM_addrx || form == DW_FORM_GNU_addr_index ||
	       (form >= DW_FORM_addrx1 && form <= DW_FORM_addrx4);
}

static u64 address_of(const struct unit *unit, struct form_value value)
{
	return is_address_index(value.form) ? indexed_address(unit, value.number) : value.number;
}

static bool read_header(struct unit *unit, struct encoding *encoding, u64 *abbreviations)
{
	struct cursor *c = &unit->entries;

	encoding->version = cursor_u16(c);
	if (encoding->version >= 5) {
		unit->type = cursor_u8(c);
		encoding->address_size = cursor_u8(c);
	}
	*abbreviations = cursor_word(c, encoding->offset_size);
	if (encoding->version < 5)
		encoding->address_size = cursor_u8(c);
	if (unit->type == DW_UT_skeleton || unit->type == DW_UT_split_compile)
		unit->id = cursor_u64(c);
	if (unit->type == DW_UT_type || unit->type == DW_UT_split_type)
		cursor_bytes(c, sizeof(u64) + encoding->offset_size);
	return !c->failed && encoding->version >= 2 && encoding->version <= 5 &&
	       (encoding->address_size == sizeof(u32) || encoding->address_size == sizeof(u64));
}

static const struct unit *read_unit(struct units *units, u64 start)
{
	struct cursor info = cursor_ahead(units->of[DEBUG_INFO], start);
	struct unit unit = { .file = units, .start = start };
	struct encoding encoding = {};
	u64 abbreviations;

	unit.entries = take_table(&info, &encoding.offset_size);
	unit.length_size = info.at - unit.entries.size - start;
	if (!read_header(&unit, &encoding, &abbreviations))
		return NULL;
	unit.plans = plans_at(units, abbreviations, encoding);
	entry_read(&unit.entries, unit.plans, &unit.root);
	if (unit.entries.failed)
		return NULL;
	unit.id = unit.id ?: entry_number(&unit.root, AT_DWO_ID);
	unit.base = entry_has(&unit.root, AT_LOW_PC) ? address_of(&unit, unit.root.of[AT_LOW_PC]) :
						       units->skeleton_base;
	return memo_offer_copy(&units->by_start, start, &unit, sizeof(unit));
}

static bool unit_holds(const struct unit *unit, u64 offset)
{
	return offset - unit->start < unit->length_size + unit->entries.size;
}

const struct unit *unit_around(struct units *units, u64 offset)
{
	const struct unit *unit;
	size_t after = 0;

	for (size_t count = units->starts.n; count; count /= 2)
		after += units->starts.v[after + count / 2] <= offset ? count - count / 2 : 0;
	if (!after)
		return NULL;
	unit = memo_get(&units->by_start, units->starts.v[after - 1]) ?:
		       read_unit(units, units->starts.v[after - 1]);
	return unit && unit_holds(unit, offset) ? unit : NULL;
}

/* The table of offsets that an index leads through. A split unit's is the first of its section. */
static struct cursor offsets_in(const struct unit *unit, enum debug_section section,
				enum attribute base, size_t header_size)
{
	struct cursor c = unit->file->of[section];

	if (!unit->file->is_split)
		return cursor_ahead(c, entry_number(&unit->root, base));
	return unit->type ? cursor_ahead(c, unit->length_size + header_size) : c;
}

static u64 offset_at(const struct unit *unit, struct cursor offsets, u64 index)
{
	const u8 size = unit->plans->encoding.offset_size;
	u64 offset;

	cursor_array(&offsets, index, size);
	offset = cursor_word(&offsets, size);
	return offsets.failed ? UINT64_MAX : offset;
}

static const char *string_at(struct cursor strings, u64 offset)
{
	cursor_bytes(&strings, offset);
	return cursor_string(&strings);
}

const char *unit_string(const struct unit *unit, struct form_value value)
{
	const struct units *file = unit->file;

	switch (value.form) {
	case DW_FORM_string:
		/* NOLINTNEXTLINE(performance-no-int-to-ptr): see struct form_value */
		return (const char *)(uintptr_t)value.number;
	case DW_FORM_strp:
		return string_at(file->of[DEBUG_STR], value.number);
	case DW_FORM_line_strp:
		return string_at(file->of[DEBUG_LINE_STR], value.number);
	case DW_FORM_strp_sup:
	case DW_FORM_GNU_strp_alt:
		return file->shared ? string_at(file->shared->of[DEBUG_STR], value.number) : NULL;
	case DW_FORM_strx:
	case DW_FORM_strx1 ... DW_FORM_strx4:
	case DW_FORM_GNU_str_index:
		return string_at(file->of[DEBUG_STR],
				 offset_at(unit,
					   offsets_in(unit, DEBUG_STR_OFFSETS, AT_STR_OFFSETS_BASE,
						      STR_OFFSETS_HEADER),
					   value.number));
	default:
		return NULL;
	}
}

const char *entry_string(const struct unit *unit, const struct debug_entry *entry,
			 enum attribute attribute)
{
	return entry_has(entry, attribute) ? unit_string(unit, entry->of[attribute]) : NULL;
}

/* Before version 5: pairs of offsets, where a first one of all ones sets the base. */
static void add_pairs(const struct unit *unit, u64 offset, struct pc_ranges *ranges, u64 owner)
{
	struct cursor c = cursor_ahead(unit->file->of[DEBUG_RANGES], offset);
	const u8 size = unit->plans->encoding.address_size;
	u64 base = unit->base;

	for (;;) {
		u64 start = cursor_word(&c, size), end = cursor_word(&c, size);

		if (c.failed || (!start && !end))
			return;
		if (start == UINT64_MAX >> (64 - 8 * size))
			base = end;
		else
			pc_ranges_extend(ranges, base + start, base + end, owner);
	}
}

static u64 take_listed_address(const struct unit *unit, struct cursor *c, u8 kind)
{
	if (kind == DW_RLE_base_addressx || kind == DW_RLE_startx_endx ||
	    kind == DW_RLE_startx_length)
		return indexed_address(unit, cursor_varint(c));
	return cursor_word(c, unit->plans->encoding.address_size);
}

static void add_list(const struct unit *unit, struct cursor c, struct pc_ranges *ranges, u64 owner)
{
	for (u64 base = unit->base;;) {
		u8 kind = cursor_u8(&c);
		u64 start, end;

		switch (kind) {
		case DW_RLE_base_address:
		case DW_RLE_base_addressx:
			base = take_listed_address(unit, &c, kind);
			continue;
		case DW_RLE_offset_pair:
			start = base + cursor_varint(&c);
			end = base + cursor_varint(&c);
			break;
		case DW_RLE_start_end:
		case DW_RLE_startx_endx:
			start = take_listed_address(unit, &c, kind);
			end = take_listed_address(unit, &c, kind);
			break;
		case DW_RLE_start_length:
		case DW_RLE_startx_length:
			start = take_listed_address(unit, &c, kind);
			end = start + cursor_varint(&c);
			break;
		default:
			return;
		}
		if (!c.failed)
			pc_ranges_extend(ranges, start, end, owner);
	}
}

static struct cursor list_at(const struct unit *unit, struct form_value value)
{
	struct cursor offsets;

	if (value.form != DW_FORM_rnglistx)
		return cursor_ahead(unit->file->of[DEBUG_RNGLISTS], value.number);
	offsets = offsets_in(unit, DEBUG_RNGLISTS, AT_RNGLISTS_BASE, RNGLISTS_HEADER);
	return cursor_ahead(offsets, offset_at(unit, offsets, value.number));
}

void entry_add_ranges(const struct unit *unit, const struct debug_entry *entry,
		      struct pc_ranges *ranges, u64 owner)
{
	if (entry_has(entry, AT_LOW_PC) && entry_has(entry, AT_HIGH_PC)) {
		const struct form_value high = entry->of[AT_HIGH_PC];
		bool is_length = high.form != DW_FORM_addr && !is_address_index(high.form);
		u64 start = address_of(unit, entry->of[AT_LOW_PC]);

		pc_ranges_extend(ranges, start,
				 is_length ? start + high.number : address_of(unit, high), owner);
	} else if (entry_has(entry, AT_RANGES) && unit->type) {
		add_list(unit, list_at(unit, entry->of[AT_RANGES]), ranges, owner);
	} else if (entry_has(entry, AT_RANGES)) {
		add_pairs(unit, entry->of[AT_RANGES].number, ranges, owner);
	}
}

static bool is_within_unit(u16 form)
{
	return form >= DW_FORM_ref1 && form <= DW_FORM_ref_udata;
}

bool entry_skip_children(const struct unit *unit, const struct debug_entry *entry, struct cursor *c)
{
	u64 place = entry_number(entry, AT_SIBLING) - unit->length_size;

	if (!entry_has(entry, AT_SIBLING) || !is_within_unit(entry->of[AT_SIBLING].form) ||
	    place < c->at || place > c->size)
		return false;
	c->at = place;
	return true;
}

const struct unit *entry_follow(const struct unit *unit, struct debug_entry *entry,
				enum attribute attribute)
{
	const u16 form = entry->of[attribute].form;
	u64 offset = entry->of[attribute].number;
	struct cursor c;

	if (is_within_unit(form))
		offset += unit->start;
	else if (form == DW_FORM_ref_addr)
		unit = unit_holds(unit, offset) ? unit : unit_around(unit->file, offset);
	else if (unit->file->shared && (form == DW_FORM_GNU_ref_alt || form == DW_FORM_ref_sup4 ||
					form == DW_FORM_ref_sup8))
		unit = unit_around(unit->file->shared, offset);
	else
		unit = NULL;
	if (!unit)
		return NULL;
	c = unit_cursor(unit, offset - unit->start - unit->length_size);
	entry_read(&c, unit->plans, entry);
	return c.failed ? NULL : unit;
}
