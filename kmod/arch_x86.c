// SPDX-License-Identifier: GPL-2.0
/* x86-64, with 64-bit and 32-bit tasks. */
#include <linux/mm.h>
#include <linux/perf_event.h>
#include <linux/pgtable.h>
#include <linux/sizes.h>
#include <linux/uaccess.h>
#include <linux/sched/task_stack.h>
#include <asm/cpu_entry_area.h>
#include <asm/perf_regs.h>
#include <asm/unwind.h>

#include "arch.h"
#include "uretprobe.h"

#define NEAR_FRAME SZ_64K

/* As in perf: pt_regs has no DS, ES, FS or GS. */
const u64 perfx_arch_regs_mask =
	GENMASK_ULL(PERF_REG_X86_R15, 0) & ~GENMASK_ULL(PERF_REG_X86_GS, PERF_REG_X86_DS);
const bool perfx_arch_has_breakpoints = true;

unsigned long perfx_arch_kernel_start(void)
{
	return __START_KERNEL_map;
}

static const u8 reg_offsets[PERF_REG_X86_64_MAX] = {
	[PERF_REG_X86_AX] = offsetof(struct pt_regs, ax),
	[PERF_REG_X86_BX] = offsetof(struct pt_regs, bx),
	[PERF_REG_X86_CX] = offsetof(struct pt_regs, cx),
	[PERF_REG_X86_DX] = offsetof(struct pt_regs, dx),
	[PERF_REG_X86_SI] = offsetof(struct pt_regs, si),
	[PERF_REG_X86_DI] = offsetof(struct pt_regs, di),
	[PERF_REG_X86_BP] = offsetof(struct pt_regs, bp),
	[PERF_REG_X86_SP] = offsetof(struct pt_regs, sp),
	[PERF_REG_X86_IP] = offsetof(struct pt_regs, ip),
	[PERF_REG_X86_FLAGS] = offsetof(struct pt_regs, flags),
	[PERF_REG_X86_CS] = offsetof(struct pt_regs, cs),
	[PERF_REG_X86_SS] = offsetof(struct pt_regs, ss),
	[PERF_REG_X86_R8] = offsetof(struct pt_regs, r8),
	[PERF_REG_X86_R9] = offsetof(struct pt_regs, r9),
	[PERF_REG_X86_R10] = offsetof(struct pt_regs, r10),
	[PERF_REG_X86_R11] = offsetof(struct pt_regs, r11),
	[PERF_REG_X86_R12] = offsetof(struct pt_regs, r12),
	[PERF_REG_X86_R13] = offsetof(struct pt_regs, r13),
	[PERF_REG_X86_R14] = offsetof(struct pt_regs, r14),
	[PERF_REG_X86_R15] = offsetof(struct pt_regs, r15),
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

/*
 * With interrupts off, which keeps the tables from being freed: that waits for an IPI to the CPUs
 * in the mask. In the middle of a switch, this one has left it. It may err toward false.
 */
static bool has_no_page(unsigned long address)
{
	pgd_t pgd;
	p4d_t p4d;
	pud_t pud;
	pmd_t pmd;

	if (!cpumask_test_cpu(smp_processor_id(), mm_cpumask(current->mm)))
		return false;
	pgd = READ_ONCE(*pgd_offset(current->mm, address));
	if (pgd_none(pgd))
		return true;
	p4d = READ_ONCE(*p4d_offset(&pgd, address));
	if (!p4d_present(p4d))
		return true;
	pud = READ_ONCE(*pud_offset(&p4d, address));
	if (!pud_present(pud) || pud_leaf(pud))
		return !pud_present(pud);
	pmd = READ_ONCE(*pmd_offset(&pud, address));
	if (!pmd_present(pmd) || pmd_leaf(pmd))
		return !pmd_present(pmd);
	return !pte_present(ptep_get(pte_offset_kernel(&pmd, address)));
}

/*
 * Every chain ends at a pointer that leads nowhere, and a fault takes longer than all the rest of a
 * sample. So the page tables are asked about one that does not lie just above the @last.
 */
static bool leads_nowhere(unsigned long fp, unsigned long last)
{
	unsigned long flags;
	bool nowhere;

	if (likely(fp - last < NEAR_FRAME))
		return false;
	fp = untagged_addr(fp);
	if (fp >= TASK_SIZE_MAX || !current->mm)
		return true;
	local_irq_save(flags);
	nowhere = has_no_page(fp);
	local_irq_restore(flags);
	return nowhere;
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
	*ip = perfx_return_address(*ip, (unsigned long)frame, *fp);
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
	if (leads_nowhere(fp, regs->sp))
		return count;

	/*
	 * In the middle of a switch, the loaded address space is not the current task's. Only this
	 * helper can tell a module so, and its answer holds until we return.
	 */
	if (copy_from_user_nmi(&probe, (const void __user *)fp, sizeof(probe)))
		return count;

	pagefault_disable();
	while (count < room) {
		unsigned long last = fp;

		if (!read_frame(&fp, &to[count], width))
			break;
		count++;
		if (leads_nowhere(fp, last))
			break;
	}
	pagefault_enable();
	return count;
}

bool perfx_arch_ip_is_exact(const struct pt_regs *regs)
{
	return regs->flags & PERF_EFLAGS_EXACT;
}

static bool points_into(unsigned long sp, const void *start, size_t size)
{
	return sp > (unsigned long)start && sp <= (unsigned long)start + size;
}

/*
 * Only an NMI can arrive while the entry code is at work. That starts on the user's stack or the
 * CPU's entry stack, where the frame is still the last entry's, and then pushes the new one.
 */
bool perfx_arch_user_regs_are_saved(struct pt_regs *regs)
{
	/* Not user_mode(): a precise sample's CS goes with its address, which is older. */
	if (!in_nmi() || regs->ss & SEGMENT_RPL_MASK)
		return true;
	return regs->sp >= TASK_SIZE_MAX &&
	       !points_into(regs->sp, cpu_entry_stack(smp_processor_id()),
			    sizeof(struct entry_stack)) &&
	       !points_into(regs->sp, task_pt_regs(current), sizeof(struct pt_regs));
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
