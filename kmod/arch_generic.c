// SPDX-License-Identifier: GPL-2.0
/* The portable fallback: the user's instruction, and no user frames or registers. */
#include <linux/perf_event.h>

#include "arch.h"

const u64 perfx_arch_regs_mask;
const bool perfx_arch_has_breakpoints;

/* Where the kernel has the upper half of the addresses, this takes in all of it. */
unsigned long perfx_arch_kernel_start(void)
{
	return ~(ULONG_MAX >> 1);
}

unsigned int perfx_arch_walk_user(u64 *to, unsigned int room, struct pt_regs *regs)
{
	*to = instruction_pointer(regs);
	return 1;
}

bool perfx_arch_ip_is_exact(const struct pt_regs *regs)
{
	return false;
}

bool perfx_arch_user_regs_are_saved(struct pt_regs *regs)
{
	return !in_nmi();
}

/* An empty perfx_arch_regs_mask keeps every event from reaching these two. */
u64 perfx_arch_user_regs(u64 *to, u64 mask, struct pt_regs *regs)
{
	return PERF_SAMPLE_REGS_ABI_NONE;
}

size_t perfx_arch_copy_stack(void *to, unsigned long sp, size_t size)
{
	return 0;
}
