/* SPDX-License-Identifier: GPL-2.0 */
/* Call frame information: how to get from a function's registers to its caller's. */
#ifndef PERFX_SYMBOLS_UNWIND_CFI_H
#define PERFX_SYMBOLS_UNWIND_CFI_H

#include "symbols/provenance.h"

struct binary;

/* Enough for the general registers and the program counter of every supported architecture. */
#define CFI_REGISTERS 33

/* A thread's registers by DWARF number, and the top of its stack. */
struct cpu_state {
	u64 regs[CFI_REGISTERS];
	u64 known; /* a bit for each of them */
	struct cursor stack;
	u64 stack_start;
	u8 word_size;
	bool ran_out; /* a read went beyond the stack */
};

/* Where a register's value in the caller is. The frame is the stack pointer's value there. */
enum rule_kind {
	RULE_UNDEFINED,
	RULE_REGISTER_PLUS,
	RULE_FRAME_PLUS,
	RULE_SAVED_IN_FRAME,
	RULE_EXPRESSION,
	RULE_SAVED_AT_EXPRESSION,
};

/* Neither this nor a row has padding, so that rows can be hashed. */
struct cfi_rule {
	u8 reg; /* the one that it recovers */
	u8 base;
	u16 kind;
	u32 size; /* of the expression */
	union {
		u64 offset;
		const u8 *expression;
	};
};

/* What holds at one instruction. A register without a rule keeps its value. */
struct cfi_row {
	struct cfi_rule frame;
	u32 rule_count;
	u8 return_reg;
	bool is_plain; /* every rule is RULE_SAVED_IN_FRAME */
	bool is_outermost;
	bool is_signal_frame;
	struct cfi_rule rules[];
};

/* Any thread may use it; the rows are constant. */
struct cfi;

/* Begins to read the tables of a loaded binary on the pool. */
void cfi_start(struct binary *binary);
/* @binary must be loaded, and have code or a jitdump. */
struct cfi *cfi_open(struct binary *binary);
void cfi_free(struct cfi *cfi);
/* The row for the instruction at this file offset, worked out once; NULL if there is none. */
const struct cfi_row *cfi_row_at(struct cfi *cfi, u64 offset);
/* Whether the file has these instructions at @offset, worked out once. They must not vary. */
bool cfi_code_is(struct cfi *cfi, u64 offset, const void *code, u8 size);

/* Turns @state into the caller's. Fails if the frame cannot be found. */
bool cfi_apply(const struct cfi_row *row, struct cpu_state *state, u8 sp_reg);

static inline bool cpu_state_read(struct cpu_state *state, u64 address, u64 *value)
{
	struct cursor word = cursor_ahead(state->stack, address - state->stack_start);

	*value = cursor_word(&word, state->word_size);
	state->ran_out |= word.failed && address >= state->stack_start;
	return !word.failed;
}

static inline bool cpu_state_get(const struct cpu_state *state, u64 reg, u64 *value)
{
	if (reg >= CFI_REGISTERS || !(state->known & BIT_ULL(reg)))
		return false;
	*value = state->regs[reg];
	return true;
}

static inline void cpu_state_set(struct cpu_state *state, u8 reg, u64 value)
{
	state->regs[reg] = state->word_size == sizeof(u32) ? (u32)value : value;
	state->known |= BIT_ULL(reg);
}

/* The expression starts with @frame on its stack, unless that is NULL. */
bool expression_evaluate(const struct cfi_rule *rule, struct cpu_state *state, const u64 *frame,
			 u64 *value);

#endif
