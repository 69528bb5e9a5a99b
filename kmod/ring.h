/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One CPU's ring. Only that CPU writes to it, but its writers nest: task, softirq, IRQ, NMI.
 *
 *	writer					reader
 *	load tail		(A)		load head, acquire	(C)
 *	store data				load data
 *	store head, release	(B)		store tail, release	(D)
 *
 * B pairs with C, so the reader sees whole records. D pairs with A, which is a control dependency:
 * no data is stored unless the tail allows it, so a record is not overwritten while it is read.
 *
 * An overwrite ring can also be read while its writers go on, or while one is stuck (peek.c):
 *
 *	writer					reader
 *	store claim				load head
 *	barrier			(E)		barrier			(H)
 *	move head				load nest and claims
 *	barrier			(F)		barrier			(I)
 *	store data				load data
 *	barrier			(B, G)		barrier			(J)
 *	store published and nest		load head again
 *
 * E pairs with H, so each unfinished record above the head has its claim. B and G pair with I, so
 * a record that is published, or has no claim, is whole. F pairs with J, so the second head shows
 * how much of the oldest data has been overwritten meanwhile.
 *
 * The kernel maps the data pages twice in a row, so a record that wraps is still contiguous here:
 *
 *	| data pages | the same data pages |
 *
 * The ring of an offline CPU has only its control page, until that CPU comes online or somebody
 * reads the data. Hypervisors declare hundreds of CPUs that never will.
 */
#ifndef PERFX_RING_H
#define PERFX_RING_H

#include <linux/atomic.h>
#include <linux/irq_work.h>
#include <linux/kthread.h>
#include <linux/mutex.h>
#include <linux/perf_event.h>
#include <linux/wait.h>
#include <asm/local.h>

#include "perfx_flight.h"

struct perfx_channel;

/* Lives as long as its channel. Userspace can write @control, so only data_tail is read back. */
struct perfx_ring {
	local_t head; /* end of the reserved space; it runs freely */
	unsigned long published; /* the last head given to the reader */
	unsigned long size; /* 0 while there is no @data */
	void *data;
	struct perf_event_mmap_page *control;
	unsigned int nest; /* writers between enter and leave */
	bool overwrite;
	atomic_t frozen; /* by how many; writers count their records as lost */
	atomic_long_t unannounced; /* lost records that no LOST record covers yet */
	atomic64_t claims[PERFX_NR_CLAIMS]; /* of an overwrite ring's writers; see perfx_flight.h */
	unsigned int paused; /* by user space, which counts as one in @frozen */

	unsigned long watermark;
	unsigned long woken_at; /* the head at the last watermark */
	atomic_t ready; /* a wake-up that the reader has not collected */
	struct irq_work wake_work;
	struct kthread_work late_wake_work; /* its second half, under PREEMPT_RT */
	wait_queue_head_t *waiters; /* &wait, unless one reader waits for many rings */
	wait_queue_head_t wait;

	struct perfx_channel *channel;
	unsigned int cpu;
	unsigned int nr_data_pages;
	struct mutex lock; /* what follows */
	struct page **pages; /* of @data */
	bool starved; /* an attempt to get them has failed */
};

struct perfx_ring *perfx_ring_create(unsigned int cpu, unsigned int nr_data_pages, bool overwrite);
/* Gives @ring its data pages if it lacks them. May sleep. Returns 0 or -ENOMEM. */
int perfx_ring_populate(struct perfx_ring *ring);
/* No writer may be able to reach @ring any more. Accepts NULL. */
void perfx_ring_destroy(struct perfx_ring *ring);
long perfx_ring_pages_in_use(void);
/* Those who have passed the test of @frozen still write. */
void perfx_ring_pause(struct perfx_ring *ring, bool paused);
/* Wake the reader at least every @bytes. */
void perfx_ring_lower_watermark(struct perfx_ring *ring, unsigned long bytes);
/* Any context. */
void perfx_ring_wake(struct perfx_ring *ring);
/* Has those who poll look again, with no news of records. Any context. */
void perfx_ring_nudge(struct perfx_ring *ring);
/* A file to map and poll @ring. It takes a reference to the channel. */
struct file *perfx_ring_file_create(struct perfx_ring *ring);

/*
 * The writer's three steps: enter, reserve, leave. Any context on the ring's CPU, with preemption
 * off. An interrupt between the load and the store of @nest leaves it as it found it.
 */
static __always_inline void perfx_ring_enter(struct perfx_ring *ring)
{
	WRITE_ONCE(ring->nest, READ_ONCE(ring->nest) + 1);
	barrier();
}

/* Returns @size contiguous bytes, which the caller must fill, or NULL if there is no room. */
static __always_inline void *perfx_ring_reserve(struct perfx_ring *ring, unsigned long size)
{
	const unsigned long room = READ_ONCE(ring->size);
	unsigned long old, new, used, start;

	if (unlikely(atomic_read(&ring->frozen)))
		return NULL;

	do {
		old = local_read(&ring->head);
		if (unlikely(ring->overwrite)) {
			/* Nested writers must not lap a record that is still being filled. */
			used = READ_ONCE(ring->published) - old;
			new = old - size;
			start = new;
			atomic64_set(&ring->claims[READ_ONCE(ring->nest) % PERFX_NR_CLAIMS],
				     (u64)size << 32 | (u32)start);
			smp_wmb(); /* (E) */
		} else {
			/* (A) A false tail costs its owner records; it never picks an address. */
			used = old - (unsigned long)READ_ONCE(ring->control->data_tail);
			new = old + size;
			start = old;
		}
		if (unlikely(used >= room || used + size >= room))
			return NULL;
		/* An NMI that reserved since the load makes this fail, and we try again. */
	} while (unlikely(local_cmpxchg(&ring->head, old, new) != old));

	if (unlikely(ring->overwrite))
		smp_wmb(); /* (F) */
	return ring->data + (start & (room - 1));
}

static __always_inline void perfx_ring_leave(struct perfx_ring *ring)
{
	unsigned int nest = READ_ONCE(ring->nest);
	unsigned long head;

	barrier();
	if (unlikely(nest > 1)) {
		/* The writer that we interrupted has an unfinished record; it publishes ours. */
		smp_wmb(); /* (G) */
		WRITE_ONCE(ring->nest, nest - 1);
		return;
	}

	for (;;) {
		head = local_read(&ring->head);
		smp_wmb(); /* (B) */
		WRITE_ONCE(ring->published, head);
		WRITE_ONCE(ring->control->data_head, head);
		barrier();
		WRITE_ONCE(ring->nest, 0);
		barrier();
		/* An NMI before that store left its record to us. One after it publishes itself. */
		if (likely(head == local_read(&ring->head)))
			break;
		perfx_ring_enter(ring);
	}

	if (unlikely(head - READ_ONCE(ring->woken_at) >= READ_ONCE(ring->watermark))) {
		WRITE_ONCE(ring->woken_at, head);
		perfx_ring_wake(ring);
	}
}

#endif /* PERFX_RING_H */
