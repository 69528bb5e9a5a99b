// SPDX-License-Identifier: GPL-2.0
#include "format/buffer.h"

#include <errno.h>

#include "base/text.h"

struct chunk *chunk_new(struct chunks *chunks)
{
	struct chunk *chunk = chunks->spare;

	if (chunk) {
		chunks->spare = chunk->next;
	} else {
		chunk = xmalloc(sizeof(*chunk));
		chunk->glances = (struct glances){};
	}
	chunk->glances.list.n = 0;
	chunks->in_use++;
	chunk->owner = chunks;
	chunk->users = 1;
	return chunk;
}

void chunk_put(struct chunk *chunk)
{
	if (!chunk || --chunk->users)
		return;
	chunk->next = chunk->owner->spare;
	chunk->owner->spare = chunk;
	chunk->owner->in_use--;
}

void chunks_free(struct chunks *chunks)
{
	while (chunks->spare) {
		struct chunk *chunk = chunks->spare;

		chunks->spare = chunk->next;
		vec_free(&chunk->glances.list);
		free(chunk);
	}
}

static void move_to_new_chunk(struct buffer *buffer)
{
	struct chunk *chunk = chunk_new(buffer->chunks);
	size_t ready = buffer_ready(buffer);

	if (ready)
		memcpy(chunk->data, buffer->at, ready);
	chunk_put(buffer->chunk);
	buffer->chunk = chunk;
	buffer->at = chunk->data;
	buffer->end = chunk->data + ready;
}

bool buffer_refill(struct buffer *buffer, size_t size)
{
	if (buffer->move_on && buffer->move_on(buffer) && buffer_ready(buffer) >= size)
		return true;
	if (!buffer->chunk || size > (size_t)(buffer->chunk->data + CHUNK_SIZE - buffer->at))
		move_to_new_chunk(buffer);
	while (buffer_ready(buffer) < size) {
		ssize_t got = buffer->fill(buffer, buffer->end,
					   buffer->chunk->data + CHUNK_SIZE - buffer->end);

		if (got < 0 && errno == EINTR)
			continue;
		if (got < 0)
			buffer->errnum = errno;
		if (got <= 0)
			return false;
		buffer->end += got;
	}
	return true;
}

bool buffer_take(struct buffer *buffer, u64 size, struct text *keep)
{
	while (size && buffer_need(buffer, 1)) {
		size_t step = min_t(u64, size, buffer_ready(buffer));

		if (keep)
			text_put(keep, buffer->at, step);
		buffer_advance(buffer, step);
		size -= step;
	}
	return !size;
}

void buffer_close(struct buffer *buffer)
{
	chunk_put(buffer->chunk);
	buffer->chunk = NULL;
	buffer->at = NULL;
	buffer->end = NULL;
}
