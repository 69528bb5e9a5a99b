/* SPDX-License-Identifier: GPL-2.0 */
/* perf's names for the registers, branches and page sizes in a sample. */
#ifndef PERFX_FORMAT_CPU_NAMES_H
#define PERFX_FORMAT_CPU_NAMES_H

#include "base/text.h"

#define REGISTER_COUNT 64

/* By bit of sample_regs_user or sample_regs_intr. */
struct register_names {
	char of[REGISTER_COUNT][12];
};

/* @arch is the recording's, as uname gives it; NULL means this machine's. */
void register_names_init(struct register_names *names, const char *arch);

/* The flags word of a branch entry. */
#define BRANCH_MISPREDICTED    BIT_ULL(0)
#define BRANCH_PREDICTED       BIT_ULL(1)
#define BRANCH_IN_TRANSACTION  BIT_ULL(2)
#define BRANCH_ABORTED	       BIT_ULL(3)
#define BRANCH_CYCLES(flags)   ((u16)((flags) >> 4))
#define BRANCH_RESERVED(flags) ((flags) >> 33)

/* Both give "" where the hardware did not say. */
const char *branch_kind_name(u64 flags);
const char *branch_speculation_name(u64 flags);

/* As "4K" or "1024M": the largest unit that leaves at least 2. */
void text_byte_size(struct text *out, u64 bytes);
/* The same, or "N/A" for 0. */
void text_page_size(struct text *out, u64 bytes);

#endif
