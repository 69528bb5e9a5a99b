// SPDX-License-Identifier: GPL-2.0
/* A ring's memory and wake-ups. The write path is in ring.h. */
#include <linux/mm.h>
#include <linux/poll.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>

#include "ring.h"

#define RAM_SHARE 4 /* all rings together take at most one part in this many */

static atomic_long_t pages_in_use;

static void wake_reader(struct irq_work *work)
{
	struct perfx_ring *ring = container_of(work, struct perfx_ring, wake_work);

	wake_up_interruptible_poll(ring->waiters, EPOLLIN | EPOLLRDNORM);
}

/*
 * There is at most one wake-up for each poll by the reader. So an event that fires on the wake-up
 * path itself cannot keep the CPU there.
 */
void perfx_ring_wake(struct perfx_ring *ring)
{
	if (!atomic_xchg(&ring->ready, 1))
		irq_work_queue(&ring->wake_work);
}

void perfx_ring_lower_watermark(struct perfx_ring *ring, unsigned long bytes)
{
	if (!ring->overwrite && bytes < ring->watermark)
		WRITE_ONCE(ring->watermark, bytes);
}

static int allocate_pages(struct perfx_ring *ring, int node)
{
	const gfp_t gfp = GFP_KERNEL_ACCOUNT | __GFP_ZERO | __GFP_RETRY_MAYFAIL | __GFP_NOWARN;
	unsigned int nr_data = ring->nr_pages - 1;
	unsigned int i;

	ring->pages = kvcalloc(ring->nr_pages + nr_data, sizeof(*ring->pages), GFP_KERNEL_ACCOUNT);
	if (!ring->pages)
		return -ENOMEM;

	for (i = 0; i < ring->nr_pages; i++) {
		ring->pages[i] = alloc_pages_node(node, gfp, 0);
		if (!ring->pages[i])
			return -ENOMEM;
		if (i)
			ring->pages[nr_data + i] = ring->pages[i];
		cond_resched();
	}

	ring->control = vmap(ring->pages, ring->nr_pages + nr_data, VM_MAP, PAGE_KERNEL);
	return ring->control ? 0 : -ENOMEM;
}

struct perfx_ring *perfx_ring_create(unsigned int cpu, unsigned int nr_data_pages, bool overwrite)
{
	struct perfx_ring *ring = kzalloc_node(sizeof(*ring), GFP_KERNEL_ACCOUNT, cpu_to_node(cpu));

	if (!ring)
		return NULL;

	ring->nr_pages = nr_data_pages + 1;
	ring->size = (unsigned long)nr_data_pages << PAGE_SHIFT;
	ring->overwrite = overwrite;
	ring->watermark = overwrite ? ULONG_MAX : ring->size / 2;
	ring->waiters = &ring->wait;
	init_waitqueue_head(&ring->wait);
	init_irq_work(&ring->wake_work, wake_reader);

	if (atomic_long_add_return(ring->nr_pages, &pages_in_use) > totalram_pages() / RAM_SHARE ||
	    allocate_pages(ring, cpu_to_node(cpu))) {
		perfx_ring_destroy(ring);
		return NULL;
	}

	ring->data = (void *)ring->control + PAGE_SIZE;
	ring->control->data_offset = PAGE_SIZE;
	ring->control->data_size = ring->size;
	ring->control->cap_bit0_is_deprecated = 1;
	ring->control->size = offsetof(struct perf_event_mmap_page, __reserved);
	return ring;
}

void perfx_ring_destroy(struct perfx_ring *ring)
{
	unsigned int i;

	if (!ring)
		return;

	irq_work_sync(&ring->wake_work);
	vunmap(ring->control);
	for (i = 0; ring->pages && i < ring->nr_pages && ring->pages[i]; i++)
		__free_page(ring->pages[i]);
	atomic_long_sub(ring->nr_pages, &pages_in_use);
	kvfree(ring->pages);
	kfree(ring);
}

long perfx_ring_pages_in_use(void)
{
	return atomic_long_read(&pages_in_use);
}
