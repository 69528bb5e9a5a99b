/* SPDX-License-Identifier: GPL-2.0 */
/* The sections of DWARF that lines and inlined calls come from. */
#ifndef PERFX_SYMBOLS_DWARF_SECTIONS_H
#define PERFX_SYMBOLS_DWARF_SECTIONS_H

#include "base/pool.h"
#include "symbols/elf/unpack.h"

/* The largest first, so that the longest job starts first. */
enum debug_section {
	DEBUG_INFO,
	DEBUG_LINE,
	DEBUG_STR,
	DEBUG_RNGLISTS,
	DEBUG_RANGES,
	DEBUG_ABBREV,
	DEBUG_STR_OFFSETS,
	DEBUG_ADDR,
	DEBUG_ARANGES,
	DEBUG_LINE_STR,
	DEBUG_CU_INDEX,
	DEBUG_SECTIONS,
};

/* A zeroed one has none. */
struct debug_sections {
	struct cursor of[DEBUG_SECTIONS];
	struct text contents[DEBUG_SECTIONS];
	u64 text_address; /* in a kernel module: where .text has been put */
};

/* Both fail if a section is damaged. The first applies relocations, if @image has any. */
bool debug_sections_read(struct debug_sections *sections, const struct image *image,
			 struct pool *pool);
/* Of a .dwo or .dwp file. */
bool debug_sections_read_split(struct debug_sections *sections, const struct image *image);
void debug_sections_free(struct debug_sections *sections);

/* Steps over the length that starts a table, and over the table, which it returns. */
struct cursor take_table(struct cursor *section, u8 *offset_size);

#endif
