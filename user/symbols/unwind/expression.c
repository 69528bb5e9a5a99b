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
	const u64 *frame;
	u64 values[DEPTH];
	size_t depth;
	bool is_value; /* as opposed to the address at which the value is saved */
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

static bool run_on_stack(struct evaluation *e, const Dwarf_Op *op)
{
	u64 *top = &e->values[e->depth - 1];

	switch (op->atom) {
	case DW_OP_deref:
		return cpu_state_read(e->state, *top, top);
	case DW_OP_plus_uconst:
		*top += op->number;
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
		return --e->depth && combine(op->atom, top - 1, *top);
	}
}

static bool run(struct evaluation *e, const Dwarf_Op *op)
{
	switch (op->atom) {
	case DW_OP_lit0 ... DW_OP_lit31:
		return push(e, op->atom - DW_OP_lit0);
	case DW_OP_const1u ... DW_OP_consts:
		return push(e, op->number);
	case DW_OP_breg0 ... DW_OP_breg31:
		return push_register(e, op->atom - DW_OP_breg0, op->number);
	case DW_OP_bregx:
		return push_register(e, op->number, op->number2);
	case DW_OP_regx:
		e->is_value = true;
		return push_register(e, op->number, 0);
	case DW_OP_call_frame_cfa:
		return e->frame && push(e, *e->frame);
	case DW_OP_stack_value:
		e->is_value = true;
		return true;
	case DW_OP_nop:
		return true;
	default:
		return e->depth && run_on_stack(e, op);
	}
}

bool expression_evaluate(const Dwarf_Op *ops, size_t count, struct cpu_state *state,
			 const u64 *frame, u64 *value)
{
	struct evaluation e;

	e.state = state;
	e.frame = frame;
	e.depth = 0;
	e.is_value = !frame;
	for (size_t i = 0; i < count; i++) {
		if (!run(&e, &ops[i]))
			return false;
	}
	if (!e.depth)
		return false;
	*value = e.values[e.depth - 1];
	return e.is_value || cpu_state_read(state, *value, value);
}
