// SPDX-License-Identifier: GPL-2.0
/*
 * No tracepoint fires for a new mapping, so we probe perf's own hook, perf_event_mmap().
 *
 * A probe on its entry may be a breakpoint, which runs as an NMI and so cannot look up a path. A
 * return probe runs in the task's own context, while the caller still holds the mmap lock. So the
 * entry only notes the argument, and the return does the work.
 */
#include <linux/hugetlb.h>
#include <linux/kprobes.h>

#include "compat.h"
#include "mmap.h"
#include "sideband.h"

#if PERFX_HAS_KPROBES && defined(CONFIG_KRETPROBES)

/* Calls in flight. The function can sleep, so there may be more of them than CPUs. */
#define SPARE_INSTANCES 256

static DEFINE_MUTEX(probe_lock); /* keeps perfx_mmap_missed() from a probe that is being reset */
static struct kretprobe probe;
static unsigned int users;
static unsigned long missed_earlier;
static atomic_long_t unheard;

static int on_entry(struct kretprobe_instance *call, struct pt_regs *regs)
{
	put_unaligned(regs_get_kernel_argument(regs, 0), (unsigned long *)call->data);
	return 0;
}

static int on_return(struct kretprobe_instance *call, struct pt_regs *regs)
{
	perfx_sideband_mapped((void *)get_unaligned((unsigned long *)call->data));
	return 0;
}

int perfx_mmap_probe_get(void)
{
	int err = 0;

	if (!users) {
		mutex_lock(&probe_lock);
		missed_earlier += probe.nmissed + probe.kp.nmissed;
		probe = (struct kretprobe){
			.kp.symbol_name = "perf_event_mmap",
			.entry_handler = on_entry,
			.handler = on_return,
			.data_size = sizeof(unsigned long),
			.maxactive = SPARE_INSTANCES + num_possible_cpus(),
		};
		mutex_unlock(&probe_lock);
		err = register_kretprobe(&probe);
	}
	if (!err)
		users++;
	return !err || err == -ENOMEM ? err : -EOPNOTSUPP;
}

void perfx_mmap_probe_put(void)
{
	if (!--users)
		unregister_kretprobe(&probe);
}

unsigned long perfx_mmap_missed(void)
{
	unsigned long missed;

	mutex_lock(&probe_lock);
	missed = missed_earlier + READ_ONCE(probe.nmissed) + READ_ONCE(probe.kp.nmissed);
	mutex_unlock(&probe_lock);
	return missed + atomic_long_read(&unheard);
}

void perfx_mmap_count_miss(void)
{
	atomic_long_inc(&unheard);
}

#else

int perfx_mmap_probe_get(void)
{
	return -EOPNOTSUPP;
}

void perfx_mmap_probe_put(void)
{
}

unsigned long perfx_mmap_missed(void)
{
	return 0;
}

void perfx_mmap_count_miss(void)
{
}

#endif

static const char *anonymous_name(struct vm_area_struct *vma)
{
	const struct mm_struct *mm = vma->vm_mm;
	const char *name = vma->vm_ops && vma->vm_ops->name ? vma->vm_ops->name(vma) : NULL;

	if (name)
		return name;
	if (perfx_vma_is_heap(vma))
		return "[heap]";
	if (vma->vm_start <= mm->start_stack && mm->start_stack <= vma->vm_end)
		return "[stack]";
	return "//anon";
}

void perfx_mmap_name_file(struct perfx_note *note, struct file *file, char *buffer)
{
	const struct path *path = perfx_file_path(file);
	const char *name = d_path(path, buffer, PATH_MAX - sizeof(u64));
	const struct inode *inode = d_inode(path->dentry);

	note->name = IS_ERR(name) ? "//toolong" : name;
	note->name_len = strlen(note->name);
	if (IS_ERR(name))
		return;

	note->mapping.maj = MAJOR(inode->i_sb->s_dev);
	note->mapping.min = MINOR(inode->i_sb->s_dev);
	note->mapping.ino = inode->i_ino;
	note->mapping.ino_generation = inode->i_generation;
}

void perfx_mmap_describe(struct perfx_note *note, struct vm_area_struct *vma)
{
	const vm_flags_t flags = vma->vm_flags;

	note->mapping = (struct perfx_mapping){
		.start = vma->vm_start,
		.len = vma->vm_end - vma->vm_start,
		.pgoff = (u64)vma->vm_pgoff << PAGE_SHIFT,
		.prot = (flags & VM_READ ? PROT_READ : 0) | (flags & VM_WRITE ? PROT_WRITE : 0) |
			(flags & VM_EXEC ? PROT_EXEC : 0),
		.flags = (flags & VM_MAYSHARE ? MAP_SHARED : MAP_PRIVATE) |
			 (flags & VM_LOCKED ? MAP_LOCKED : 0) |
			 (is_vm_hugetlb_page(vma) ? MAP_HUGETLB : 0) | perfx_vma_legacy_flags(vma),
	};
	if (vma->vm_file)
		return;
	note->name = anonymous_name(vma);
	note->name_len = strlen(note->name);
}

bool perfx_mmap_next_code(struct perfx_note *note, struct mm_struct *mm, unsigned long *address,
			  char *buffer)
{
	struct vm_area_struct *vma;

	do {
		vma = find_vma(mm, *address);
		if (!vma)
			return false;
		*address = vma->vm_end;
	} while (!(vma->vm_flags & VM_EXEC));

	note->misc = PERF_RECORD_MISC_USER;
	perfx_mmap_describe(note, vma);
	if (vma->vm_file)
		perfx_mmap_name_file(note, vma->vm_file, buffer);
	return true;
}
