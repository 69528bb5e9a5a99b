// SPDX-License-Identifier: GPL-2.0
#include "symbols/unwind/program.h"

#include <dwarf.h>

#define OPERAND		 0x3f /* of the three instructions that hold one */
#define REMEMBERED_MAX	 16
#define CFA_SIGN_WITH_PC 0x2c /* arm64's, and newer than the oldest <dwarf.h> that we build with */

struct rules {
	u64 given; /* a bit for each of ->of that is set */
	struct cfi_rule frame, of[CFI_REGISTERS];
};

struct interpreter {
	const struct frame_program *program;
	u8 reg_count;
	u64 location;
	struct rules now, initial, remembered[REMEMBERED_MAX];
	size_t depth;
};

static u64 take_form(struct cursor *c, u8 form, u8 word_size)
{
	switch (form) {
	case DW_EH_PE_absptr:
		return cursor_word(c, word_size);
	case DW_EH_PE_uleb128:
		return cursor_varint(c);
	case DW_EH_PE_sleb128:
		return cursor_signed_varint(c);
	case DW_EH_PE_udata2:
		return cursor_u16(c);
	case DW_EH_PE_sdata2:
		return (s16)cursor_u16(c);
	case DW_EH_PE_udata4:
		return cursor_u32(c);
	case DW_EH_PE_sdata4:
		return (s32)cursor_u32(c);
	case DW_EH_PE_udata8:
	case DW_EH_PE_sdata8:
		return cursor_u64(c);
	default:
		c->failed = true;
		return 0;
	}
}

u64 take_encoded(struct cursor *c, u8 encoding, u64 base, u8 word_size)
{
	const u8 origin = encoding & ~(ENCODING_FORM | DW_EH_PE_indirect);
	u64 value = origin == DW_EH_PE_pcrel ? base + c->at : 0;

	c->failed |= origin != DW_EH_PE_absptr && origin != DW_EH_PE_pcrel;
	value += take_form(c, encoding & ENCODING_FORM, word_size);
	return word_size == sizeof(u32) ? (u32)value : value;
}

static void set(struct interpreter *in, u64 reg, struct cfi_rule rule)
{
	if (reg >= in->reg_count)
		return;
	rule.reg = reg;
	in->now.of[reg] = rule;
	in->now.given |= BIT_ULL(reg);
}

static void forget(struct interpreter *in, u64 reg)
{
	if (reg < in->reg_count)
		in->now.given &= ~BIT_ULL(reg);
}

static void restore(struct interpreter *in, u64 reg)
{
	if (reg < in->reg_count && (in->initial.given & BIT_ULL(reg)))
		set(in, reg, in->initial.of[reg]);
	else
		forget(in, reg);
}

static struct cfi_rule take_expression(struct cursor *c, enum rule_kind kind)
{
	const struct cursor bytes = cursor_part(c, cursor_varint(c));

	return (struct cfi_rule){ .kind = kind, .size = bytes.size, .expression = bytes.data };
}

static u8 take_base(struct cursor *c)
{
	return min_t(u64, cursor_varint(c), CFI_REGISTERS);
}

static struct cfi_rule in_frame(const struct interpreter *in, enum rule_kind kind, u64 factored)
{
	return (struct cfi_rule){ .kind = kind, .offset = factored * in->program->data_factor };
}

/* These all start with the register. */
static void run_for_register(struct interpreter *in, u8 opcode, struct cursor *c)
{
	const u64 reg = cursor_varint(c);

	switch (opcode) {
	case DW_CFA_offset_extended:
		set(in, reg, in_frame(in, RULE_SAVED_IN_FRAME, cursor_varint(c)));
		break;
	case DW_CFA_offset_extended_sf:
		set(in, reg, in_frame(in, RULE_SAVED_IN_FRAME, cursor_signed_varint(c)));
		break;
	case DW_CFA_GNU_negative_offset_extended:
		set(in, reg, in_frame(in, RULE_SAVED_IN_FRAME, -cursor_varint(c)));
		break;
	case DW_CFA_val_offset:
		set(in, reg, in_frame(in, RULE_FRAME_PLUS, cursor_varint(c)));
		break;
	case DW_CFA_val_offset_sf:
		set(in, reg, in_frame(in, RULE_FRAME_PLUS, cursor_signed_varint(c)));
		break;
	case DW_CFA_register:
		set(in, reg, (struct cfi_rule){ .kind = RULE_REGISTER_PLUS, .base = take_base(c) });
		break;
	case DW_CFA_expression:
		set(in, reg, take_expression(c, RULE_SAVED_AT_EXPRESSION));
		break;
	case DW_CFA_val_expression:
		set(in, reg, take_expression(c, RULE_EXPRESSION));
		break;
	case DW_CFA_undefined:
		set(in, reg, (struct cfi_rule){ .kind = RULE_UNDEFINED });
		break;
	case DW_CFA_same_value:
		forget(in, reg);
		break;
	case DW_CFA_restore_extended:
		restore(in, reg);
		break;
	default:
		c->failed = true;
	}
}

