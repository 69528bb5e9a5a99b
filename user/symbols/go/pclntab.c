// SPDX-License-Identifier: GPL-2.0
#include "symbols/go/pclntab.h"

#define FLAG_TOP_FRAME 1
#define FLAG_WRITES_SP 2

static u8 release_of(u32 magic)
{
	switch (magic) {
	case 0xfffffffb:
		return 2;
	case 0xfffffffa:
		return 16;
	case 0xfffffff0:
		return 18;
	case 0xfffffff1:
		return 20;
	default:
		return 0;
	}
}

static struct cursor advanced(struct cursor c, u64 offset)
{
	cursor_bytes(&c, offset);
	return c;
}

/* Of an address or an offset in the index. */
static u8 field_size(const struct go_table *table)
{
	return table->release >= 18 ? sizeof(u32) : table->word_size;
}

/* At first all offsets counted from the header, and the files' was kept after the index. */
static void find_parts_together(struct go_table *table, struct cursor whole, struct cursor header)
{
	u64 index_size = (2 * table->count + 1) * table->word_size;

	table->index = header;
	table->names = whole;
	table->files = whole;
	table->values = whole;
	table->functions = whole;
	table->units = advanced(whole, cursor_word_at(header, index_size, sizeof(u32)));
}

static void find_parts(struct go_table *table, struct cursor whole, struct cursor header)
{
	struct cursor *const parts[] = { &table->names, &table->units, &table->files,
					 &table->values, &table->index };

	cursor_word(&header, table->word_size); /* the number of files */
	if (table->release >= 18)
		table->text = cursor_word(&header, table->word_size);
	for (size_t i = 0; i < ARRAY_SIZE(parts); i++)
		*parts[i] = advanced(whole, cursor_word(&header, table->word_size));
	table->functions = table->index;
}

bool go_table_parse(struct go_table *table, struct cursor bytes)
{
	struct cursor header = bytes;
	struct go_table found = { .release = release_of(cursor_u32(&header)) };
	u16 padding = cursor_u16(&header);

	found.quantum = cursor_u8(&header);
	found.word_size = cursor_u8(&header);
	if (!found.release || padding || !found.quantum || found.quantum > sizeof(u32) ||
	    (found.word_size != sizeof(u32) && found.word_size != sizeof(u64)))
		return false;
	found.count = cursor_word(&header, found.word_size);
	if (found.release < 16)
		find_parts_together(&found, bytes, header);
	else
		find_parts(&found, bytes, header);
	if (!found.count || found.count >= cursor_left(&found.index) / 2 / field_size(&found) + 1)
		return false;
	*table = found;
	return true;
}

/* The index alternates addresses with the offsets of entries, and ends with an address. */
static u64 index_field(const struct go_table *table, u64 number)
{
	return cursor_word_at(table->index, number * field_size(table), field_size(table));
}

static u64 start_of(const struct go_table *table, u64 number)
{
	return table->text + index_field(table, 2 * number);
}

static const char *string_at(struct cursor strings, u64 offset)
{
	cursor_bytes(&strings, offset);
	return cursor_string(&strings);
}

bool go_function_number(const struct go_table *table, u64 number, struct go_function *function)
{
	struct cursor entry = advanced(table->functions, index_field(table, 2 * number + 1));
	u64 own_start = table->text + cursor_word(&entry, field_size(table));
	u8 flags;

	*function = (struct go_function){ .start = start_of(table, number),
					  .end = start_of(table, number + 1) };
	function->name = string_at(table->names, cursor_u32(&entry));
	cursor_array(&entry, 2, sizeof(u32)); /* about its arguments, and about "defer" */
	function->frame_sizes = cursor_u32(&entry);
	function->files = cursor_u32(&entry);
	function->lines = cursor_u32(&entry);
	if (table->release >= 16) {
		cursor_u32(&entry); /* the number of further tables */
		function->unit = cursor_u32(&entry);
		/* Its first line, in the newest layout; then its role in the runtime. */
		cursor_bytes(&entry, table->release >= 20 ? sizeof(u32) + 1 : 1);
		flags = cursor_u8(&entry);
		function->is_outermost = flags & FLAG_TOP_FRAME;
		function->switches_stack = flags & FLAG_WRITES_SP;
	}
	return !entry.failed && function->name && *function->name && own_start == function->start &&
	       function->start < function->end;
}

bool go_function_at(const struct go_table *table, u64 address, struct go_function *function)
{
	u64 low = 0, high = table->count;

	while (low < high) {
		u64 middle = low + (high - low) / 2;

		if (start_of(table, middle) <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low && go_function_number(table, low - 1, function) && address < function->end;
}

/* A list of steps, each a signed change of the value and the length of code that it holds for. */
static bool value_at(const struct go_table *table, u32 list, u64 offset, u32 *value)
{
	struct cursor steps = advanced(table->values, list);

	*value = -1;
	for (u64 reached = 0; list && !steps.failed;) {
		u32 change = cursor_varint(&steps);

		if (!change && reached)
			break;
		*value += change & 1 ? ~(change >> 1) : change >> 1;
		reached += (u64)(u32)cursor_varint(&steps) * table->quantum;
		if (offset < reached)
			return (s32)*value >= 0;
		if (!reached)
			break;
	}
	return false;
}

const char *go_line_at(const struct go_table *table, const struct go_function *function,
		       u64 address, u32 *line)
{
	struct cursor entry;
	u32 file, name;

	if (!value_at(table, function->files, address - function->start, &file) ||
	    !value_at(table, function->lines, address - function->start, line))
		return NULL;
	entry = advanced(table->units, ((u64)function->unit + file) * sizeof(u32));
	name = cursor_u32(&entry);
	return entry.failed ? NULL : string_at(table->files, name);
}

bool go_frame_size_at(const struct go_table *table, const struct go_function *function, u64 address,
		      u32 *size)
{
	return value_at(table, function->frame_sizes, address - function->start, size);
}
