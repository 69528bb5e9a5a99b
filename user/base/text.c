// SPDX-License-Identifier: GPL-2.0
#include "base/text.h"

#include <stdarg.h>
#include <stdio.h>

#define PAIRS(tens) \
	tens "0" tens "1" tens "2" tens "3" tens "4" tens "5" tens "6" tens "7" tens "8" tens "9"

static const char digit_pairs[] = PAIRS("0") PAIRS("1") PAIRS("2") PAIRS("3") PAIRS("4") PAIRS("5")
	PAIRS("6") PAIRS("7") PAIRS("8") PAIRS("9");

static int decimal_digits(u64 value)
{
	int count = 1;

	for (; value >= 10000; value /= 10000)
		count += 4;
	return count + (value >= 10) + (value >= 100) + (value >= 1000);
}

static __always_inline char *write_decimal(char *at, u64 value, int count)
{
	int left = count;

	/* Each division waits for the last, so take eight digits at once and split them apart. */
	for (; left >= 8; left -= 8, value /= 100000000) {
		u32 high = value % 100000000 / 10000, low = value % 10000;

		memcpy(at + left - 8, &digit_pairs[high / 100 * 2], 2);
		memcpy(at + left - 6, &digit_pairs[high % 100 * 2], 2);
		memcpy(at + left - 4, &digit_pairs[low / 100 * 2], 2);
		memcpy(at + left - 2, &digit_pairs[low % 100 * 2], 2);
	}
	for (; left >= 2; left -= 2, value /= 100)
		memcpy(at + left - 2, &digit_pairs[value % 100 * 2], 2);
	if (left)
		*at = (char)('0' + value);
	return at + count;
}

static char *write_hex(char *at, u64 value, int count)
{
	for (int i = count - 1; i >= 0; i--, value >>= 4)
		at[i] = "0123456789abcdef"[value & 15];
	return at + count;
}

char *put_u64_plainly(char *at, u64 value)
{
	return write_decimal(at, value, decimal_digits(value));
}

char *put_u64_padded(char *at, u64 value, int width)
{
	int count = decimal_digits(value);

	at = write_decimal(put_repeat(at, ' ', width - count), value, count);
	return put_repeat(at, ' ', -width - count);
}

char *put_s64(char *at, s64 value, int width)
{
	int count;

	if (value >= 0)
		return put_u64(at, value, width);
	count = decimal_digits(-(u64)value);
	at = put_literal(put_repeat(at, ' ', width - count - 1), "-");
	return put_repeat(write_decimal(at, -(u64)value, count), ' ', -width - count - 1);
}

char *put_hex_padded(char *at, u64 value, int width)
{
	int count = hex_length(value);

	at = write_hex(put_repeat(at, ' ', width - count), value, count);
	return put_repeat(at, ' ', -width - count);
}

char *put_u64_zeros(char *at, u64 value, int width)
{
	return write_decimal(at, value, max(width, decimal_digits(value)));
}

char *put_hex_zeros(char *at, u64 value, int width)
{
	return write_hex(at, value, max(width, hex_length(value)));
}

void text_repeat(struct text *text, char c, int count)
{
	if (count > 0)
		text_end(text, put_repeat(text_room(text, count), c, count));
}

static void pad_bytes(struct text *text, const char *string, size_t len, int width)
{
	int gap = len < (size_t)abs(width) ? abs(width) - (int)len : 0;

	text_repeat(text, ' ', width > 0 ? gap : 0);
	text_put(text, string, len);
	text_repeat(text, ' ', width < 0 ? gap : 0);
}

void text_pad(struct text *text, const char *string, int width)
{
	pad_bytes(text, string, strlen(string), width);
}

void text_fit(struct text *text, const char *string, int width)
{
	pad_bytes(text, string, strnlen(string, abs(width)), width);
}

void text_u64(struct text *text, u64 value, int width)
{
	text_end(text, put_u64(text_room(text, PUT_NUMBER_MAX + abs(width)), value, width));
}

void text_s64(struct text *text, s64 value, int width)
{
	text_end(text, put_s64(text_room(text, PUT_NUMBER_MAX + abs(width)), value, width));
}

void text_hex(struct text *text, u64 value, int width)
{
	text_end(text, put_hex(text_room(text, PUT_NUMBER_MAX + abs(width)), value, width));
}

void text_vprintf(struct text *text, const char *format, va_list args)
{
	for (size_t room = 128;;) {
		char *at = text_room(text, room);
		va_list copy;
		int len;

		va_copy(copy, args);
		len = vsnprintf(at, room + 1, format, copy);
		va_end(copy);
		if (len < 0)
			return;
		if ((size_t)len <= room) {
			text->n += len;
			return;
		}
		room = len;
	}
}

void text_printf(struct text *text, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	text_vprintf(text, format, args);
	va_end(args);
}

const char *text_string(struct text *text)
{
	*text_room(text, 0) = '\0';
	return text->v;
}

void text_free(struct text *text)
{
	vec_free(text);
}
