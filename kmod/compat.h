/* SPDX-License-Identifier: GPL-2.0 */
/* Every difference between the supported kernels, but one that drivers need in perfx_driver.h. */
#ifndef PERFX_COMPAT_H
#define PERFX_COMPAT_H

#include <linux/fs.h>
#include <linux/mm.h>
#include <linux/mman.h>
#include <linux/perf_event.h>
#include <linux/sched.h>
#include <linux/sched/coredump.h>
#include <linux/timekeeping.h>
#include <linux/version.h>

#define PERFX_SINCE(major, minor) (KERNEL_VERSION(major, minor, 0) <= LINUX_VERSION_CODE)

#if !PERFX_SINCE(5, 10)
#error "perfx needs Linux 5.10 or later"
#endif

#if !defined(CONFIG_PERF_EVENTS) || !defined(CONFIG_TRACEPOINTS)
#error "perfx needs CONFIG_PERF_EVENTS and CONFIG_TRACEPOINTS"
#endif

#if defined(CONFIG_KPROBES) && defined(CONFIG_HAVE_FUNCTION_ARG_ACCESS_API)
#define PERFX_HAS_KPROBES 1
#else
#define PERFX_HAS_KPROBES 0
#endif

/* hw.interrupts of a throttled counter. No header has this. */
#define PERFX_THROTTLED (~0ULL)

/* 5.18: "sched/isolation: Use single feature type while referring to housekeeping cpumask" */
#if PERFX_SINCE(5, 18)
#define perfx_housekeeping(type) housekeeping_cpumask(HK_TYPE_##type)
#else
#define perfx_housekeeping(type) housekeeping_cpumask(HK_FLAG_##type)
#endif

/* 6.12: "move asm/unaligned.h to linux/unaligned.h" */
#if PERFX_SINCE(6, 12)
#include <linux/unaligned.h>
#else
#include <asm/unaligned.h>
#endif

/* 5.11: "vm_ops: rename .split() callback to .may_split()" */
#if PERFX_SINCE(5, 11)
#define PERFX_VM_MAY_SPLIT may_split
#else
#define PERFX_VM_MAY_SPLIT split
#endif

/* 5.11: "irq_work: Cleanup" */
#if PERFX_SINCE(5, 11)
#define perfx_irq_work_flags(work) (&(work)->node.a_flags)
#else
#define perfx_irq_work_flags(work) (&(work)->flags)
#endif

/* 5.14: "kernel.h: split out panic and oops helpers" */
#if PERFX_SINCE(5, 14)
#include <linux/panic_notifier.h>
#endif

/* 5.14: "sched: Introduce task_is_running()" */
#ifndef task_is_running
#define task_is_running(task) (READ_ONCE((task)->state) == TASK_RUNNING)
#endif

/*
 * 5.14: MMAP2 records lose MAP_EXECUTABLE
 * 5.15: "mm: remove VM_DENYWRITE"
 */
#if !PERFX_SINCE(5, 14)
#define perfx_vma_legacy_flags(vma)                             \
	(((vma)->vm_flags & VM_DENYWRITE ? MAP_DENYWRITE : 0) | \
	 ((vma)->vm_flags & VM_MAYEXEC ? MAP_EXECUTABLE : 0))
#elif defined(VM_DENYWRITE)
#define perfx_vma_legacy_flags(vma) ((vma)->vm_flags & VM_DENYWRITE ? MAP_DENYWRITE : 0)
#else
#define perfx_vma_legacy_flags(vma) ((void)(vma), 0)
#endif

/* 5.18: "sched/tracing: Append prev_state to tp args instead" */
#if PERFX_SINCE(5, 18)
#define PERFX_SWITCH_ARGS(prev, next) \
	struct task_struct *prev, struct task_struct *next, unsigned int prev_state
#else
#define PERFX_SWITCH_ARGS(prev, next) struct task_struct *prev, struct task_struct *next
#endif

/* 5.19: "timekeeping: Introduce fast accessor to clock tai" */
#if PERFX_SINCE(5, 19)
#define PERFX_TAI_CLOCK ktime_get_tai_fast_ns
#else
#define PERFX_TAI_CLOCK NULL
#endif

/* 6.0: "perf/core: Add a new read format to get a number of lost samples" */
#define PERFX_FORMAT_LOST (1U << 4)

/* 6.1: "perf: Add sample_flags to indicate the PMU-filled sample data" */
#if PERFX_SINCE(6, 1)
#define perfx_data_has(data, field) ((data)->sample_flags & (field))
#else
#define perfx_data_has(data, field) ((void)(data), (void)(field), true)
#endif

/* 6.1: "perf: Use sample_flags for callchain". The chain that a PMU has walked, or NULL. */
#if PERFX_SINCE(6, 1)
#define perfx_early_callchain(counter, data) \
	((data)->sample_flags & PERF_SAMPLE_CALLCHAIN ? (data)->callchain : NULL)
#else
#define perfx_early_callchain(counter, data) \
	((counter)->attr.sample_type & __PERF_SAMPLE_CALLCHAIN_EARLY ? (data)->callchain : NULL)
