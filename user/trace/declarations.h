/* SPDX-License-Identifier: GPL-2.0 */
/* The lines of a format that declare its fields: "field:TYPE NAME[COUNT]; offset:N; size:N;". */
#ifndef PERFX_TRACE_DECLARATIONS_H
#define PERFX_TRACE_DECLARATIONS_H

#include "base/vec.h"

#define PRINT_FORMAT "print fmt:"

struct declaration {
	const char *type, *name;
	u16 offset, size;
	u32 count; /* of an array's items, if the brackets hold a plain number; otherwise 0 */
	bool is_array, is_signed, is_common;
	bool is_dynamic, is_relative; /* see struct trace_field */
};

struct declarations {
	struct declaration *v;
	size_t n, cap;
	char *copy; /* holds the strings */
	bool is_damaged; /* some were left out */
};

struct declarations declarations_read(const char *text, size_t size);
void declarations_free(struct declarations *declarations);

#endif
