/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Building text. A zeroed buffer is empty. Widths work as in printf: a positive one pads on the
 * left, a negative one on the right. Keep text_printf() off per-sample paths.
 */
#ifndef PERFX_BASE_TEXT_H
#define PERFX_BASE_TEXT_H

#include <stdarg.h>

#include "base/vec.h"

struct text {
	char *v;
	size_t n, cap;
};

/* Hot paths reserve once, write with the put_*() functions, then call text_end(). */
static inline char *text_room(struct text *text, size_t size)
{
	vec_reserve(text, text->n + size + 1);
	return text->v + text->n;
}

static inline void text_end(struct text *text, const char *end)
{
	text->n = end - text->v;
}

static inline char *put_bytes(char *at, const void *data, size_t size)
{
	memcpy(at, data, size);
	return at + size;
}

#define put_literal(at, literal) put_bytes(at, "" literal, sizeof(literal) - 1)

static inline char *put_repeat(char *at, char c, int count)
{
	if (count <= 0)
		return at;
	memset(at, c, count);
	return at + count;
}

/* Each needs PUT_NUMBER_MAX bytes of room besides its width, and may overwrite them. */
#define PUT_NUMBER_MAX 24
char *put_u64_plainly(char *at, u64 value);
char *put_u64_padded(char *at, u64 value, int width);

/* Many numbers are one digit wherever they occur, which a branch at each caller learns. */
static inline char *put_u64(char *at, u64 value, int width)
{
	if (width)
		return put_u64_padded(at, value, width);
	if (value >= 10)
		return put_u64_plainly(at, value);
	*at = (char)('0' + value);
	return at + 1;
}

char *put_s64(char *at, s64 value, int width);
char *put_hex_padded(char *at, u64 value, int width);

static inline int hex_length(u64 value)
{
	return 16 - __builtin_clzll(value | 1) / 4;
}

/* The eight hex digits of @half, as the bytes of a word in memory. */
static inline u64 hex_digits_of(u32 half)
{
	const u64 each_byte = 0x0101010101010101ULL;
	u64 word = half;

	word = (word | word << 16) & 0x0000ffff0000ffffULL;
	word = (word | word << 8) & 0x00ff00ff00ff00ffULL;
	word = (word | word << 4) & 0xf * each_byte;
	return htobe64(word + '0' * each_byte +
		       ((word + 6 * each_byte) >> 4 & each_byte) * ('a' - '0' - 10));
}

/* With no width, it has no branch to mispredict. */
static inline char *put_hex(char *at, u64 value, int width)
{
	u64 aligned = value << (64 - 4 * hex_length(value));
	const u64 digits[] = { hex_digits_of(aligned >> 32), hex_digits_of(aligned) };

	if (width)
		return put_hex_padded(at, value, width);
	memcpy(at, digits, sizeof(digits));
	return at + hex_length(value);
}

/* As "%0*llu" and "%0*llx". */
char *put_u64_zeros(char *at, u64 value, int width);
char *put_hex_zeros(char *at, u64 value, int width);

static inline void text_put(struct text *text, const void *data, size_t size)
{
	if (size)
		text_end(text, put_bytes(text_room(text, size), data, size));
}

static inline void text_puts(struct text *text, const char *string)
{
	text_put(text, string, strlen(string));
}

static inline void text_putc(struct text *text, char c)
{
	*text_room(text, 1) = c;
	text->n++;
}

void text_repeat(struct text *text, char c, int count);
/* As "%*s", and as "%*.*s" with the width for precision. */
void text_pad(struct text *text, const char *string, int width);
void text_fit(struct text *text, const char *string, int width);
void text_u64(struct text *text, u64 value, int width);
void text_s64(struct text *text, s64 value, int width);
void text_hex(struct text *text, u64 value, int width);
__printf(2, 3) void text_printf(struct text *text, const char *format, ...);
__printf(2, 0) void text_vprintf(struct text *text, const char *format, va_list args);
/* The text so far with a NUL after it; good until the buffer next changes. */
const char *text_string(struct text *text);
void text_free(struct text *text);

#endif
