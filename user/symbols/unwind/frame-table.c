// SPDX-License-Identifier: GPL-2.0
#include "symbols/unwind/frame-table.h"

#include <dwarf.h>

#include "symbols/dwarf/sections.h"
#include "symbols/unwind/program.h"

#define HEADER_VERSION	1
#define SEARCH_ENCODING (DW_EH_PE_datarel | DW_EH_PE_sdata4) /* the one that linkers write */

/* A common entry, or the description of one function. */
struct frame_entry {
	struct cursor body; /* up to the entry's end */
	u64 origin; /* the offset in the table of that cursor's start */
	bool is_common;
	u64 common; /* the offset of a description's */
};

static bool take_entry(const struct frame_table *table, struct cursor *c, u64 origin,
		       struct frame_entry *entry)
{
	u8 size;
	const size_t length = take_table(c, &size).size, start = c->at - length;
	u64 id;

	entry->body = cursor_ahead(cursor_over(c->data, c->at, c->swapped), start);
	size = table->is_debug ? size : sizeof(u32);
	id = cursor_word(&entry->body, size);
	entry->is_common = id == (table->is_debug ? UINT64_MAX >> (64 - 8 * size) : 0);
	entry->common = table->is_debug ? id : origin + start - id;
	entry->origin = origin;
	return !entry->body.failed;
}

static bool entry_at(const struct frame_table *table, u64 offset, struct frame_entry *entry)
{
	struct cursor c =
		table->fetch ? table->fetch(table, offset) : cursor_ahead(table->frames, offset);

	return take_entry(table, &c, table->fetch ? offset : 0, entry);
}

static void read_augmentation(struct frame_program *program, const char *letters,
			      struct cursor data)
{
	for (; *letters; letters++) {
		if (*letters == 'R')
			program->encoding = cursor_u8(&data);
		else if (*letters == 'P')
			take_encoded(&data, cursor_u8(&data), 0, program->word_size);
		else if (*letters == 'L')
			cursor_u8(&data);
		else if (*letters == 'S')
			program->is_signal_frame = true;
	}
}

static bool read_common(const struct frame_table *table, u64 offset, struct frame_program *program,
			bool *has_data)
{
	struct frame_entry entry;
	struct cursor *c = &entry.body;
	const char *letters;
	u8 version;

	if (!entry_at(table, offset, &entry) || !entry.is_common)
		return false;
	*program = (struct frame_program){ .word_size = table->word_size };
	version = cursor_u8(c);
	letters = cursor_string(c) ?: "";
	if (version >= 4) {
		program->word_size = cursor_u8(c);
		cursor_u8(c); /* the size of a segment */
	}
	program->code_factor = cursor_varint(c);
	program->data_factor = cursor_signed_varint(c);
	program->return_reg = version == 1 ? cursor_u8(c) : cursor_varint(c);
	*has_data = *letters == 'z';
	read_augmentation(program, letters + *has_data,
			  cursor_part(c, *has_data ? cursor_varint(c) : 0));
	program->initial = *c;
	return !c->failed && (*has_data || !letters[strspn(letters, "SBG")]);
}

static bool read_description(const struct frame_table *table, struct frame_entry *entry,
			     struct frame_program *program, u64 *size)
{
	struct cursor *c = &entry->body;
	bool has_data;

	if (entry->is_common || !read_common(table, entry->common, program, &has_data))
		return false;
	program->base = table->address + entry->origin;
	program->start = take_encoded(c, program->encoding, program->base, program->word_size);
	*size = take_encoded(c, program->encoding & ENCODING_FORM, 0, program->word_size);
	if (has_data)
		cursor_bytes(c, cursor_varint(c));
	program->own = *c;
	return !c->failed;
}

static bool take_target(struct cursor *header, u64 address, u8 word_size, u64 *frames)
{
	const u8 version = cursor_u8(header), encoding = cursor_u8(header);

	cursor_u16(header); /* the encodings of the count, and of the pairs */
	*frames = take_encoded(header, encoding, address, word_size);
	return !header->failed && version == HEADER_VERSION;
}

bool frame_header_target(struct cursor header, u64 address, u8 word_size, u64 *frames)
{
	return take_target(&header, address, word_size, frames);
}

bool frame_table_use_header(struct frame_table *table, struct cursor header, u64 address)
{
	u64 frames, count;

	if (!take_target(&header, address, table->word_size, &frames) || frames != table->address ||
	    header.data[3] != SEARCH_ENCODING)
		return false;
	count = take_encoded(&header, header.data[2], address, table->word_size);
	table->search = cursor_part(&header, min_t(u64, count, UINT32_MAX) * sizeof(u64));
	table->search_base = address;
	return table->search.size;
}

void frame_table_index(struct frame_table *table, struct cursor header, u64 address)
{
	struct frame_program program;
	struct frame_entry entry;
	u64 size;

	if (frame_table_use_header(table, header, address))
		return;
	for (struct cursor c = table->frames; cursor_left(&c);) {
		u64 offset = c.at;

		if (take_entry(table, &c, 0, &entry) &&
		    read_description(table, &entry, &program, &size))
			pc_ranges_add(&table->ranges, program.start, program.start + size, offset);
	}
	pc_ranges_sort(&table->ranges);
}

void frame_table_free(struct frame_table *table)
{
	vec_free(&table->ranges);
}

static inline u64 search_word(const struct frame_table *table, size_t index)
{
	u32 word = load_u32(table->search.data + index * sizeof(u32));

	return table->search_base + (s32)(table->search.swapped ? __builtin_bswap32(word) : word);
}

/* The offset of the only description that may cover @address. */
static u64 search(const struct frame_table *table, u64 address)
{
	const struct pc_range *range = pc_ranges_find(&table->ranges, address);
	size_t after = 0;

	for (size_t count = table->search.size / sizeof(u64); count; count /= 2)
		after += search_word(table, 2 * (after + count / 2)) <= address ?
				 count - count / 2 :
				 0;
	if (after)
		return search_word(table, 2 * after - 1) - table->address;
	return range ? range->owner : UINT64_MAX;
}

bool frame_table_row(const struct frame_table *table, u64 address, struct cfi_row *row)
{
	struct frame_program program;
	struct frame_entry entry;
	u64 size;

	return entry_at(table, search(table, address), &entry) &&
	       read_description(table, &entry, &program, &size) && address - program.start < size &&
	       frame_program_run(&program, address, table->reg_count, row);
}
