// SPDX-License-Identifier: GPL-2.0
#include "symbols/dwarf/entries.h"

#include <dwarf.h>

#define ATTRIBUTES_MAX 1024 /* of one entry */
#define VARIES	       (-1)

/* Steps over some bytes, then over one value. */
struct entry_stride {
	u16 skip, form;
	u32 constant; /* for DW_FORM_implicit_const */
	u8 attribute; /* ATTRIBUTES if the value is not kept */
};

struct entry_plan {
	u32 code, first;
	u16 strides, last_skip;
	u16 tag;
	bool has_children;
};

static __always_inline int form_size(u64 form, struct encoding encoding)
{
	switch (form) {
	case DW_FORM_flag_present:
	case DW_FORM_implicit_const:
		return 0;
	case DW_FORM_data1:
	case DW_FORM_flag:
	case DW_FORM_ref1:
	case DW_FORM_strx1:
	case DW_FORM_addrx1:
		return 1;
	case DW_FORM_data2:
	case DW_FORM_ref2:
	case DW_FORM_strx2:
	case DW_FORM_addrx2:
		return 2;
	case DW_FORM_strx3:
	case DW_FORM_addrx3:
		return 3;
	case DW_FORM_data4:
	case DW_FORM_ref4:
	case DW_FORM_ref_sup4:
	case DW_FORM_strx4:
	case DW_FORM_addrx4:
		return 4;
	case DW_FORM_data8:
	case DW_FORM_ref8:
	case DW_FORM_ref_sig8:
	case DW_FORM_ref_sup8:
		return 8;
	case DW_FORM_data16:
		return 16;
	case DW_FORM_addr:
		return encoding.address_size;
	case DW_FORM_ref_addr:
		return encoding.version == 2 ? encoding.address_size : encoding.offset_size;
	case DW_FORM_strp:
	case DW_FORM_line_strp:
	case DW_FORM_strp_sup:
	case DW_FORM_sec_offset:
	case DW_FORM_GNU_ref_alt:
	case DW_FORM_GNU_strp_alt:
		return encoding.offset_size;
	default:
		return VARIES;
	}
}

