// SPDX-License-Identifier: GPL-2.0
/*
 * The DWARF expressions that call frame information uses: PLTs, signal frames and realigned
 * stacks.
 */
#include <dwarf.h>

#include "symbols/unwind/cfi.h"

#define DEPTH 32

struct evaluation {
	struct cpu_state *state;
	struct cursor code;
	u64 values[DEPTH];
	size_t depth;
};

static bool push(struct evaluation *e, u64 value)
{
	if (e->depth == DEPTH)
		return false;
	e->values[e->depth++] = value;
	return true;
}

static bool push_register(struct evaluation *e, u64 reg, u64 offset)
{
	u64 value;

	return cpu_state_get(e->state, reg, &value) && push(e, value + offset);
}

static bool combine(u8 atom, u64 *left, u64 right)
{
	int order = compare((s64)*left, (s64)right);

	switch (atom) {
	case DW_OP_plus:
		*left += right;
		return true;
	case DW_OP_minus:
		*left -= right;
		return true;
	case DW_OP_mul:
		*left *= right;
		return true;
	case DW_OP_and:
		*left &= right;
		return true;
	case DW_OP_or:
		*left |= right;
		return true;
	case DW_OP_xor:
		*left ^= right;
		return true;
	case DW_OP_shl:
		*left = right < 64 ? *left << right : 0;
		return true;
	case DW_OP_shr:
		*left = right < 64 ? *left >> right : 0;
		return true;
	case DW_OP_eq:
	case DW_OP_ne:
		*left = !order == (atom == DW_OP_eq);
		return true;
	case DW_OP_ge:
	case DW_OP_lt:
		*left = (order < 0) == (atom == DW_OP_lt);
		return true;
	case DW_OP_gt:
	case DW_OP_le:
		*left = (order > 0) == (atom == DW_OP_gt);
		return true;
	default:
		return false;
	}
}

static bool run_on_stack(struct evaluation *e, u8 atom)
{
	u64 *top = &e->values[e->depth - 1];

	switch (atom) {
	case DW_OP_deref:
		return cpu_state_read(e->state, *top, top);
	case DW_OP_plus_uconst:
		*top += cursor_varint(&e->code);
		return true;
	case DW_OP_neg:
		*top = -*top;
		return true;
	case DW_OP_not:
		*top = ~*top;
		return true;
	case DW_OP_dup:
		return push(e, *top);
	case DW_OP_over:
		return e->depth > 1 && push(e, top[-1]);
	case DW_OP_swap:
		if (e->depth > 1)
			swap(top[0], top[-1]);
		return e->depth > 1;
	case DW_OP_drop:
		e->depth--;
		return true;
	default:
		return --e->depth && combine(atom, top - 1, *top);
	}
}

static u64 take_constant(struct cursor *c, u8 atom)
{
	switch (atom) {
	case DW_OP_const1u:
		return cursor_u8(c);
	case DW_OP_const1s:
		return (s8)cursor_u8(c);
	case DW_OP_const2u:
		return cursor_u16(c);
	case DW_OP_const2s:
		return (s16)cursor_u16(c);
	case DW_OP_const4u:
		return cursor_u32(c);
	case DW_OP_const4s:
		return (s32)cursor_u32(c);
	case DW_OP_constu:
		return cursor_varint(c);
	case DW_OP_consts:
		return cursor_signed_varint(c);
	default:
		return cursor_u64(c);
	}
}

static bool run(struct evaluation *e, u8 atom)
{
	u64 reg;

	switch (atom) {
	case DW_OP_lit0 ... DW_OP_lit31:
		return push(e, atom - DW_OP_lit0);
	case DW_OP_const1u ... DW_OP_consts:
		return push(e, take_constant(&e->code, atom));
	case DW_OP_breg0 ... DW_OP_breg31:
	case DW_OP_bregx:
		reg = atom == DW_OP_bregx ? cursor_varint(&e->code) : (u64)atom - DW_OP_breg0;
		return push_register(e, reg, cursor_signed_varint(&e->code));
	case DW_OP_nop:
		return true;
	default:
		return e->depth && run_on_stack(e, atom);
	}
}

bool expression_evaluate(const struct cfi_rule *rule, struct cpu_state *state, const u64 *frame,
			 u64 *value)
{
	struct evaluation e;

	e.state = state;
	e.code = cursor_over(rule->expression, rule->size, state->stack.swapped);
	e.depth = 0;
	if (frame)
		push(&e, *frame);
	while (cursor_left(&e.code)) {
		if (!run(&e, cursor_u8(&e.code)))
			return false;
	}
	if (!e.depth || e.code.failed)
		return false;
	*value = e.values[e.depth - 1];
	return rule->kind == RULE_EXPRESSION || cpu_state_read(state, *value, value);
}
