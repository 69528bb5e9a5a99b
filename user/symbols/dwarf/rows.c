// SPDX-License-Identifier: GPL-2.0
#include "symbols/dwarf/rows.h"

#include <dwarf.h>

#include "symbols/symbols.h"

#define ROWS_PER_MARK 32
#define FIRST_ROW     ((struct line_row){ .file = 1, .line = 1 })

enum line_event {
	LINE_ROW,
	LINE_END_OF_SEQUENCE,
	LINE_FILE, /* the program defines one */
	LINE_END,
};

static void add_file(struct line_table *table, const char *name, u64 folder, const u8 *checksum)
{
	struct line_file *file = vec_add(&table->files);

	file->name = name;
	file->folder = folder;
	file->checksum = checksum;
}

/* Before version 5. An empty name ends a list. */
static bool take_file(struct line_table *table, struct cursor *c)
{
	const char *name = cursor_string(c);

	if (!name || !*name)
		return false;
	add_file(table, name, cursor_varint(c), NULL);
	cursor_varint(c); /* its time */
	cursor_varint(c); /* its size */
	return true;
}

static void take_old_names(struct line_table *table, const struct unit *unit, struct cursor *c)
{
	const char *folder;

	vec_push(&table->folders, entry_string(unit, &unit->root, AT_FOLDER));
	while ((folder = cursor_string(c)) && *folder)
		vec_push(&table->folders, folder);
	add_file(table, NULL, 0, NULL);
	while (take_file(table, c))
		;
}

/* If one file has a checksum, all have. An assembler gives zeros to those that it knows none of. */
static const u8 *take_checksum(struct cursor *c)
{
	const u8 *checksum = cursor_bytes(c, SOURCE_CHECKSUM_SIZE);

	return checksum && load_u64(checksum) ? checksum : NULL;
}

/* A list of version 5 says first which fields its items have. */
static void take_names(struct line_table *table, const struct unit *unit, struct cursor *c,
		       struct encoding encoding, bool are_files)
{
	const u8 fields = cursor_u8(c);
	const struct cursor layout = *c;
	u64 count;

	for (int i = 0; i < 2 * fields; i++)
		cursor_varint(c);
	count = cursor_varint(c);
	c->failed |= count > cursor_left(c);
	while (count-- && !c->failed) {
		struct cursor field = layout;
		const u8 *checksum = NULL;
		const char *name = NULL;
		u64 folder = 0;

		for (u8 i = 0; i < fields; i++) {
			u64 content = cursor_varint(&field);
			struct cursor start = *c;
			struct form_value value = form_read(c, cursor_varint(&field), encoding);

			if (content == DW_LNCT_path)
				name = unit_string(unit, value);
			else if (content == DW_LNCT_directory_index)
				folder = value.number;
			else if (content == DW_LNCT_MD5 && value.form == DW_FORM_data16)
				checksum = take_checksum(&start);
		}
		if (are_files)
			add_file(table, name, folder, checksum);
		else
			vec_push(&table->folders, name);
	}
}

static bool read_header(struct line_table *table, const struct unit *unit)
{
	struct cursor section =
		cursor_ahead(unit->file->of[DEBUG_LINE], entry_number(&unit->root, AT_LINES));
	struct encoding encoding = unit->plans->encoding;
	struct cursor c = take_table(&section, &encoding.offset_size);

	table->version = cursor_u16(&c);
	if (table->version >= 5)
		cursor_u16(&c); /* the sizes of an address and of a segment */
	table->program = cursor_ahead(c, encoding.offset_size);
	cursor_bytes(&table->program, cursor_word(&c, encoding.offset_size));
	table->instruction_size = cursor_u8(&c);
	if (table->version >= 4)
		cursor_u8(&c); /* the operations in an instruction */
	cursor_u8(&c); /* whether rows start statements */
	table->line_base = (s8)cursor_u8(&c);
	table->line_range = cursor_u8(&c);
	table->first_special = cursor_u8(&c);
	table->operand_counts = cursor_bytes(&c, table->first_special - 1ULL);
	if (table->version >= 5) {
		take_names(table, unit, &c, encoding, false);
		take_names(table, unit, &c, encoding, true);
	} else {
		take_old_names(table, unit, &c);
	}
	return !c.failed && table->version >= 2 && table->version <= 5 && table->line_range;
}

