// SPDX-License-Identifier: GPL-2.0
/* A ring's descriptor, which maps and polls like that of a perf event. */
#include <linux/anon_inodes.h>
#include <linux/module.h>
#include <linux/poll.h>

#include "channel.h"
#include "compat.h"
#include "namer.h"
#include "ring.h"
#include "tasks.h"

/* Every page starts out read-only. */
static pgprot_t protection(const struct vm_area_struct *vma)
{
	return vm_get_page_prot(vma->vm_flags & ~VM_SHARED);
}

static unsigned long page_frame(const struct perfx_ring *ring, pgoff_t index)
{
	return page_to_pfn(index ? ring->pages[index - 1] : virt_to_page(ring->control));
}

/* The data of a ring that had none when it was mapped. */
static vm_fault_t ring_fault(struct vm_fault *vmf)
{
	struct perfx_ring *ring = vmf->vma->vm_file->private_data;

	if (vmf->pgoff > ring->nr_data_pages || perfx_ring_populate(ring))
		return VM_FAULT_SIGBUS;
	return vmf_insert_pfn_prot(vmf->vma, vmf->address, page_frame(ring, vmf->pgoff),
				   protection(vmf->vma));
}

/* Runs on the first store to a page that is mapped read-only. */
static vm_fault_t ring_allow_write(struct vm_fault *vmf)
{
	return vmf->pgoff ? VM_FAULT_SIGBUS : 0;
}

static int ring_refuse_split(struct vm_area_struct *vma, unsigned long addr)
{
	return -EINVAL;
}

static const struct vm_operations_struct ring_vm_ops = {
	.fault = ring_fault,
	.pfn_mkwrite = ring_allow_write,
	.PERFX_VM_MAY_SPLIT = ring_refuse_split,
};

static int ring_mmap(struct file *file, struct vm_area_struct *vma)
{
	struct perfx_ring *ring = file->private_data;
	unsigned int i;
	int err = 0;

	if (!(vma->vm_flags & VM_SHARED) || vma->vm_pgoff ||
	    vma_pages(vma) != 1 + ring->nr_data_pages)
		return -EINVAL;
	/* To perf, a read-only mapping means "overwrite". Do not let that go unnoticed. */
	if (!(vma->vm_flags & VM_WRITE) && !ring->overwrite)
		return -EINVAL;

	perfx_vma_set_flags(vma, VM_DONTCOPY);
	vma->vm_ops = &ring_vm_ops;
	mutex_lock(&ring->lock);
	for (i = 0; i < (ring->data ? vma_pages(vma) : 1) && !err; i++)
		err = remap_pfn_range(vma, vma->vm_start + i * PAGE_SIZE, page_frame(ring, i),
				      PAGE_SIZE, protection(vma));
	mutex_unlock(&ring->lock);
	return err;
}

static __poll_t ring_poll(struct file *file, poll_table *table)
{
	struct perfx_ring *ring = file->private_data;
	/* Pairs with the release in perfx_channel_set_scope(). */
	const struct perfx_tasks *tasks = smp_load_acquire(&ring->channel->tasks);
	__poll_t events = 0;

	perfx_namer_remind();
	poll_wait(file, ring->waiters, table);
	if (atomic_xchg(&ring->ready, 0))
		events |= EPOLLIN | EPOLLRDNORM;
	if (tasks && perfx_tasks_all_gone(tasks))
		events |= EPOLLHUP;
	return events;
}

static long ring_ioctl(struct file *file, unsigned int cmd, unsigned long arg)
{
	struct perfx_ring *ring = file->private_data;

	if (cmd != PERF_EVENT_IOC_PAUSE_OUTPUT)
		return -ENOTTY;

	perfx_ring_pause(ring, arg);
	if (arg)
		synchronize_rcu();
	return 0;
}

static int ring_release(struct inode *inode, struct file *file)
{
	const struct perfx_ring *ring = file->private_data;

	perfx_channel_put(ring->channel);
	return 0;
}

static const struct file_operations ring_fops = {
	.owner = THIS_MODULE,
	.mmap = ring_mmap,
	.poll = ring_poll,
	.unlocked_ioctl = ring_ioctl,
	.compat_ioctl = ring_ioctl,
	.release = ring_release,
};

struct file *perfx_ring_file_create(struct perfx_ring *ring)
{
	struct file *file = anon_inode_getfile("[perfx_ring]", &ring_fops, ring, O_RDWR);

	if (!IS_ERR(file))
		kref_get(&ring->channel->ref);
	return file;
}
