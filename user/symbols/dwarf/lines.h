/* SPDX-License-Identifier: GPL-2.0 */
/* Source lines and inlined calls, from DWARF. One thread uses a struct lines at a time. */
#ifndef PERFX_SYMBOLS_DWARF_LINES_H
#define PERFX_SYMBOLS_DWARF_LINES_H

#include <elfutils/libdw.h>

#include "symbols/search.h"
#include "symbols/symbols.h"

struct source_lines {
	struct source_line *v;
	size_t n, cap;
};

struct lines;

/* NULL if @image has no line table. It is opened anew, so its user may go on using it meanwhile. */
struct lines *lines_open(const struct places *places, const struct image *image);
void lines_free(struct lines *lines);
/* What search_supplement() found for it, or NULL. */
const struct image *lines_supplement(const struct lines *lines);
/*
 * Appends the functions at the link-time @address, innermost first, or nothing if DWARF does not
 * cover it. Each has its place in the source, and an inlined one its linkage name; those strings
 * last as long as @lines. In a kernel module, addresses are offsets from .text.
 */
void lines_at(struct lines *lines, u64 address, struct source_lines *found);

/* Reads the DWARF of an image that is not detached yet, and outlasts the result. May be NULL. */
Dwarf *dwarf_of_image(struct image *image);

#endif
