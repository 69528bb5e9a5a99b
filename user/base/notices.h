/* SPDX-License-Identifier: GPL-2.0 */
/* Lines that the user should hear, for cmd/ to print or for the library to hand out. Zero it. */
#ifndef PERFX_BASE_NOTICES_H
#define PERFX_BASE_NOTICES_H

#include "base/hash.h"

struct notices {
	struct interner lines; /* in order, each once */
};

__printf(2, 3) void notices_add(struct notices *notices, const char *format, ...);
/* Takes over @line, which may be NULL. */
void notices_take(struct notices *notices, char *line);
/* Calls @say with each, and empties the list. */
void notices_tell(struct notices *notices, void (*say)(const char *line));

#endif
