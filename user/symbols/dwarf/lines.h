/* SPDX-License-Identifier: GPL-2.0 */
/* Source lines and inlined calls, from DWARF. One thread uses a struct lines at a time. */
#ifndef PERFX_SYMBOLS_DWARF_LINES_H
#define PERFX_SYMBOLS_DWARF_LINES_H

#include <elfutils/libdw.h>

#include "symbols/search.h"

/* The strings last as long as the struct lines. */
struct source_frame {
	/* mangled; NULL for the one that the symbol table has at the address */
	const char *function;
	const char *file; /* may be NULL */
	const char *folder; /* what a relative ->file is relative to; may be NULL */
	u32 line;
};

struct source_frames {
	struct source_frame *v;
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
 * cover it. @symbol_start and @symbol_name, which may be NULL, are what the symbol table has
 * there. In a kernel module, addresses are offsets from .text.
 */
void lines_at(struct lines *lines, u64 address, u64 symbol_start, const char *symbol_name,
	      struct source_frames *frames);

/*
 * Opens the file of @image again as @copy, which the caller closes after the result. May be NULL.
 */
Dwarf *dwarf_open_copy(const struct image *image, struct image **copy);

#endif
