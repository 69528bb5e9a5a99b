// SPDX-License-Identifier: GPL-2.0
#include "format/read-ahead.h"

#include <unistd.h>

#include "base/alloc.h"

/* For the part of a record that lies in the chunk before, and the header after it. */
#define HEADROOM    ((64 << 10) + CACHE_LINE)
#define FETCHES_MAX 16

struct fetch {
	struct task task;
	int fd;
	struct chunk *chunk;
	const struct events *events;
	u64 offset;
	size_t size; /* to read; then what was read */
};

struct read_ahead {
	struct pool *pool;
	struct chunks *chunks;
	u64 offset, end; /* what no fetch has yet */
	const struct events *events; /* if glances are wanted */
	size_t count, next;
	struct fetch fetches[FETCHES_MAX];
};

/* The caller meets an error again when it reads for itself. */
static void read_chunk(struct task *task)
{
	struct fetch *fetch = container_of(task, struct fetch, task);
	u8 *data = fetch->chunk->data + HEADROOM;

	fetch->size = max_t(ssize_t, 0, pread(fetch->fd, data, fetch->size, (off_t)fetch->offset));
	if (fetch->events)
		glances_take(fetch->chunk, fetch->events, data, data + fetch->size);
}

static void start_fetch(struct read_ahead *ahead, struct fetch *fetch)
{
	fetch->chunk = chunk_new(ahead->chunks);
	fetch->events = ahead->events;
	fetch->offset = ahead->offset;
	fetch->size = min_t(u64, ahead->end - ahead->offset, CHUNK_SIZE - HEADROOM);
	ahead->offset += fetch->size;
	if (fetch->size)
		pool_submit(ahead->pool, &fetch->task, RANK_LEAF, read_chunk);
}

struct read_ahead *read_ahead_new(struct pool *pool, struct chunks *chunks, int fd, u64 offset,
				  u64 end)
{
	struct read_ahead *ahead = xcalloc(1, sizeof(*ahead));

	*ahead = (struct read_ahead){ pool, chunks, offset, end,
				      .count = min_t(size_t, 2 * pool_threads(pool), FETCHES_MAX) };
	for (size_t i = 0; i < ahead->count; i++) {
		ahead->fetches[i].fd = fd;
		start_fetch(ahead, &ahead->fetches[i]);
	}
	return ahead;
}

void read_ahead_glance(struct read_ahead *ahead, const struct events *events)
{
	if (ahead)
		ahead->events = events;
}

void read_ahead_settle(struct read_ahead *ahead)
{
	for (size_t i = 0; ahead && ahead->events && i < ahead->count; i++)
		pool_wait(ahead->pool, &ahead->fetches[i].task);
}

void read_ahead_free(struct read_ahead *ahead)
{
	for (size_t i = 0; ahead && i < ahead->count; i++) {
		pool_cancel(ahead->pool, &ahead->fetches[i].task);
		chunk_put(ahead->fetches[i].chunk);
	}
	free(ahead);
}

size_t read_ahead_take(struct read_ahead *ahead, struct buffer *buffer, u64 offset)
{
	struct fetch *fetch = &ahead->fetches[ahead->next++ % ahead->count];
	const size_t ready = buffer_ready(buffer);
	size_t size;
	u8 *start;

	/* Records that were not aligned here would each have to be copied. */
	if (fetch->offset != offset || ready > HEADROOM || ready % sizeof(u64))
		return 0;
	pool_wait(ahead->pool, &fetch->task);
	size = fetch->size;
	if (!size)
		return 0;
	start = fetch->chunk->data + HEADROOM - ready;
	if (ready)
		memcpy(start, buffer->at, ready);
	chunk_put(buffer->chunk);
	buffer->chunk = fetch->chunk;
	buffer->at = start;
	buffer->end = start + ready + size;
	start_fetch(ahead, fetch);
	return size;
}
