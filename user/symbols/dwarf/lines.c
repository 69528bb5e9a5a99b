// SPDX-License-Identifier: GPL-2.0
#include "symbols/dwarf/lines.h"

#include <dwarf.h>

#include "base/hash.h"

#define MAX_NESTING 512
#define MAX_ORIGINS 16
#define NO_CALLER   UINT32_MAX

/* A function's body, or one inlined copy of it. */
struct function {
	Dwarf_Die die;
	u32 caller;
	/* Of an inlined copy. The name is NULL until they are needed. */
	const char *name;
	u32 call_file, call_line;
};

struct range {
	u64 start, end;
	u64 reach; /* the highest end so far, once they are sorted */
	u64 owner;
};

struct ranges {
	struct range *v;
	size_t n, cap;
};

struct unit {
	Dwarf_Die die;
	Dwarf_Files *files;
	const char *folder;
	struct interner names; /* from a split unit */
	struct debug_gap gap;
	VEC(struct function) functions;
	struct ranges ranges; /* owned by indexes of functions */
};

struct lines {
	struct debug_data data;
	struct split_files split;
	struct table units; /* by offset */
	/* For units that .debug_aranges omits, as clang's are; owned by their offsets. */
	struct ranges unit_ranges;
	bool units_listed, is_one_function;
	const struct debug_gap *gap; /* of those met so far, the first by name */
};

struct lines *lines_open(const struct places *places, const struct image *image,
			 const char *program)
{
	struct lines *lines = xcalloc(1, sizeof(*lines));

	debug_data_open(&lines->data, places, image, program);
	split_files_init(&lines->split, places, program, image->path);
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

void lines_free(struct lines *lines)
{
	if (!lines)
		return;
	table_for_each(slot, &lines->units) {
		struct unit *unit = slot->value;

		vec_free(&unit->functions);
		vec_free(&unit->ranges);
		interner_free(&unit->names);
		free(unit->gap.path);
		free(unit);
	}
	table_free(&lines->units);
	vec_free(&lines->unit_ranges);
	split_files_free(&lines->split);
	debug_data_close(&lines->data);
	free(lines);
}

/* Returns how many it added. The linker leaves the ranges of discarded code at 0. */
static size_t add_ranges(struct ranges *ranges, Dwarf_Die *die, const struct split_unit *split,
			 u64 owner)
{
	size_t before = ranges->n;
	Dwarf_Addr base, start, end;

	for (ptrdiff_t at = 0; (at = split ? split_ranges(split, die, at, &base, &start, &end) :
					     dwarf_ranges(die, at, &base, &start, &end)) > 0;) {
		if (ranges->n > before && ranges->v[ranges->n - 1].end == start && start < end)
			ranges->v[ranges->n - 1].end = end;
		else if (start && start < end)
			vec_push(ranges, ((struct range){ start, end, 0, owner }));
	}
	return ranges->n - before;
}

static int by_start(const void *a, const void *b)
{
	return compare(((const struct range *)a)->start, ((const struct range *)b)->start);
}

static void sort_ranges(struct ranges *ranges)
{
	u64 reach = 0;

	vec_sort(ranges, by_start);
	vec_for_each(range, ranges) {
		reach = max(reach, range->end);
		range->reach = reach;
	}
}

/*
 * The shortest range around @address; of equal ones, that of the last owner, which is the
 * innermost.
 */
static const struct range *find_range(const struct ranges *ranges, u64 address)
{
	const struct range *best = NULL;
	size_t after = 0;

	for (size_t stride = ranges->n; stride; stride /= 2) {
		while (after + stride <= ranges->n &&
		       ranges->v[after + stride - 1].start <= address)
			after += stride;
	}
	while (after-- && ranges->v[after].reach > address) {
		const struct range *range = &ranges->v[after];
		int order = best ? compare(range->end - range->start, best->end - best->start) : -1;

		if (best && address - range->start >= best->end - best->start)
			break;
		if (range->end > address && (order < 0 || (!order && range->owner > best->owner)))
			best = range;
	}
	return best;
}

/* NOLINTNEXTLINE(misc-no-recursion): bounded by MAX_NESTING */
static void collect_functions(struct unit *unit, const struct split_unit *split, Dwarf_Die *parent,
			      u32 enclosing, int depth)
{
	Dwarf_Die die;

	if (depth == MAX_NESTING || dwarf_child(parent, &die))
		return;
	do {
		int tag = dwarf_tag(&die);
		u32 inner = enclosing;
		size_t added;

		if (tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine ||
		    tag == DW_TAG_entry_point) {
			added = add_ranges(&unit->ranges, &die, split, unit->functions.n);
			if (added || tag == DW_TAG_inlined_subroutine) {
				struct function *function = vec_add(&unit->functions);

				function->die = die;
				function->caller =
					tag == DW_TAG_inlined_subroutine ? enclosing : NO_CALLER;
				inner = unit->functions.n - 1;
			}
		}
		collect_functions(unit, split, &die, inner, depth + 1);
	} while (!dwarf_siblingof(&die, &die));
}

static u64 number_of(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;
	Dwarf_Word value;

	return dwarf_formudata(dwarf_attr(die, name, &attribute), &value) ? 0 : value;
}

/* Goes to the entry that @die completes. libdw looks for DWARF 5's shared ones in the wrong file. */
static bool follow_origin(Dwarf_Die *die)
{
	Dwarf_Attribute origin;

	if (!dwarf_attr(die, DW_AT_abstract_origin, &origin) &&
	    !dwarf_attr(die, DW_AT_specification, &origin))
		return false;
	if (origin.form == DW_FORM_ref_sup4 || origin.form == DW_FORM_ref_sup8)
		origin.form = DW_FORM_GNU_ref_alt;
	return dwarf_formref_die(&origin, die);
}

static const char *string_of(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr(die, name, &attribute));
}

