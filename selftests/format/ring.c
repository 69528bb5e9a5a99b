// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "ring.h"

int ring_map(struct ring *ring, int fd, unsigned int pages, bool overwrite)
{
	const int protection = PROT_READ | (overwrite ? 0 : PROT_WRITE);
	const size_t page = getpagesize();
	__u8 *base;

	if (fd < 0)
		return -errno;
	ring->fd = fd;
	ring->size = pages * page;
	base = mmap(NULL, page + ring->size, protection, MAP_SHARED, fd, 0);
	if (base == MAP_FAILED)
		return -errno;
	ring->control = (void *)base;
	ring->data = base + page;

	/* Tests count page faults, so reading the ring must not cause any. */
	for (size_t offset = 0; offset <= ring->size; offset += page)
		__atomic_load_n(base + offset, __ATOMIC_SEQ_CST);
	if (!overwrite)
		ring->control->data_tail = 0;
	return 0;
}

__u64 ring_head(const struct ring *ring)
{
	return __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
}

const union record *ring_record_at(const struct ring *ring, __u64 position)
{
	static union record record;
	const size_t start = position % ring->size;
	size_t size, first;

	/* A header never wraps. */
	memcpy(&record.header, ring->data + start, sizeof(record.header));
	size = record.header.size;
	if (!size || size % sizeof(__u64) || size > ring->size)
		return NULL;
	first = size < ring->size - start ? size : ring->size - start;
	memcpy(record.bytes, ring->data + start, first);
	memcpy(record.bytes + first, ring->data, size - first);
	return &record;
}

const union record *ring_next(const struct ring *ring)
{
	const __u64 tail = ring->control->data_tail, head = ring_head(ring);
	const union record *record = head == tail ? NULL : ring_record_at(ring, tail);

	if (!record || record->header.size > head - tail)
		return NULL;
	__atomic_store_n(&ring->control->data_tail, tail + record->header.size, __ATOMIC_RELEASE);
	return record;
}

int ring_pause(const struct ring *ring, bool paused)
{
	return ioctl(ring->fd, PERF_EVENT_IOC_PAUSE_OUTPUT, (unsigned long)paused) ? -errno : 0;
}