#endif

/* 6.2: "timers: Rename del_timer_sync() to timer_delete_sync()" */
#if PERFX_SINCE(6, 2)
#define perfx_timer_delete_sync timer_delete_sync
#else
#define perfx_timer_delete_sync del_timer_sync
#endif

/* 6.3: "mm: introduce vma->vm_flags wrapper functions" */
#if PERFX_SINCE(6, 3)
#define perfx_vma_set_flags vm_flags_set
#else
#define perfx_vma_set_flags(vma, flags) ((vma)->vm_flags |= (flags))
#endif

/* 6.4: "fork/vm: Move common PF_IO_WORKER behavior to new flag", which vhost's threads have too */
#ifdef PF_USER_WORKER
#define PERFX_PF_NO_USER_SIDE (PF_KTHREAD | PF_USER_WORKER)
#else
#define PERFX_PF_NO_USER_SIDE (PF_KTHREAD | PF_IO_WORKER)
#endif

/* 6.4: "arm64: use XPACLRI to strip PAC" */
#if PERFX_SINCE(6, 4)
#define perfx_strip_user_pac ptrauth_strip_user_insn_pac
#else
#define perfx_strip_user_pac ptrauth_strip_insn_pac
#endif

/* 6.4: "module: replace module_layout with module_memory" */
#if PERFX_SINCE(6, 4)
#define perfx_text_start(module)      ((module)->mem[MOD_TEXT].base)
#define perfx_text_size(module)	      ((module)->mem[MOD_TEXT].size)
#define perfx_init_text_start(module) ((module)->mem[MOD_INIT_TEXT].base)
#define perfx_init_text_size(module)  ((module)->mem[MOD_INIT_TEXT].size)
#else
#define perfx_text_start(module)      ((module)->core_layout.base)
#define perfx_text_size(module)	      ((module)->core_layout.text_size)
#define perfx_init_text_start(module) ((module)->init_layout.base)
#define perfx_init_text_size(module)  ((module)->init_layout.text_size)
#endif

/* 6.6: "mm: factor out VMA stack and heap checks" */
#if PERFX_SINCE(6, 6)
#define perfx_vma_is_heap vma_is_initial_heap
#else
static inline bool perfx_vma_is_heap(const struct vm_area_struct *vma)
{
	return vma->vm_start <= vma->vm_mm->start_brk && vma->vm_end >= vma->vm_mm->brk;
}
#endif

/* 6.6: "x86/apic: Wrap IPI calls into helper functions". For the nesting test. */
#if PERFX_SINCE(6, 6)
#define perfx_send_nmi(cpu) __apic_send_IPI_mask(cpumask_of(cpu), NMI_VECTOR)
#else
#define perfx_send_nmi(cpu) apic->send_IPI_mask(cpumask_of(cpu), NMI_VECTOR)
#endif

/* 6.7: "fs: create helper file_user_path() for user displayed mapped file path" */
#if PERFX_SINCE(6, 7)
#define perfx_file_path(file) file_user_path(file)
#else
#define perfx_file_path(file) (&(file)->f_path)
#endif

/* 6.12: "printk: Add a short description string to kmsg_dump()" */
#if PERFX_SINCE(6, 12)
#define PERFX_DUMP_ARG(why)    struct kmsg_dump_detail *why
#define perfx_dump_reason(why) ((why)->reason)
#else
#define PERFX_DUMP_ARG(why)    enum kmsg_dump_reason why
#define perfx_dump_reason(why) (why)
#endif

/* 6.13: "hrtimers: Introduce hrtimer_setup() to replace hrtimer_init()". For the nesting test. */
#if PERFX_SINCE(6, 13)
#define perfx_hrtimer_setup hrtimer_setup
#else
#define perfx_hrtimer_setup(timer, callback, clock, mode) \
	(hrtimer_init(timer, clock, mode), (timer)->function = (callback))
#endif

/* 6.16: "exit: move and extend sched_process_exit() tracepoint" */
#if PERFX_SINCE(6, 16)
#define PERFX_EXIT_ARGS(task) struct task_struct *task, bool group_dead
#else
#define PERFX_EXIT_ARGS(task) struct task_struct *task
#endif

/* 6.18: "copy_process: pass clone_flags as u64 across calltree" */
#if PERFX_SINCE(6, 18)
#define PERFX_NEWTASK_ARGS(task) struct task_struct *task, u64 clone_flags
#else
#define PERFX_NEWTASK_ARGS(task) struct task_struct *task, unsigned long clone_flags
#endif

/*
 * Whether the exec in progress gains privileges, by the test that makes perf end its events.
 * Preemption is off. By 7.2 the flag has moved from the mm to struct task_exec_state.
 */
#ifndef SUID_DUMP_USER
#include <linux/sched/exec_state.h>
#define perfx_exec_is_setid() \
	(READ_ONCE(rcu_dereference_sched(current->exec_state)->dumpable) != TASK_DUMPABLE_OWNER)
#else
#define perfx_exec_is_setid() (get_dumpable(current->mm) != SUID_DUMP_USER)
#endif

#endif /* PERFX_COMPAT_H */