/* A C++ function with internal linkage has only its bare name. */
static const char *name_of(Dwarf_Die die)
{
	const char *linkage, *bare = NULL;
	int steps = 0;

	do {
		linkage = string_of(&die, DW_AT_linkage_name) ?:
				  string_of(&die, DW_AT_MIPS_linkage_name);
		bare = bare ?: string_of(&die, DW_AT_name);
	} while (!linkage && ++steps < MAX_ORIGINS && follow_origin(&die));
	return linkage ?: bare ?: "??";
}

static void read_inlined(struct function *function)
{
	if (function->name)
		return;
	function->name = name_of(function->die);
	function->call_file = number_of(&function->die, DW_AT_call_file);
	function->call_line = number_of(&function->die, DW_AT_call_line);
}

/* With -gsplit-dwarf, the functions are in another file. All that is needed is taken at once. */
static void collect_split_functions(struct lines *lines, struct unit *unit)
{
	struct split_unit split;

	if (!split_unit_open(&split, &lines->split, &lines->data, &unit->die, &unit->gap))
		return;
	collect_functions(unit, &split, &split.die, NO_CALLER, 0);
	vec_for_each(function, &unit->functions) {
		if (function->caller == NO_CALLER)
			continue;
		read_inlined(function);
		function->name = intern_string(&unit->names, function->name);
	}
	split_unit_close(&split);
}

/*
 * libdw 0.192 crashes on DW_LNE_define_file in a unit that names no folder, as those of
 * "perf inject -j" do. It looks the folder up in this table when it first reads the rows.
 */
static void name_first_folder(Dwarf_Files *files)
{
	const char *const *folders;
	size_t count;

	if (!dwarf_getsrcdirs(files, &folders, &count) && count && !folders[0])
		*(const char **)folders = ".";
}

static struct unit *unit_new(struct lines *lines, Dwarf_Die *die)
{
	struct unit *unit = xcalloc(1, sizeof(*unit));

	unit->die = *die;
	unit->folder = string_of(die, DW_AT_comp_dir);
	if (dwarf_getsrcfiles(&unit->die, &unit->files, NULL))
		unit->files = NULL;
	name_first_folder(unit->files);
	if (unit_is_skeleton(die))
		collect_split_functions(lines, unit);
	else
		collect_functions(unit, NULL, die, NO_CALLER, 0);
	sort_ranges(&unit->ranges);
	if (unit->gap.kind && (!lines->gap || strcmp(unit->gap.path, lines->gap->path) < 0))
		lines->gap = &unit->gap;
	return unit;
}

