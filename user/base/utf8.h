/* SPDX-License-Identifier: GPL-2.0 */
/* Names in a recording are any bytes, but most formats that we write must be UTF-8. */
#ifndef PERFX_BASE_UTF8_H
#define PERFX_BASE_UTF8_H

#include "base/text.h"

/* The length of the well-formed multi-byte character at @at, or 0. */
size_t utf8_length(const u8 *at, size_t left);
/* Appends @string with U+FFFD for each byte that is not UTF-8. */
void text_put_utf8(struct text *out, const char *string);

#endif
