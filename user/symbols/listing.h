/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Symbols in text form: kallsyms, and the maps that JIT compilers write. Their parsers take CRLF,
 * blank lines, "0x", upper case and a missing last newline, and skip lines that make no sense.
 * They cut the text into names, so it must last as long as the result.
 */
#ifndef PERFX_SYMBOLS_LISTING_H
#define PERFX_SYMBOLS_LISTING_H

#include "base/text.h"

/* What is left of a line, which ends in NUL; or of the whole text. */
struct listing {
	char *at, *end;
};

static inline bool is_blank(char c)
{
	return c == ' ' || c == '\t';
}

static inline void listing_skip_blanks(struct listing *line)
{
	while (is_blank(*line->at))
		line->at++;
}

struct listing listing_of(struct text *text);
bool listing_take_line(struct listing *rest, struct listing *line);
/* A number and the blanks after it. */
bool listing_take_hex(struct listing *line, u64 *number);

void listing_trim_blanks(struct listing *line);

#endif
