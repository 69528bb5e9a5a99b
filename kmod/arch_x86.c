// SPDX-License-Identifier: GPL-2.0
/* x86-64, with 64-bit and 32-bit tasks. */
#include <linux/perf_event.h>
#include <linux/uaccess.h>
#include <asm/perf_regs.h>
#include <asm/unwind.h>

#include "arch.h"

/* As in perf: pt_regs has no DS, ES, FS or GS. */
const u64 perfx_arch_regs_mask =
	GENMASK_ULL(PERF_REG_X86_R15, 0) & ~GENMASK_ULL(PERF_REG_X86_GS, PERF_REG_X86_DS);
const unsigned long perfx_arch_kernel_start = __START_KERNEL_map;

#define REG(id, member) [PERF_REG_X86_##id] = offsetof(struct pt_regs, member)

static const u8 reg_offsets[PERF_REG_X86_64_MAX] = {
	REG(AX, ax),   REG(BX, bx),   REG(CX, cx),   REG(DX, dx),   REG(SI, si),
	REG(DI, di),   REG(BP, bp),   REG(SP, sp),   REG(IP, ip),   REG(FLAGS, flags),
	REG(CS, cs),   REG(SS, ss),   REG(R8, r8),   REG(R9, r9),   REG(R10, r10),
	REG(R11, r11), REG(R12, r12), REG(R13, r13), REG(R14, r14), REG(R15, r15),
};

unsigned int perfx_arch_walk_kernel(u64 *to, unsigned int room, struct pt_regs *regs)
{
	struct unwind_state state;
	unsigned int count = 0;

	/* A flag that the CPU always sets tells an interrupt's registers from made-up ones. */
	if (regs->flags & X86_EFLAGS_FIXED) {
		to[count++] = regs->ip;
		unwind_start(&state, current, regs, NULL);
	} else {
		unwind_start(&state, current, NULL, (unsigned long *)regs->sp);
	}

	while (count < room && !unwind_done(&state)) {
		to[count] = unwind_get_return_address(&state);
		if (!to[count])
			break;
		count++;
		unwind_next_frame(&state);
	}
	return count;
}

/* A frame is the caller's frame pointer, then the return address, each of @width bytes. */
static __always_inline bool read_frame(unsigned long *fp, u64 *ip, size_t width)
{
	const void __user *frame = (const void __user *)*fp;

	if (!user_access_begin(frame, 2 * width))
		return false;
	if (width == sizeof(u64)) {
		unsafe_get_user(*fp, (const u64 __user *)frame, fault);
		unsafe_get_user(*ip, (const u64 __user *)frame + 1, fault);
	} else {
		unsafe_get_user(*fp, (const u32 __user *)frame, fault);
		unsafe_get_user(*ip, (const u32 __user *)frame + 1, fault);
	}
	user_access_end();
	return true;

fault:
	user_access_end();
	return false;
}

unsigned int perfx_arch_walk_user(u64 *to, unsigned int room, struct pt_regs *regs)
{
	size_t width = user_64bit_mode(regs) ? sizeof(u64) : sizeof(u32);
	unsigned long fp = width == sizeof(u64) ? regs->bp : (u32)regs->bp;
	unsigned int count = 0;
	u8 probe;

	to[count++] = regs->ip;

	/*
	 * In the middle of a switch, the loaded address space is not the current task's. Only this
	 * helper can tell a module so, and its answer holds until we return.
	 */
	if (copy_from_user_nmi(&probe, (const void __user *)fp, sizeof(probe)))
		return count;

	pagefault_disable();
	while (count < room && read_frame(&fp, &to[count], width))
		count++;
	pagefault_enable();
	return count;
}

u64 perfx_arch_user_regs(u64 *to, u64 mask, struct pt_regs *regs)
{
	for (; mask; mask &= mask - 1)
		*to++ = regs_get_register(regs, reg_offsets[__ffs64(mask)]);
	return user_64bit_mode(regs) ? PERF_SAMPLE_REGS_ABI_64 : PERF_SAMPLE_REGS_ABI_32;
}

size_t perfx_arch_copy_stack(void *to, unsigned long sp, size_t size)
{
	if (sp >= TASK_SIZE)
		return 0;
	size = min_t(size_t, size, TASK_SIZE - sp);
	return size - copy_from_user_nmi(to, (const void __user *)sp, size);
}
