/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Bounded reading of untrusted bytes. A read that does not fit leaves the cursor where it was, sets
 * ->failed and yields 0 or NULL, as does every read after it: read a group of fields, then test
 * once.
 */
#ifndef PERFX_BASE_CURSOR_H
#define PERFX_BASE_CURSOR_H

#include "base/types.h"

struct cursor {
	const u8 *data;
	size_t size, at;
	bool swapped; /* integers are in the other byte order */
	bool failed;
};

static inline struct cursor cursor_over(const void *data, size_t size, bool swapped)
{
	return (struct cursor){ .data = data, .size = size, .swapped = swapped };
}

static inline size_t cursor_left(const struct cursor *c)
{
	return c->failed ? 0 : c->size - c->at;
}

/* Steps over @count items of @size bytes and returns the first. */
static inline const void *cursor_array(struct cursor *c, u64 count, size_t size)
{
	const u8 *start;
	u64 bytes;

	if (unlikely(c->failed || !c->data || __builtin_mul_overflow(count, size, &bytes) ||
		     bytes > c->size - c->at)) {
		c->failed = true;
		return NULL;
	}
	start = c->data + c->at;
	c->at += bytes;
	return start;
}

static inline const void *cursor_bytes(struct cursor *c, u64 count)
{
	return cursor_array(c, count, 1);
}

static inline u8 cursor_u8(struct cursor *c)
{
	const u8 *at = cursor_bytes(c, sizeof(u8));

	return at ? *at : 0;
}

static inline u16 cursor_u16(struct cursor *c)
{
	const void *at = cursor_bytes(c, sizeof(u16));
	u16 value = at ? load_u16(at) : 0;

	return c->swapped ? __builtin_bswap16(value) : value;
}

static inline u32 cursor_u32(struct cursor *c)
{
	const void *at = cursor_bytes(c, sizeof(u32));
	u32 value = at ? load_u32(at) : 0;

	return c->swapped ? __builtin_bswap32(value) : value;
}

static inline u64 cursor_u64(struct cursor *c)
{
	const void *at = cursor_bytes(c, sizeof(u64));
	u64 value = at ? load_u64(at) : 0;

	return c->swapped ? __builtin_bswap64(value) : value;
}

/* A u32 or a u64, as @size says. */
static inline u64 cursor_word(struct cursor *c, size_t size)
{
	return size == sizeof(u32) ? cursor_u32(c) : cursor_u64(c);
}

/* The same at @offset from where @c is. */
static inline u64 cursor_word_at(struct cursor c, u64 offset, size_t size)
{
	cursor_bytes(&c, offset);
	return cursor_word(&c, size);
}

/* Unsigned LEB128. */
static inline u64 cursor_varint(struct cursor *c)
{
	u64 value = 0;

	if (likely(cursor_left(c) && c->data[c->at] < 0x80))
		return c->data[c->at++];
	for (unsigned int shift = 0; shift < 64; shift += 7) {
		u8 byte = cursor_u8(c);

		value |= (u64)(byte & 0x7f) << shift;
		if (!(byte & 0x80))
			return c->failed ? 0 : value;
	}
	c->failed = true;
	return 0;
}

/* Signed LEB128. */
static inline s64 cursor_signed_varint(struct cursor *c)
{
	size_t start = c->at;
	u64 value = cursor_varint(c);
	unsigned int unused = 64 - min_t(size_t, 7 * (c->at - start), 64);

	return c->failed ? 0 : (s64)(value << unused) >> unused;
}

/* Steps over @size bytes, and returns a cursor over those alone. */
static inline struct cursor cursor_part(struct cursor *c, u64 size)
{
	const u8 *data = cursor_bytes(c, size);

	return (struct cursor){ data, data ? size : 0, 0, c->swapped, !data };
}

/* A copy of @c that has stepped over @offset more bytes. */
static inline struct cursor cursor_ahead(struct cursor c, u64 offset)
{
	cursor_bytes(&c, offset);
	return c;
}

/* A string that ends in NUL. */
static inline const char *cursor_string(struct cursor *c)
{
	size_t left = cursor_left(c);

	return cursor_bytes(c, (left ? strnlen((const char *)c->data + c->at, left) : 0) + 1);
}

#endif
