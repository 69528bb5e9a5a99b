// SPDX-License-Identifier: GPL-2.0
/* The portable fallback: kernel callchains, the user's instruction, and no user registers. */
#include <linux/perf_event.h>
#include <linux/stacktrace.h>

#include "arch.h"

#define MAX_FRAMES 48 /* they are gathered on the stack */

const u64 perfx_arch_regs_mask;
/* Where the kernel has the upper half of the addresses, this takes in all of it. */
const unsigned long perfx_arch_kernel_start = ~(ULONG_MAX >> 1);

unsigned int perfx_arch_walk_kernel(u64 *to, unsigned int room, struct pt_regs *regs)
{
	unsigned long frames[MAX_FRAMES];
	unsigned int count = 0;
	unsigned int found = 0;
	unsigned int i = 0;

#ifdef CONFIG_STACKTRACE
	found = stack_trace_save(frames, ARRAY_SIZE(frames), 0);
#endif
	/* The trace starts here, so skip to the frame that the event fired in. */
	to[count++] = instruction_pointer(regs);
	while (i < found && frames[i] != to[0])
		i++;
	while (++i < found && count < room)
		to[count++] = frames[i];
	return count;
}

unsigned int perfx_arch_walk_user(u64 *to, unsigned int room, struct pt_regs *regs)
{
	*to = instruction_pointer(regs);
	return 1;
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
