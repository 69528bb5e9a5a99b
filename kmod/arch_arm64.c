// SPDX-License-Identifier: GPL-2.0
/* arm64, with 64-bit and 32-bit tasks. */
#include <linux/kallsyms.h>
#include <linux/perf_event.h>
#include <linux/sizes.h>
#include <linux/uaccess.h>
#include <asm/perf_regs.h>
#include <asm/pointer_auth.h>

#include "arch.h"
#include "compat.h"
#include "uretprobe.h"

#define ARM32_REG_PC 15

/* x0 to x30, SP and PC. */
const u64 perfx_arch_regs_mask = GENMASK_ULL(PERF_REG_ARM64_PC, 0);
/*
 * A breakpoint traps before its instruction runs, and the kernel steps over that only for perf's
 * own handler. With ours, the task would trap forever.
 */
const bool perfx_arch_has_breakpoints;

/*
 * Modules lie below the image, and perf cannot find the kernel in a map that starts before theirs.
 * _text is not exported, so step down to where the image's names end.
 */
unsigned long perfx_arch_kernel_start(void)
{
	unsigned long address = round_down((unsigned long)schedule, SZ_64K);
	char name[KSYM_SYMBOL_LEN];

	if (!IS_ENABLED(CONFIG_KALLSYMS))
		return ~(ULONG_MAX >> 1);
	for (;; address -= SZ_64K) {
		sprint_symbol(name, address);
		if (!strchr(name, '+') || strchr(name, '['))
			return address;
	}
}

/* What x29 points to. */
struct frame64 {
	u64 caller;
	u64 return_address;
};

/* What lies just below r11, in ARM code that is built with -mapcs-frame. */
struct frame32 {
	u32 caller;
	u32 sp;
	u32 return_address;
};

/* The checked copies look up @to under a lock if it is in a ring, on some kernels. */
size_t perfx_arch_copy_stack(void *to, unsigned long sp, size_t size)
{
	if (sp >= TASK_SIZE)
		return 0;
	size = min_t(size_t, size, TASK_SIZE - sp);

	pagefault_disable();
	size -= raw_copy_from_user(to, (const void __user *)sp, size);
	pagefault_enable();
	return size;
}

/* Each takes the frame at *@fp, and leaves the caller's there. */
static bool read_frame64(unsigned long *fp, u64 *ip)
{
	struct frame64 frame;

	if (!IS_ALIGNED(*fp, sizeof(u64)) ||
	    perfx_arch_copy_stack(&frame, *fp, sizeof(frame)) != sizeof(frame))
		return false;
	*ip = perfx_return_address(perfx_strip_user_pac(frame.return_address), *fp, frame.caller);
	*fp = frame.caller;
	return true;
}

static bool read_frame32(unsigned long *fp, u64 *ip)
{
	struct frame32 frame;

	if (!IS_ALIGNED(*fp, sizeof(u32)) ||
	    perfx_arch_copy_stack(&frame, *fp - sizeof(frame), sizeof(frame)) != sizeof(frame))
		return false;
	*ip = frame.return_address;
	*fp = frame.caller;
	return true;
}

unsigned int perfx_arch_walk_user(u64 *to, unsigned int room, struct pt_regs *regs)
{
	const bool narrow = compat_user_mode(regs);
	unsigned long fp = narrow ? (u32)regs->compat_fp : regs->regs[29];
	unsigned long below = 0;
	unsigned int count = 0;

	to[count++] = regs->pc;
	/* A caller's frame lies higher, so a chain that does not rise has ended. */
	while (count < room && fp > below) {
		below = fp;
		if (!(narrow ? read_frame32(&fp, &to[count]) : read_frame64(&fp, &to[count])))
			break;
		count++;
	}
	return count;
}

bool perfx_arch_ip_is_exact(const struct pt_regs *regs)
{
	return false;
}

/* The entry code saves them with every interrupt masked, pseudo-NMIs too. */
bool perfx_arch_user_regs_are_saved(struct pt_regs *regs)
{
	return true;
}

/* perf shows a 32-bit task's SP, LR and PC twice: in the places of each architecture. */
static u64 reg_value(struct pt_regs *regs, unsigned int index)
{
	const bool narrow = compat_user_mode(regs);

	if (index == PERF_REG_ARM64_PC || (narrow && index == ARM32_REG_PC))
		return regs->pc;
	if (index == PERF_REG_ARM64_SP)
		return user_stack_pointer(regs);
	return narrow && index == PERF_REG_ARM64_LR ? regs->compat_lr : regs->regs[index];
}

u64 perfx_arch_user_regs(u64 *to, u64 mask, struct pt_regs *regs)
{
	for (; mask; mask &= mask - 1)
		*to++ = reg_value(regs, __ffs64(mask));
	return compat_user_mode(regs) ? PERF_SAMPLE_REGS_ABI_32 : PERF_SAMPLE_REGS_ABI_64;
}
