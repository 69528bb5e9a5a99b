/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A window over a sequence of bytes. The bytes lie in chunks; a record that waits for its turn
 * keeps its chunk, and a chunk that nothing keeps is filled again, so memory follows the size of a
 * round.
 */
#ifndef PERFX_FORMAT_BUFFER_H
#define PERFX_FORMAT_BUFFER_H

#include <sys/types.h>

#include "format/glance.h"

#define CHUNK_SIZE (256 << 10)

struct chunks {
	struct chunk *spare;
	size_t in_use;
};

struct chunk {
	struct chunks *owner;
	struct chunk *next;
	size_t users;
	struct glances glances;
	u8 data[CHUNK_SIZE];
};

struct chunk *chunk_new(struct chunks *chunks);
void chunk_put(struct chunk *chunk);
/* Frees the spare ones. */
void chunks_free(struct chunks *chunks);

static inline struct chunk *chunk_get(struct chunk *chunk)
{
	chunk->users++;
	return chunk;
}

/* In words, as a glance has it. */
static inline size_t chunk_place(const struct chunk *chunk, const void *record)
{
	return (size_t)((const u8 *)record - chunk->data) / sizeof(u64);
}

static inline const void *chunk_at(const struct chunk *chunk, size_t place)
{
	return chunk->data + place * sizeof(u64);
}

struct buffer {
	/* Supplies up to @size bytes: 0 when it has none, -1 with errno set when it fails. */
	ssize_t (*fill)(struct buffer *buffer, void *to, size_t size);
	/* If set, it is tried first. It may move what is ready to a chunk that has more after it. */
	bool (*move_on)(struct buffer *buffer);
	struct chunks *chunks;
	struct chunk *chunk;
	u8 *at, *end;
	u64 offset; /* of ->at */
	int errnum;
};

static inline size_t buffer_ready(const struct buffer *buffer)
{
	return (uintptr_t)buffer->end - (uintptr_t)buffer->at;
}

bool buffer_refill(struct buffer *buffer, size_t size);

/* Makes @size bytes (CHUNK_SIZE at most) readable at ->at, which may move. */
static inline bool buffer_need(struct buffer *buffer, size_t size)
{
	return likely(buffer_ready(buffer) >= size) || buffer_refill(buffer, size);
}

static inline void buffer_advance(struct buffer *buffer, size_t size)
{
	buffer->at += size;
	buffer->offset += size;
}

struct text;

/* Steps over any number of bytes, appending them to @keep unless that is NULL. */
bool buffer_take(struct buffer *buffer, u64 size, struct text *keep);
void buffer_close(struct buffer *buffer);

#endif
