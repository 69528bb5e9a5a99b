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

void capture_ring_reverse(const char *records, size_t size, struct text *out)
{
	const size_t size_at = offsetof(struct perf_event_header, size);
	size_t whole = 0;
	char *to;
	u16 step;

	while (size - whole >= sizeof(struct perf_event_header) &&
	       (step = load_u16(records + whole + size_at)) && step <= size - whole)
		whole += step;
	to = text_room(out, whole) + whole;
	out->n += whole;
	for (size_t done = 0; done < whole; done += step) {
		step = load_u16(records + done + size_at);
		to -= step;
		memcpy(to, records + done, step);
	}
}

/* The head descends, so the newest record is at the head and the oldest may be cut. */
static void take_backward(const struct capture_ring *ring, u64 head, struct text *out)
{
	const u64 size = min(ring->taken - head, ring->size);
	char *copy = xmalloc(size);

	copy_out(ring, head, size, copy);
	capture_ring_reverse(copy, size, out);
	free(copy);
}

bool capture_ring_peek(const struct capture_ring *ring, void *sample, size_t size)
{
	const u64 head = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
	const struct perf_event_header *header = sample;

	for (u64 at = 0; at < min(-head, ring->size / 4); at += header->size ?: ring->size) {
		copy_out(ring, head + at, size, sample);
		if (header->type != PERF_RECORD_SAMPLE)
			continue;
		/* The copy is whole unless the producer has come round to it. */
		__atomic_thread_fence(__ATOMIC_ACQUIRE);
		return head - __atomic_load_n(&ring->control->data_head, __ATOMIC_RELAXED) <
		       ring->size / 2;
	}
	return false;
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
