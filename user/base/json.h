/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Writing JSON without white space. Commas follow from the last byte of the text, so there is no
 * state to keep. @key names a member of an object; it is NULL for an item of an array or for the
 * outermost value, which must start the text or a line.
 */
#ifndef PERFX_BASE_JSON_H
#define PERFX_BASE_JSON_H

#include "base/text.h"

/* @bracket is '{' or '[', and then '}' or ']'. */
void json_open(struct text *out, const char *key, char bracket);

static inline void json_close(struct text *out, char bracket)
{
	text_putc(out, bracket);
}

/* Any bytes will do: those that are not UTF-8 become U+FFFD. A NULL @value is null. */
void json_string(struct text *out, const char *key, const char *value);
void json_chars(struct text *out, const char *key, const char *value, size_t size);
void json_u64(struct text *out, const char *key, u64 value);
void json_s64(struct text *out, const char *key, s64 value);
/* A string such as "0xffffffff81000000", since many parsers round numbers to 53 bits. */
void json_address(struct text *out, const char *key, u64 value);
/* null unless @value is finite. */
void json_double(struct text *out, const char *key, double value, int decimals);
void json_bool(struct text *out, const char *key, bool value);
/* Starts a value that the caller appends, such as one that was made earlier. */
void json_key(struct text *out, const char *key);

#endif
