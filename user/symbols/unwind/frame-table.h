/* SPDX-License-Identifier: GPL-2.0 */
/* One .eh_frame or .debug_frame section, and the rules that it has for an address. */
#ifndef PERFX_SYMBOLS_UNWIND_FRAME_TABLE_H
#define PERFX_SYMBOLS_UNWIND_FRAME_TABLE_H

#include "symbols/dwarf/ranges.h"
#include "symbols/unwind/cfi.h"

/* Set the first five, zero the rest, and call frame_table_index(). Then any thread may ask. */
struct frame_table {
	struct cursor frames;
	u64 address; /* of those, in memory */
	bool is_debug; /* .debug_frame */
	u8 word_size;
	u8 reg_count; /* the rules of higher registers are left out */

	/* If set, it stands in for ->frames, and gives bytes that start with a whole entry, or none. */
	struct cursor (*fetch)(const struct frame_table *table, u64 offset);

	struct cursor search; /* the sorted pairs of .eh_frame_hdr */
	u64 search_base;
	struct pc_ranges ranges; /* in place of those; owned by offsets in ->frames */
};

/* Gives the address of .eh_frame, which .eh_frame_hdr at @address starts with. */
bool frame_header_target(struct cursor header, u64 address, u8 word_size, u64 *frames);
/* In place of the next, and without any use of ->frames. Fails unless @header has the index. */
bool frame_table_use_header(struct frame_table *table, struct cursor header, u64 address);
/* @header, which may be empty, is .eh_frame_hdr at @address. */
void frame_table_index(struct frame_table *table, struct cursor header, u64 address);
void frame_table_free(struct frame_table *table);

/* @row has room for every register. Fails if the table has nothing that it can read for @address. */
bool frame_table_row(const struct frame_table *table, u64 address, struct cfi_row *row);

#endif
