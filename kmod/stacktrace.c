// SPDX-License-Identifier: GPL-2.0
/*
 * Kernel callchains where the unwinder that starts from registers is not exported. A trace of our
 * own stack passes through the interrupted frame, so the callchain is its rest. Unlike a walk of
 * the frame pointers, it also sees through the trampolines of return probes and the graph tracer.
 */
#include <linux/stacktrace.h>

#include "arch.h"

unsigned int perfx_arch_walk_kernel(u64 *to, unsigned int room, struct pt_regs *regs)
{
	const unsigned long ip = instruction_pointer(regs);
	const unsigned int size = room + PERFX_WALK_SLACK;
	/* At the end of the same memory, so that no frame is overwritten before it is read. */
	unsigned long *frames = (unsigned long *)(to + size) - size;
	unsigned int count = 0;
	unsigned int found = 0;
	unsigned int i = 0;

#ifdef CONFIG_STACKTRACE
	found = stack_trace_save(frames, size, 0);
#endif
	while (i < found && frames[i] != ip)
		i++;
	to[count++] = ip;
	while (++i < found && count < room)
		to[count++] = frames[i];
	return count;
}
