// SPDX-License-Identifier: GPL-2.0
#include "symbols/dwarf/lines.h"

#include "base/lock.h"
#include "symbols/dwarf/rows.h"
#include "symbols/dwarf/scopes.h"

/* What has been read of a unit that has code. Each part is read once, when it is first needed. */
struct code_unit {
	const struct unit *unit;
	const char *folder;
	pthread_mutex_t lock; /* for that */
	atomic_bool has_table, has_scopes;
	struct line_table table;
	struct scopes scopes;
	struct split_unit *split;
	struct debug_gap gap; /* why there is none */
	atomic_bool is_damaged;
};

struct lines {
	struct debug_data data;
	struct pc_ranges listed; /* in .debug_aranges; owned by the ranks of units */
	struct memo units; /* by rank */
	struct debug_gap damage;

	pthread_mutex_t lock; /* guards the rest; the next three only until the first is set */
	atomic_bool has_unlisted;
	struct pc_ranges unlisted; /* clang lists none */
	bool is_one_function;
	struct split_files split;
	const struct debug_gap *gap; /* of those met so far, the first by name */
};

/*
 * From a unit's offset to its rank, and back. Several units may claim a function that each has
 * compiled, and the linker keeps the first one's code.
 */
static u64 rank_of(u64 offset)
{
	return ~offset;
}

static void list_ranges(struct lines *lines, struct cursor table, u8 offset_size)
{
	const size_t length_size = offset_size == sizeof(u32) ? sizeof(u32) : 3 * sizeof(u32);
	size_t size;
	u64 unit;

	cursor_u16(&table); /* its version */
	unit = cursor_word(&table, offset_size);
	size = cursor_u8(&table);
	if (cursor_u8(&table) || (size != sizeof(u32) && size != sizeof(u64)))
		return;
	cursor_bytes(&table, -(length_size + table.at) % (2 * size));
	while (cursor_left(&table)) {
		u64 start = cursor_word(&table, size);

		pc_ranges_add(&lines->listed, start, start + cursor_word(&table, size),
			      rank_of(unit));
	}
}

struct lines *lines_open(const struct places *places, struct pool *pool, const struct image *image,
			 const char *program)
{
	struct lines *lines = xcalloc(1, sizeof(*lines));
	u8 offset_size;

	debug_data_open(&lines->data, places, pool, image, program);
	split_files_init(&lines->split, places, program, image->path);
	lines->damage = (struct debug_gap){ GAP_DAMAGED, xstrdup(image->path) };
	for (struct cursor c = lines->data.sections.of[DEBUG_ARANGES]; cursor_left(&c);) {
		struct cursor table = take_table(&c, &offset_size);

		list_ranges(lines, table, offset_size);
	}
	pc_ranges_sort(&lines->listed);
	return lines;
}

const struct debug_data *lines_data(const struct lines *lines)
{
	return &lines->data;
}

const struct split_files *lines_split_files(const struct lines *lines)
{
	return &lines->split;
}

static void code_unit_free(void *value)
{
	struct code_unit *code = value;

	line_table_free(&code->table);
	scopes_free(&code->scopes);
	split_unit_close(code->split);
	free(code->gap.path);
}

void lines_free(struct lines *lines)
{
	if (!lines)
		return;
	memo_free(&lines->units, code_unit_free);
	vec_free(&lines->listed);
	vec_free(&lines->unlisted);
	split_files_free(&lines->split);
	debug_data_close(&lines->data);
	free(lines->damage.path);
	free(lines);
}

/* The files of "perf inject -j" have one unit, which does not say what it covers. */
static void find_unlisted(struct lines *lines)
{
	struct units *units = &lines->data.units;
	struct table listed = {};

	vec_for_each(range, &lines->listed)
		table_put(&listed, rank_of(range->owner), range);
	vec_for_each(start, &units->starts) {
		const struct unit *unit =
			table_get(&listed, *start) ? NULL : unit_around(units, *start);

		if (unit)
			entry_add_ranges(unit, &unit->root, &lines->unlisted, rank_of(*start));
	}
	table_free(&listed);
	lines->is_one_function = units->starts.n == 1 && !lines->unlisted.n && !lines->listed.n;
	if (lines->is_one_function)
		pc_ranges_add(&lines->unlisted, 1, UINT64_MAX, rank_of(units->starts.v[0]));
	pc_ranges_sort(&lines->unlisted);
}

static const struct pc_range *unlisted_at(struct lines *lines, u64 address)
{
	if (unlikely(!lines->has_unlisted)) {
		lock_patiently(&lines->lock);
		if (!lines->has_unlisted)
			find_unlisted(lines);
		lines->has_unlisted = true;
		pthread_mutex_unlock(&lines->lock);
	}
	return pc_ranges_find(&lines->unlisted, address);
}

static struct code_unit *unit_at(struct lines *lines, u64 address)
{
	const struct pc_range *range;
	const void *known;