static u32 read_three_bytes(struct cursor *c)
{
	const bool is_big = c->swapped != (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
	u32 first = cursor_u8(c), rest = cursor_u16(c);

	return is_big ? first << 16 | rest : rest << 8 | first;
}

static __always_inline u64 read_fixed(struct cursor *c, int size)
{
	switch (size) {
	case 1:
		return cursor_u8(c);
	case 2:
		return cursor_u16(c);
	case 3:
		return read_three_bytes(c);
	case 4:
	case 8:
		return cursor_word(c, size);
	default:
		cursor_bytes(c, size);
		return 0;
	}
}

static __always_inline u64 read_varying(struct cursor *c, u64 form)
{
	switch (form) {
	case DW_FORM_udata:
	case DW_FORM_ref_udata:
	case DW_FORM_strx:
	case DW_FORM_addrx:
	case DW_FORM_loclistx:
	case DW_FORM_rnglistx:
	case DW_FORM_GNU_addr_index:
	case DW_FORM_GNU_str_index:
		return cursor_varint(c);
	case DW_FORM_sdata:
		return cursor_signed_varint(c);
	case DW_FORM_string:
		return (uintptr_t)cursor_string(c);
	case DW_FORM_block:
	case DW_FORM_exprloc:
		cursor_bytes(c, cursor_varint(c));
		return 0;
	case DW_FORM_block1:
		cursor_bytes(c, cursor_u8(c));
		return 0;
	case DW_FORM_block2:
		cursor_bytes(c, cursor_u16(c));
		return 0;
	case DW_FORM_block4:
		cursor_bytes(c, cursor_u32(c));
		return 0;
	default:
		c->failed = true;
		return 0;
	}
}

static __always_inline struct form_value read_value(struct cursor *c, u64 form,
						    struct encoding encoding)
{
	int size;

	if (unlikely(form == DW_FORM_indirect))
		form = cursor_varint(c);
	size = form_size(form, encoding);
	return (struct form_value){ size == VARIES ? read_varying(c, form) : read_fixed(c, size),
				    form };
}

struct form_value form_read(struct cursor *c, u64 form, struct encoding encoding)
{
	return read_value(c, form, encoding);
}

static bool is_described(u64 tag)
{
	return tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine ||
	       tag == DW_TAG_entry_point || tag == DW_TAG_compile_unit ||
	       tag == DW_TAG_partial_unit || tag == DW_TAG_skeleton_unit;
}

static enum attribute attribute_named(u64 name)
{
	switch (name) {
	case DW_AT_sibling:
		return AT_SIBLING;
	case DW_AT_name:
		return AT_NAME;
	case DW_AT_linkage_name:
	case DW_AT_MIPS_linkage_name:
		return AT_LINKAGE_NAME;
	case DW_AT_low_pc:
		return AT_LOW_PC;
	case DW_AT_high_pc:
		return AT_HIGH_PC;
	case DW_AT_ranges:
		return AT_RANGES;
	case DW_AT_abstract_origin:
		return AT_ORIGIN;
	case DW_AT_specification:
		return AT_SPECIFICATION;
	case DW_AT_call_file:
		return AT_CALL_FILE;
	case DW_AT_call_line:
		return AT_CALL_LINE;
	case DW_AT_stmt_list:
		return AT_LINES;
	case DW_AT_comp_dir:
		return AT_FOLDER;
	case DW_AT_addr_base:
	case DW_AT_GNU_addr_base:
		return AT_ADDR_BASE;
	case DW_AT_str_offsets_base:
		return AT_STR_OFFSETS_BASE;
	case DW_AT_rnglists_base:
		return AT_RNGLISTS_BASE;
	case DW_AT_GNU_ranges_base:
		return AT_GNU_RANGES_BASE;
	case DW_AT_dwo_name:
	case DW_AT_GNU_dwo_name:
		return AT_DWO_NAME;
	case DW_AT_GNU_dwo_id:
		return AT_DWO_ID;
	default:
		return ATTRIBUTES;
	}
}

static bool add_plan(struct entry_plans *plans, struct cursor *table)
{
	u64 code = cursor_varint(table), tag = cursor_varint(table);
	struct entry_plan plan = { .code = code, .first = plans->strides.n, .tag = tag };
	const bool described = is_described(tag);

	if (!code || !tag || code != plan.code || tag != plan.tag)
		return false;
	plan.has_children = cursor_u8(table);
	for (int count = 0; count < ATTRIBUTES_MAX; count++) {
		u64 name = cursor_varint(table), form = cursor_varint(table);
		u32 constant = form == DW_FORM_implicit_const ? cursor_signed_varint(table) : 0;
		enum attribute attribute =
			described || name == DW_AT_sibling ? attribute_named(name) : ATTRIBUTES;
		int size = form_size(form, plans->encoding);

		if (table->failed || form > UINT16_MAX)
			return false;
		if (!name && !form) {
			vec_push(&plans->plans, plan);
			return true;
		}
		if (attribute == ATTRIBUTES && size != VARIES) {
			plan.last_skip += size;
			continue;
		}
		vec_push(&plans->strides,
			 ((struct entry_stride){ plan.last_skip, form, constant, attribute }));
		plan.strides++;
		plan.last_skip = 0;
	}
	return false;
}

static int by_code(const void *a, const void *b)
{
	return compare(((const struct entry_plan *)a)->code, ((const struct entry_plan *)b)->code);
}

struct entry_plans *entry_plans_new(struct cursor table, struct encoding encoding)
{
	struct entry_plans *plans = xcalloc(1, sizeof(*plans));
	bool is_dense = true;

	plans->encoding = encoding;
	while (add_plan(plans, &table))
		is_dense &= plans->plans.v[plans->plans.n - 1].code == plans->plans.n;
	if (!is_dense)
		vec_sort(&plans->plans, by_code);
	return plans;
}

void entry_plans_free(void *table)
{
	struct entry_plans *plans = table;

	vec_free(&plans->plans);
	vec_free(&plans->strides);
	free(plans);
}

static const struct entry_plan *plan_for(const struct entry_plans *plans, u64 code)
{
	if (likely(code - 1 < plans->plans.n && plans->plans.v[code - 1].code == code))
		return &plans->plans.v[code - 1];
	if (!plans->plans.n || code > UINT32_MAX)
		return NULL;
	return bsearch(&(struct entry_plan){ .code = code }, plans->plans.v, plans->plans.n,
		       sizeof(*plans->plans.v), by_code);
}

void entry_read(struct cursor *place, const struct entry_plans *plans, struct debug_entry *entry)
{
	static const struct entry_plan end_of_list;
	struct cursor c = *place; /* a copy stays in registers */
	u64 code = cursor_varint(&c);
	const struct entry_plan *plan = code ? plan_for(plans, code) : &end_of_list;

	entry->present = 0;
	for (u32 i = 0; plan && i < plan->strides; i++) {
		const struct entry_stride *stride = &plans->strides.v[plan->first + i];
		struct form_value value;

		cursor_bytes(&c, stride->skip);
		value = read_value(&c, stride->form, plans->encoding);
		if (stride->attribute == ATTRIBUTES)
			continue;
		value.number += stride->constant;
		entry->of[stride->attribute] = value;
		entry->present |= BIT_ULL(stride->attribute);
	}
	if (likely(plan))
		cursor_bytes(&c, plan->last_skip);
	place->at = c.at;
	place->failed = c.failed || !plan;
	entry->tag = place->failed ? 0 : plan->tag;
	entry->has_children = !place->failed && plan->has_children;
	entry->present = place->failed ? 0 : entry->present;
}
