/* SPDX-License-Identifier: GPL-2.0 */
/* What depends on the architecture: arch_x86.c, or else arch_generic.c. All of it is NMI-safe. */
#ifndef PERFX_ARCH_H
#define PERFX_ARCH_H

#include <linux/ptrace.h>
#include <linux/types.h>

/* The user registers that can be sampled. With 0, neither they nor the user stack can. */
extern const u64 perfx_arch_regs_mask;
/* The lowest address of the kernel's and the modules' code. */
extern const unsigned long perfx_arch_kernel_start;

/* Each stores at most @room addresses, the innermost first, and returns how many. @room is > 0. */
unsigned int perfx_arch_walk_kernel(u64 *to, unsigned int room, struct pt_regs *regs);
unsigned int perfx_arch_walk_user(u64 *to, unsigned int room, struct pt_regs *regs);

/* Stores the registers in @mask, and returns their PERF_SAMPLE_REGS_ABI_*. */
u64 perfx_arch_user_regs(u64 *to, u64 mask, struct pt_regs *regs);
/* Copies up to the first page that is not present, and returns the bytes copied. */
size_t perfx_arch_copy_stack(void *to, unsigned long sp, size_t size);

#endif /* PERFX_ARCH_H */