	if (!lines->data.is_usable)
		return NULL;
	range = pc_ranges_find(&lines->listed, address) ?: unlisted_at(lines, address);
	if (!range)
		return NULL;
	known = memo_get(&lines->units, range->owner);
	if (!known) {
		struct code_unit code = { .unit = unit_around(&lines->data.units,
							      rank_of(range->owner)) };

		code.is_damaged = !code.unit;
		if (code.unit)
			code.folder = entry_string(code.unit, &code.unit->root, AT_FOLDER);
		known = memo_offer_copy(&lines->units, range->owner, &code, sizeof(code));
	}
	return (struct code_unit *)known;
}

static const struct line_table *table_of(struct code_unit *code)
{
	if (unlikely(!code->has_table)) {
		lock_patiently(&code->lock);
		if (!code->has_table && !line_table_read(&code->table, code->unit))
			code->is_damaged = true;
		code->has_table = true;
		pthread_mutex_unlock(&code->lock);
	}
	return &code->table;
}

/* With -gsplit-dwarf, the functions are in another file, unless the skeleton has them too. */
static struct scopes *scopes_of(struct lines *lines, struct code_unit *code)
{
	if (likely(code->has_scopes))
		return &code->scopes;
	lock_patiently(&lines->lock);
	if (!code->has_scopes) {
		if (unit_is_skeleton(code->unit))
			code->split = split_unit_open(&lines->split, code->unit, &code->gap);
		code->scopes.unit = code->split ? code->split->unit : code->unit;
		code->has_scopes = true;
	}
	pthread_mutex_unlock(&lines->lock);
	return &code->scopes;
}

static const struct debug_gap *note_gap(struct lines *lines, const struct code_unit *code,
					bool used_scopes)
{
	const struct debug_gap *gap = NULL;

	if (code->is_damaged || (used_scopes && code->scopes.is_damaged))
		gap = &lines->damage;
	else if (used_scopes && code->gap.kind && !code->unit->root.has_children)
		gap = &code->gap;
	if (likely(!gap))
		return NULL;
	lock_patiently(&lines->lock);
	if (!lines->gap || strcmp(gap->path, lines->gap->path) < 0)
		lines->gap = gap;
	pthread_mutex_unlock(&lines->lock);
	return gap;
}

const struct debug_gap *lines_gap_at(struct lines *lines, u64 address)
{
	struct code_unit *code = unit_at(lines, address + lines->data.sections.text_address);
	const struct debug_gap *gap;

	if (code && code->unit) {
		table_of(code);
		scope_at(scopes_of(lines, code), address + lines->data.sections.text_address);
	}
	gap = code ? note_gap(lines, code, code->unit) : NULL;
	return lines->data.gap.kind ? &lines->data.gap : gap;
}

const struct debug_gap *lines_gap_met(struct lines *lines)
{
	const struct debug_gap *gap;

	lock_patiently(&lines->lock);
	gap = lines->data.gap.kind ? &lines->data.gap : lines->gap;
	pthread_mutex_unlock(&lines->lock);
	return gap;
}

/* The table of such a file ends where its last line starts, which holds to the end of the code. */
static bool find_row(const struct lines *lines, const struct line_table *table, u64 address,
		     struct line_row *row)
{
	if (line_table_find(table, address, row))
		return true;
	*row = table->last;
	return lines->has_unlisted && lines->is_one_function && row->line &&
	       address >= row->address;
}

/* Returns whether it has looked at the unit's functions. */
static bool add_lines(struct lines *lines, struct code_unit *code, u64 address, bool inlines,
		      struct source_lines *found)
{
	const struct line_table *table = table_of(code);
	struct source_line frame = { .folder = code->folder };
	const struct scope *scope = NULL;
	struct line_row row;
	const bool has_row = find_row(lines, table, address, &row);

	if (has_row) {
		frame.file = line_table_file(table, row.file);
		frame.checksum = line_table_checksum(table, row.file);
		frame.line = row.line;
	}
	if (inlines || !has_row)
		scope = scope_at(scopes_of(lines, code), address);
	for (; scope && scope->to_caller; scope -= scope->to_caller) {
		frame.linkage_name = scope_name(&code->scopes, scope);
		vec_push(found, frame);
		frame.file = line_table_file(table, scope->call_file);
		frame.checksum = line_table_checksum(table, scope->call_file);
		frame.line = scope->call_line;
	}
	frame.linkage_name = NULL;
	if (has_row || scope)
		vec_push(found, frame);
	return inlines || !has_row;
}

void lines_at(struct lines *lines, u64 address, bool inlines, struct source_lines *found)
{
	struct code_unit *code;

	address += lines->data.sections.text_address;
	code = unit_at(lines, address);
	if (code)
		note_gap(lines, code,
			 code->unit && add_lines(lines, code, address, inlines, found));
}
