/* SPDX-License-Identifier: GPL-2.0 */
/* Call frame information: how to get from a function's registers to its caller's. */
#ifndef PERFX_SYMBOLS_UNWIND_CFI_H
#define PERFX_SYMBOLS_UNWIND_CFI_H

#include <elfutils/libdw.h>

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

/*
 * A DWARF expression; the commonest forms are reduced to a register or the frame, plus an offset.
 */
struct cfi_rule {
	u8 reg; /* the one that it recovers */
	enum {
		RULE_EXPRESSION,
		RULE_REGISTER_PLUS,
		RULE_SAVED_IN_FRAME
	} kind;
	u8 base;
	u64 offset;
	const Dwarf_Op *ops;
	size_t count;
};

/* What holds at one instruction. A register without a rule keeps its value. */
struct cfi_row {
	struct cfi_rule frame;
	u8 return_reg;
	bool is_outermost;
	bool is_signal_frame;
	u8 rule_count;
	struct cfi_rule rules[];
};

/* One thread uses it at a time; the rows are constant. */
struct cfi;

/*
 * @binary must be loaded, have code or a jitdump, and outlast the result. Registers from @reg_count
 * on are ignored.
 */
struct cfi *cfi_new(const struct binary *binary, u8 reg_count);
void cfi_free(struct cfi *cfi);
/* The row for the instruction at this file offset, worked out once; NULL if there is none. */
const struct cfi_row *cfi_row_at(struct cfi *cfi, u64 offset);
/* Whether the file has these instructions at @offset, worked out once. They must not vary. */
bool cfi_code_is(struct cfi *cfi, u64 offset, const void *code, u8 size);

/* Turns @state into the caller's. Fails if the frame cannot be found. */
bool cfi_apply(const struct cfi_row *row, struct cpu_state *state, u8 sp_reg);

bool cpu_state_read(struct cpu_state *state, u64 address, u64 *value);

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

/* Gives the value of the register that @ops describe; with @frame NULL, the frame's address. */
bool expression_evaluate(const Dwarf_Op *ops, size_t count, struct cpu_state *state,
			 const u64 *frame, u64 *value);

#endif
