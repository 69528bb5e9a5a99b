/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A unit's table of lines. Few of its rows are ever asked for, so they are not kept: only the state
 * of its program after every so many, from where a look-up runs on. Any thread may ask.
 */
#ifndef PERFX_SYMBOLS_DWARF_ROWS_H
#define PERFX_SYMBOLS_DWARF_ROWS_H

#include "symbols/dwarf/units.h"

struct line_row {
	u64 address;
	u32 file, line;
};

/* A zeroed one is empty. */
struct line_table {
	struct cursor program;
	const u8 *operand_counts; /* by opcode, from 1 */
	u8 instruction_size, line_range, first_special;
	s8 line_base;
	u16 version;
	VEC(const char *) folders; /* any may be NULL */
	VEC(struct line_file {
		const char *name;
		u64 folder;
		const u8 *checksum; /* or NULL */
		char *_Atomic path; /* NULL until it is asked for */
	})
	files;
	VEC(struct line_mark {
		struct line_row row;
		size_t next; /* in ->program */
	})
	marks;
	struct pc_ranges stretches; /* owned by indexes of marks */
	struct line_row last;
};

/* Fails on damage, and keeps the rows before that. */
bool line_table_read(struct line_table *table, const struct unit *unit);
void line_table_free(struct line_table *table);
bool line_table_find(const struct line_table *table, u64 address, struct line_row *row);
/* With the folder that the table has for it; NULL if there is no such file. */
const char *line_table_file(const struct line_table *table, u64 index);

static inline const u8 *line_table_checksum(const struct line_table *table, u64 index)
{
	return index < table->files.n ? table->files.v[index].checksum : NULL;
}

#endif
