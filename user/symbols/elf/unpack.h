/* SPDX-License-Identifier: GPL-2.0 */
/* The contents of sections that may be compressed. Several threads may read one image at once. */
#ifndef PERFX_SYMBOLS_ELF_UNPACK_H
#define PERFX_SYMBOLS_ELF_UNPACK_H

#include "base/pool.h"
#include "symbols/elf/image.h"

/* "info" for .debug_info and .zdebug_info. NULL for a section that has no debug data. */
const char *debug_section_kind(const struct section *section);

/* Each of these appends, and fails if the contents are cut, corrupt, beyond a limit or gone. */
bool image_append(const struct image *image, u64 offset, u64 size, struct text *into);
/* A thread of @pool, which may be NULL, helps if it is idle. */
bool section_append(const struct image *image, const struct section *section, struct pool *pool,
		    struct text *into);
/* The whole file, in which no section has SHF_COMPRESSED any more. @into must be empty. */
bool image_append_unpacked(const struct image *image, struct text *into);

static inline struct cursor image_text_cursor(const struct image *image, const struct text *text)
{
	return cursor_over(text->v, text->n, image_cursor(image, NULL).swapped);
}

#endif
