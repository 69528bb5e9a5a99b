/* SPDX-License-Identifier: GPL-2.0 */
/* What the "print fmt" of a format tells about its fields. Nothing in it is evaluated. */
#ifndef PERFX_TRACE_PRINT_FORMAT_H
#define PERFX_TRACE_PRINT_FORMAT_H

#include "base/hash.h"

#define TRACE_FLAG_BITS 32

/* Adds the fields that are printed by "%p" and its like. */
void print_format_pointers(const char *format, struct interner *names);
/* See trace_flag_letters(). */
bool print_format_flags(const char *format, const char *field,
			char letters[static TRACE_FLAG_BITS + 1]);

#endif
