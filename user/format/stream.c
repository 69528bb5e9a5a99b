// SPDX-License-Identifier: GPL-2.0
#include "format/stream.h"

#include <errno.h>

#include "base/text.h"

struct chunk *chunk_new(struct chunks *chunks)
{
	struct chunk *chunk = chunks->spare;

	if (chunk)
		chunks->spare = chunk->next;
	else
		chunk = xmalloc(sizeof(*chunk));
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
		free(chunk);
	}
}

static void move_to_new_chunk(struct stream *stream)
{
	struct chunk *chunk = chunk_new(stream->chunks);
	size_t ready = stream_ready(stream);

	if (ready)
		memcpy(chunk->data, stream->at, ready);
	chunk_put(stream->chunk);
	stream->chunk = chunk;
	stream->at = chunk->data;
	stream->end = chunk->data + ready;
}

bool stream_refill(struct stream *stream, size_t size)
{
	if (!stream->chunk || size > (size_t)(stream->chunk->data + CHUNK_SIZE - stream->at))
		move_to_new_chunk(stream);
	while (stream_ready(stream) < size) {
		ssize_t got = stream->fill(stream, stream->end,
					   stream->chunk->data + CHUNK_SIZE - stream->end);

		if (got < 0 && errno == EINTR)
			continue;
		if (got < 0)
			stream->errnum = errno;
		if (got <= 0)
			return false;
		stream->end += got;
	}
	return true;
}

bool stream_take(struct stream *stream, u64 size, struct text *keep)
{
	while (size && stream_need(stream, 1)) {
		size_t step = min_t(u64, size, stream_ready(stream));

		if (keep)
			text_put(keep, stream->at, step);
		stream_advance(stream, step);
		size -= step;
	}
	return !size;
}

void stream_close(struct stream *stream)
{
	chunk_put(stream->chunk);
	stream->chunk = NULL;
	stream->at = NULL;
	stream->end = NULL;
}