static __always_inline void run_standard(const struct line_table *table, struct cursor *c,
					 u8 opcode, struct line_row *row)
{
	switch (opcode) {
	case DW_LNS_advance_pc:
		row->address += cursor_varint(c) * table->instruction_size;
		break;
	case DW_LNS_advance_line:
		row->line += cursor_signed_varint(c);
		break;
	case DW_LNS_set_file:
		row->file = cursor_varint(c);
		break;
	case DW_LNS_const_add_pc:
		row->address += (u64)((UINT8_MAX - table->first_special) / table->line_range) *
				table->instruction_size;
		break;
	case DW_LNS_fixed_advance_pc:
		row->address += cursor_u16(c);
		break;
	default:
		for (u8 left = table->operand_counts[opcode - 1]; left; left--)
			cursor_varint(c);
	}
}

/* Runs the program up to its next event. @operands are those of LINE_FILE. */
static __always_inline enum line_event run(const struct line_table *table, struct cursor *c,
					   struct line_row *row, struct cursor *operands)
{
	while (cursor_left(c)) {
		u8 opcode = cursor_u8(c);

		if (opcode >= table->first_special) {
			opcode -= table->first_special;
			row->address += (u64)(opcode / table->line_range) * table->instruction_size;
			row->line += table->line_base + opcode % table->line_range;
			return LINE_ROW;
		}
		if (opcode == DW_LNS_copy)
			return LINE_ROW;
		if (opcode) {
			run_standard(table, c, opcode, row);
			continue;
		}
		*operands = cursor_part(c, cursor_varint(c));
		opcode = cursor_u8(operands);
		if (opcode == DW_LNE_end_sequence)
			return LINE_END_OF_SEQUENCE;
		if (opcode == DW_LNE_define_file)
			return LINE_FILE;
		if (opcode == DW_LNE_set_address)
			row->address = cursor_word(operands, cursor_left(operands));
	}
	return LINE_END;
}

static void end_stretch(struct line_table *table, u64 end)
{
	struct line_mark *mark = &table->marks.v[table->marks.n - 1];

	pc_ranges_add(&table->stretches, mark->row.address, end, table->marks.n - 1);
}

static bool mark_rows(struct line_table *table)
{
	struct line_row row = FIRST_ROW, last = {};
	struct cursor c = table->program, operands;
	bool is_first = true, is_discarded = false;
	size_t since_mark = 0;
	enum line_event event;

	while ((event = run(table, &c, &row, &operands)) != LINE_END) {
		if (unlikely(event == LINE_FILE)) {
			take_file(table, &operands);
			continue;
		}
		/* The linker leaves the sequences of discarded code at 0, or at the very end. */
		if (unlikely(is_first))
			is_discarded = !row.address || row.address >= UINT64_MAX - 1;
		is_first = event == LINE_END_OF_SEQUENCE;
		if (since_mark && unlikely(since_mark == ROWS_PER_MARK || is_first ||
					   row.address < last.address)) {
			end_stretch(table, max(row.address, last.address));
			since_mark = 0;
		}
		last = row;
		if (unlikely(is_first))
			row = FIRST_ROW;
		else if (!is_discarded && !since_mark++)
			vec_push(&table->marks, ((struct line_mark){ row, c.at }));
	}
	if (since_mark)
		end_stretch(table, last.address);
	table->last = last;
	pc_ranges_sort(&table->stretches);
	return !c.failed;
}

bool line_table_read(struct line_table *table, const struct unit *unit)
{
	return !entry_has(&unit->root, AT_LINES) || (read_header(table, unit) && mark_rows(table));
}

void line_table_free(struct line_table *table)
{
	vec_for_each(file, &table->files)
		free(file->path);
	vec_free(&table->folders);
	vec_free(&table->files);
	vec_free(&table->marks);
	vec_free(&table->stretches);
}

bool line_table_find(const struct line_table *table, u64 address, struct line_row *row)
{
	const struct pc_range *stretch = pc_ranges_find(&table->stretches, address);
	struct cursor c = table->program, operands;
	struct line_row next;

	if (!stretch)
		return false;
	next = table->marks.v[stretch->owner].row;
	c.at = table->marks.v[stretch->owner].next;
	*row = next;
	for (;;) {
		enum line_event event = run(table, &c, &next, &operands);

		if (event == LINE_FILE)
			continue;
		if (event != LINE_ROW || next.address > address || next.address < row->address)
			return true;
		*row = next;
	}
}

const char *line_table_file(const struct line_table *table, u64 index)
{
	struct line_file *file = index < table->files.n ? &table->files.v[index] : NULL;
	char *known = NULL, *path;

	if (!file || !file->name)
		return NULL;
	if (*file->name == '/' || file->folder >= table->folders.n ||
	    !table->folders.v[file->folder])
		return file->name;
	if (file->path)
		return file->path;
	path = xasprintf("%s/%s", table->folders.v[file->folder], file->name);
	if (!atomic_compare_exchange_strong(&file->path, &known, path))
		free(path);
	return file->path;
}
