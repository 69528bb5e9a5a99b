// SPDX-License-Identifier: GPL-2.0
#include "capture/ring.h"

#include <sys/mman.h>
#include <unistd.h>

int capture_ring_map(struct capture_ring *ring, u32 nr_pages)
{
	size_t page = getpagesize();
	/* To the kernel, a mapping that cannot write the tail means "overwrite". */
	void *base =
		mmap(NULL, (nr_pages + 1UL) * page,
		     ring->overwrite ? PROT_READ : PROT_READ | PROT_WRITE, MAP_SHARED, ring->fd, 0);

	if (base == MAP_FAILED)
		return -1;
	ring->control = base;
	ring->data = (const char *)base + page;
	ring->size = (u64)nr_pages * page;
	return 0;
}

void capture_ring_unmap(struct capture_ring *ring)
{
	if (ring->control)
		munmap(ring->control, ring->size + getpagesize());
	ring->control = NULL;
}

static void copy_out(const struct capture_ring *ring, u64 position, u64 size, char *to)
{
	u64 offset = position & (ring->size - 1), before_wrap = min(size, ring->size - offset);

	memcpy(to, ring->data + offset, before_wrap);
	memcpy(to + before_wrap, ring->data, size - before_wrap);
}

/* A header never wraps. */
static u16 size_at(const struct capture_ring *ring, u64 position)
{
	return ((const struct perf_event_header *)(ring->data + (position & (ring->size - 1))))
		->size;
}

/* The head descends, so the newest record is at the head and the oldest may be cut. */
static void take_backward(const struct capture_ring *ring, u64 head, struct text *out)
{
	u64 limit = min(ring->taken - head, ring->size), total = 0;
	char *end;

	while (total < limit) {
		u16 size = size_at(ring, head + total);

		if (!size || total + size > limit)
			break;
		total += size;
	}
	end = text_room(out, total) + total;
	out->n += total;
	for (u64 done = 0; done < total;) {
		u16 size = min_t(u64, size_at(ring, head + done) ?: total, total - done);

		done += size;
		copy_out(ring, head + done - size, size, end - done);
	}
}

void capture_ring_take(struct capture_ring *ring, struct text *out)
{
	/* Pairs with the producer's barrier between storing records and storing the head. */
	u64 head = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);

	if (head == ring->taken)
		return;
	if (ring->overwrite) {
		take_backward(ring, head, out);
	} else {
		u64 size = head - ring->taken;

		copy_out(ring, ring->taken, size, text_room(out, size));
		out->n += size;
		/* Pairs with the producer's load of the tail: the copy is over before reuse. */
		__atomic_store_n(&ring->control->data_tail, head, __ATOMIC_RELEASE);
	}
	ring->taken = head;
}
