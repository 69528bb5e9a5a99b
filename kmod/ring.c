// SPDX-License-Identifier: GPL-2.0
/* A ring's memory and wake-ups. The write path is in ring.h. */
#include <linux/mm.h>
#include <linux/poll.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>

#include "compat.h"
#include "ring.h"
#include "worker.h"

#define RAM_SHARE 4 /* all rings together take at most one part in this many */

static atomic_long_t pages_in_use;

static void wake_from_worker(struct kthread_work *work)
{
	struct perfx_ring *ring = container_of(work, struct perfx_ring, late_wake_work);

	wake_up_interruptible(ring->waiters);
}

static void wake_from_interrupt(struct irq_work *work)
{
	struct perfx_ring *ring = container_of(work, struct perfx_ring, wake_work);

	if (IS_ENABLED(CONFIG_PREEMPT_RT))
		perfx_worker_queue(&ring->late_wake_work);
	else
		wake_up_interruptible(ring->waiters);
}

static void init_wake_ups(struct perfx_ring *ring)
{
	ring->waiters = &ring->wait;
	init_waitqueue_head(&ring->wait);
	kthread_init_work(&ring->late_wake_work, wake_from_worker);
	init_irq_work(&ring->wake_work, wake_from_interrupt);
	/* PREEMPT_RT leaves other work to a thread that is parked while its CPU goes offline. */
	if (IS_ENABLED(CONFIG_PREEMPT_RT))
		atomic_set(perfx_irq_work_flags(&ring->wake_work), IRQ_WORK_HARD_IRQ);
}

/*
 * There is at most one wake-up for each poll by the reader. So an event that fires on the wake-up
 * path itself cannot keep the CPU there. A dying CPU would never run the work.
 */
void perfx_ring_wake(struct perfx_ring *ring)
{
	if (cpu_online(raw_smp_processor_id()) && !atomic_xchg(&ring->ready, 1))
		irq_work_queue(&ring->wake_work);
}

void perfx_ring_nudge(struct perfx_ring *ring)
{
	irq_work_queue(&ring->wake_work);
}

void perfx_ring_pause(struct perfx_ring *ring, bool paused)
{
	if (xchg(&ring->paused, paused) != paused)
		atomic_add(paused ? 1 : -1, &ring->frozen);
}

void perfx_ring_lower_watermark(struct perfx_ring *ring, unsigned long bytes)
{
	if (!ring->overwrite && bytes < ring->watermark)
		WRITE_ONCE(ring->watermark, bytes);
}

/* Counts @count more pages, even if that passes the cap. */
static bool charge(unsigned int count)
{
	return atomic_long_add_return(count, &pages_in_use) <= totalram_pages() / RAM_SHARE;
}

static struct page *new_page(const struct perfx_ring *ring)
{
	const gfp_t gfp = GFP_KERNEL_ACCOUNT | __GFP_ZERO | __GFP_RETRY_MAYFAIL | __GFP_NOWARN;

	return alloc_pages_node(cpu_to_node(ring->cpu), gfp, 0);
}

static void free_data(struct perfx_ring *ring)
{
	unsigned int i;

	vunmap(ring->data);
	for (i = 0; ring->pages && i < ring->nr_data_pages && ring->pages[i]; i++)
		__free_page(ring->pages[i]);
	kvfree(ring->pages);
	ring->pages = NULL;
	atomic_long_sub(ring->nr_data_pages, &pages_in_use);
}

/* After a failure too, the caller must free the data. */
static int allocate_data(struct perfx_ring *ring)
{
	const unsigned int count = ring->nr_data_pages;
	unsigned int i;

	if (!charge(count))
		return -ENOMEM;
	ring->pages = kvcalloc(2 * count, sizeof(*ring->pages), GFP_KERNEL_ACCOUNT);
	if (!ring->pages)
		return -ENOMEM;

	for (i = 0; i < count; i++) {
		ring->pages[i] = new_page(ring);
		if (!ring->pages[i])
			return -ENOMEM;
		ring->pages[count + i] = ring->pages[i];
		cond_resched();
	}

	ring->data = vmap(ring->pages, 2 * count, VM_MAP, PAGE_KERNEL);
	return ring->data ? 0 : -ENOMEM;
}

int perfx_ring_populate(struct perfx_ring *ring)
{
	int err = 0;

	mutex_lock(&ring->lock);
	if (ring->data)
		goto unlock;

	err = allocate_data(ring);
	if (err) {
		free_data(ring);
		WRITE_ONCE(ring->starved, true);
		goto unlock;
	}
	/* Only then can there be writers, and nothing orders their loads of the size and the data. */
	if (ring->starved)
		synchronize_rcu();
	/* Pairs with the acquire in perfx_ring_peek(). */
	smp_store_release(&ring->size, (unsigned long)ring->nr_data_pages << PAGE_SHIFT);
unlock:
	mutex_unlock(&ring->lock);
	return err;
}

struct perfx_ring *perfx_ring_create(unsigned int cpu, unsigned int nr_data_pages, bool overwrite)
{
	struct perfx_ring *ring = kzalloc_node(sizeof(*ring), GFP_KERNEL_ACCOUNT, cpu_to_node(cpu));
	const unsigned long size = (unsigned long)nr_data_pages << PAGE_SHIFT;
	struct page *control;

	if (!ring)
		return NULL;

	ring->cpu = cpu;
	ring->nr_data_pages = nr_data_pages;
	ring->overwrite = overwrite;
	ring->watermark = overwrite ? ULONG_MAX : size / 2;
	mutex_init(&ring->lock);
	init_wake_ups(ring);

	control = charge(1) ? new_page(ring) : NULL;
	ring->control = control ? page_address(control) : NULL;
	if (!control || (cpu_online(cpu) && perfx_ring_populate(ring))) {
		perfx_ring_destroy(ring);
		return NULL;
	}

	ring->control->data_offset = PAGE_SIZE;
	ring->control->data_size = size;
	ring->control->cap_bit0_is_deprecated = 1;
	ring->control->size = offsetof(struct perf_event_mmap_page, __reserved);
	return ring;
}

void perfx_ring_destroy(struct perfx_ring *ring)
{
	if (!ring)
		return;

	irq_work_sync(&ring->wake_work);
	kthread_cancel_work_sync(&ring->late_wake_work);
	if (ring->data)
		free_data(ring);
	free_page((unsigned long)ring->control);
	atomic_long_dec(&pages_in_use);
	kfree(ring);
}

long perfx_ring_pages_in_use(void)
{
	return atomic_long_read(&pages_in_use);
}