/* The files of "perf inject -j" have one unit, which does not say what it covers. */
static void list_units(struct lines *lines)
{
	size_t count = 0;
	Dwarf_Die die;
	u64 last = 0;

	for (Dwarf_CU *cu = NULL;
	     !dwarf_get_units(lines->data.dwarf, cu, &cu, NULL, NULL, &die, NULL); count++) {
		if (!die.addr)
			continue;
		last = dwarf_dieoffset(&die);
		add_ranges(&lines->unit_ranges, &die, NULL, last);
	}
	lines->is_one_function = count == 1 && !lines->unit_ranges.n;
	if (lines->is_one_function)
		vec_push(&lines->unit_ranges, ((struct range){ 0, UINT64_MAX, 0, last }));
	sort_ranges(&lines->unit_ranges);
	lines->units_listed = true;
}

static bool find_unlisted_unit(struct lines *lines, u64 address, Dwarf_Die *die)
{
	const struct range *range;

	if (!lines->units_listed)
		list_units(lines);
	range = find_range(&lines->unit_ranges, address);
	return range && dwarf_offdie(lines->data.dwarf, range->owner, die);
}

static struct unit *unit_at(struct lines *lines, u64 address)
{
	struct unit *unit;
	Dwarf_Die die;

	if (!lines->data.dwarf || (!dwarf_addrdie(lines->data.dwarf, address, &die) &&
				   !find_unlisted_unit(lines, address, &die)))
		return NULL;
	unit = table_get(&lines->units, dwarf_dieoffset(&die));
	if (!unit) {
		unit = unit_new(lines, &die);
		table_put(&lines->units, dwarf_dieoffset(&die), unit);
	}
	return unit;
}

const struct debug_gap *lines_gap_at(struct lines *lines, u64 address)
{
	const struct unit *unit = unit_at(lines, address + lines->data.text_address);

	if (lines->data.gap.kind)
		return &lines->data.gap;
	return unit && unit->gap.kind ? &unit->gap : NULL;
}

const struct debug_gap *lines_gap_met(const struct lines *lines)
{
	return lines->data.gap.kind ? &lines->data.gap : lines->gap;
}

/* The table of such a file ends where its last line starts, which holds to the end of the code. */
static Dwarf_Line *row_at(const struct lines *lines, struct unit *unit, u64 address)
{
	Dwarf_Line *row = dwarf_getsrc_die(&unit->die, address);
	Dwarf_Lines *rows;
	Dwarf_Addr end;
	size_t count;

	if (row || !lines->is_one_function || dwarf_getsrclines(&unit->die, &rows, &count) ||
	    !count)
		return row;
	row = dwarf_onesrcline(rows, count - 1);
	return !dwarf_lineaddr(row, &end) && address >= end ? row : NULL;
}

void lines_at(struct lines *lines, u64 address, struct source_lines *found)
{
	struct source_line frame = {};
	const struct range *range;
	struct function *function;
	struct unit *unit;
	Dwarf_Line *row;
	int line = 0;

	address += lines->data.text_address;
	unit = unit_at(lines, address);
	if (!unit)
		return;
	row = row_at(lines, unit, address);
	range = find_range(&unit->ranges, address);
	function = range ? &unit->functions.v[range->owner] : NULL;
	if (!row && !function)
		return;
	frame.folder = unit->folder;
	if (row && !dwarf_lineno(row, &line))
		frame.file = dwarf_linesrc(row, NULL, NULL);
	frame.line = line;
	for (; function && function->caller != NO_CALLER;
	     function = &unit->functions.v[function->caller]) {
		read_inlined(function);
		frame.linkage_name = function->name;
		vec_push(found, frame);
		frame.file = dwarf_filesrc(unit->files, function->call_file, NULL, NULL);
		frame.line = function->call_line;
	}
	frame.linkage_name = NULL;
	vec_push(found, frame);
}
