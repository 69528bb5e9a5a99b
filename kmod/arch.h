/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What depends on the architecture: arch_x86.c, arch_arm64.c, or else arch_generic.c. The last two
 * walk the kernel's stack with stacktrace.c. All of it is NMI-safe.
 */
#ifndef PERFX_ARCH_H
#define PERFX_ARCH_H

#include <linux/ptrace.h>
#include <linux/types.h>

/* The user registers that can be sampled. With 0, neither they nor the user stack can. */
extern const u64 perfx_arch_regs_mask;
/* Whether a task gets past a breakpoint whose handler is not perf's own. */
extern const bool perfx_arch_has_breakpoints;

/* Where the kernel's map starts: at or below its code, and above any module that lies below that. */
unsigned long perfx_arch_kernel_start(void);

/* The words beyond @room that a walk of the kernel's stack may use, for the handler's frames. */
#define PERFX_WALK_SLACK 64

/* Each stores at most @room addresses, the innermost first, and returns how many. @room is > 0. */
unsigned int perfx_arch_walk_kernel(u64 *to, unsigned int room, struct pt_regs *regs);
unsigned int perfx_arch_walk_user(u64 *to, unsigned int room, struct pt_regs *regs);

/* Whether the PMU vouches for the address in @regs. */
bool perfx_arch_ip_is_exact(const struct pt_regs *regs);
/* Whether an event that fired at @regs can find the task's user registers in task_pt_regs(). */
bool perfx_arch_user_regs_are_saved(struct pt_regs *regs);
/* Stores the registers in @mask, and returns their PERF_SAMPLE_REGS_ABI_*. */
u64 perfx_arch_user_regs(u64 *to, u64 mask, struct pt_regs *regs);
/* Copies up to the first page that is not present, and returns the bytes copied. */
size_t perfx_arch_copy_stack(void *to, unsigned long sp, size_t size);

#endif /* PERFX_ARCH_H */
