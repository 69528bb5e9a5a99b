// SPDX-License-Identifier: GPL-2.0
#include "base/json.h"

#include <math.h>

#include "base/utf8.h"

#define ESCAPE_MAX (sizeof("\\u0000") - 1)

static char *put_ascii(char *at, u8 c)
{
	if (c < ' ' || c == 0x7f)
		return put_hex_zeros(put_literal(at, "\\u"), c, 4);
	if (c == '"' || c == '\\')
		*at++ = '\\';
	*at++ = (char)c;
	return at;
}

static char *put_character(char *at, const u8 *bytes, size_t len)
{
	/* Terminals obey U+0080 to U+009F, and some readers end a line at U+2028 or U+2029. */
	if (len == 2 && bytes[0] == 0xc2 && bytes[1] < 0xa0)
		return put_hex_zeros(put_literal(at, "\\u"), bytes[1], 4);
	if (len == 3 && bytes[0] == 0xe2 && bytes[1] == 0x80 && (bytes[2] & 0xfe) == 0xa8)
		return put_hex(put_literal(at, "\\u202"), bytes[2] & 0xf, 0);
	return len ? put_bytes(at, bytes, len) : put_literal(at, "\\ufffd");
}

static void quote(struct text *out, const char *value, size_t size)
{
	char *at = put_literal(text_room(out, size * ESCAPE_MAX + PUT_NUMBER_MAX), "\"");
	const u8 *bytes = (const u8 *)value;

	for (size_t i = 0; i < size;) {
		size_t len;

		if (bytes[i] < 0x80) {
			at = put_ascii(at, bytes[i++]);
			continue;
		}
		len = utf8_length(bytes + i, size - i);
		at = put_character(at, bytes + i, len);
		i += len ?: 1;
	}
	text_end(out, put_literal(at, "\""));
}

void json_key(struct text *out, const char *key)
{
	char last = out->n ? out->v[out->n - 1] : '\n';

	if (last != '{' && last != '[' && last != '\n')
		text_putc(out, ',');
	if (key) {
		quote(out, key, strlen(key));
		text_putc(out, ':');
	}
}

void json_open(struct text *out, const char *key, char bracket)
{
	json_key(out, key);
	text_putc(out, bracket);
}

void json_chars(struct text *out, const char *key, const char *value, size_t size)
{
	json_key(out, key);
	quote(out, value, size);
}

static void json_word(struct text *out, const char *key, const char *word)
{
	json_key(out, key);
	text_puts(out, word);
}

void json_string(struct text *out, const char *key, const char *value)
{
	if (value)
		json_chars(out, key, value, strlen(value));
	else
		json_word(out, key, "null");
}

void json_u64(struct text *out, const char *key, u64 value)
{
	json_key(out, key);
	text_u64(out, value, 0);
}

void json_s64(struct text *out, const char *key, s64 value)
{
	json_key(out, key);
	text_s64(out, value, 0);
}

void json_address(struct text *out, const char *key, u64 value)
{
	json_word(out, key, "\"0x");
	text_hex(out, value, 0);
	text_putc(out, '"');
}

void json_double(struct text *out, const char *key, double value, int decimals)
{
	json_word(out, key, isfinite(value) ? "" : "null");
	if (isfinite(value))
		text_printf(out, "%.*f", decimals, value);
}

void json_bool(struct text *out, const char *key, bool value)
{
	json_word(out, key, value ? "true" : "false");
}