static void move_frame(struct interpreter *in, u8 base, u64 offset)
{
	in->now.frame =
		(struct cfi_rule){ .kind = RULE_REGISTER_PLUS, .base = base, .offset = offset };
}

static void run_for_frame(struct interpreter *in, u8 opcode, struct cursor *c)
{
	const struct cfi_rule old = in->now.frame;
	const bool has_base = opcode == DW_CFA_def_cfa || opcode == DW_CFA_def_cfa_sf ||
			      opcode == DW_CFA_def_cfa_register;
	const u8 base = has_base ? take_base(c) : old.base;

	if (opcode == DW_CFA_def_cfa_register)
		move_frame(in, base, old.offset);
	else if (opcode == DW_CFA_def_cfa || opcode == DW_CFA_def_cfa_offset)
		move_frame(in, base, cursor_varint(c));
	else
		move_frame(in, base, (u64)cursor_signed_varint(c) * in->program->data_factor);
	/* Half a rule cannot replace an expression. */
	if (old.kind == RULE_EXPRESSION && opcode != DW_CFA_def_cfa && opcode != DW_CFA_def_cfa_sf)
		in->now.frame.kind = RULE_UNDEFINED;
}

static void run_extended(struct interpreter *in, u8 opcode, struct cursor *c)
{
	const struct frame_program *program = in->program;

	switch (opcode) {
	case DW_CFA_nop:
	case DW_CFA_GNU_window_save: /* on arm64, it says that the return address is signed */
	case CFA_SIGN_WITH_PC:
		break;
	case DW_CFA_GNU_args_size:
		cursor_varint(c);
		break;
	case DW_CFA_set_loc:
		in->location =
			take_encoded(c, program->encoding, program->base, program->word_size);
		break;
	case DW_CFA_advance_loc1:
		in->location += cursor_u8(c) * program->code_factor;
		break;
	case DW_CFA_advance_loc2:
		in->location += cursor_u16(c) * program->code_factor;
		break;
	case DW_CFA_advance_loc4:
		in->location += cursor_u32(c) * program->code_factor;
		break;
	case DW_CFA_remember_state:
		c->failed |= in->depth == REMEMBERED_MAX;
		if (!c->failed)
			in->remembered[in->depth++] = in->now;
		break;
	case DW_CFA_restore_state:
		c->failed |= !in->depth;
		if (!c->failed)
			in->now = in->remembered[--in->depth];
		break;
	case DW_CFA_def_cfa_expression:
		in->now.frame = take_expression(c, RULE_EXPRESSION);
		break;
	case DW_CFA_def_cfa:
	case DW_CFA_def_cfa_sf:
	case DW_CFA_def_cfa_register:
	case DW_CFA_def_cfa_offset:
	case DW_CFA_def_cfa_offset_sf:
		run_for_frame(in, opcode, c);
		break;
	default:
		run_for_register(in, opcode, c);
	}
}

static bool run_up_to(struct interpreter *in, struct cursor c, u64 address)
{
	while (cursor_left(&c) && in->location <= address) {
		const u8 opcode = cursor_u8(&c), operand = opcode & OPERAND;

		if (opcode == operand)
			run_extended(in, opcode, &c);
		else if (opcode - operand == DW_CFA_advance_loc)
			in->location += operand * in->program->code_factor;
		else if (opcode - operand == DW_CFA_offset)
			set(in, operand, in_frame(in, RULE_SAVED_IN_FRAME, cursor_varint(&c)));
		else
			restore(in, operand);
	}
	return !c.failed;
}

bool frame_program_run(const struct frame_program *program, u64 address, u8 reg_count,
		       struct cfi_row *row)
{
	struct interpreter in; /* too large to be zeroed for each row */

	in.program = program;
	in.reg_count = reg_count;
	in.location = program->start;
	in.depth = 0;
	in.now.given = 0;
	in.now.frame = (struct cfi_rule){ .kind = RULE_UNDEFINED };
	in.initial.given = 0;
	if (!run_up_to(&in, program->initial, address))
		return false;
	in.initial = in.now;
	if (!run_up_to(&in, program->own, address) || in.now.frame.kind == RULE_UNDEFINED ||
	    program->return_reg >= reg_count)
		return false;
	*row = (struct cfi_row){ .frame = in.now.frame,
				 .return_reg = program->return_reg,
				 .is_signal_frame = program->is_signal_frame };
	for (u64 left = in.now.given; left; left &= left - 1) {
		const struct cfi_rule *rule = &in.now.of[__builtin_ctzll(left)];

		if (rule->kind != RULE_UNDEFINED)
			row->rules[row->rule_count++] = *rule;
		else if (rule->reg == row->return_reg)
			row->is_outermost = true;
	}
	return true;
}
