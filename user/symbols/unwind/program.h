/* SPDX-License-Identifier: GPL-2.0 */
/* The instructions that say, for each address of one function, where its caller's registers are. */
#ifndef PERFX_SYMBOLS_UNWIND_PROGRAM_H
#define PERFX_SYMBOLS_UNWIND_PROGRAM_H

#include "symbols/unwind/cfi.h"

#define ENCODING_FORM 0x0f /* of a DW_EH_PE_* value; the rest says what it is relative to */

struct frame_program {
	struct cursor initial, own; /* the first is common to many functions */
	u64 base; /* the address of the start of the cursor ->own */
	u64 start; /* of the function */
	u64 code_factor, return_reg;
	s64 data_factor;
	u8 encoding, word_size; /* of addresses */
	bool is_signal_frame;
};

/* @base is the address of the start of @c. */
u64 take_encoded(struct cursor *c, u8 encoding, u64 base, u8 word_size);
/* @row has room for every register. Those from @reg_count on are left out. */
bool frame_program_run(const struct frame_program *program, u64 address, u8 reg_count,
		       struct cfi_row *row);

#endif
