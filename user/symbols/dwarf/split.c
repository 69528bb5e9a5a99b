// SPDX-License-Identifier: GPL-2.0
#include "symbols/dwarf/split.h"

#include <dwarf.h>

#include "base/file.h"
#include "symbols/elf/assemble.h"

#define INDEX_VERSION_GNU 2
#define LENGTH_IS_LONG	  0xffffffff
#define LISTS_HEADER_REST 8 /* between the length and the offsets of .debug_rnglists */

enum part {
	PART_INFO,
	PART_ABBREV,
	PART_STRING_OFFSETS,
	PART_RANGE_LISTS,
	PART_STRINGS,
	/* These two stay with the skeleton. */
	PART_ADDRESSES,
	PART_RANGES,
	PARTS,
};

static const struct {
	const char *name, *split_name;
	u32 column; /* in the index of a package; 0 if its units share the section */
} parts[PARTS] = {
	[PART_INFO] = { ".debug_info", ".debug_info.dwo", 1 },
	[PART_ABBREV] = { ".debug_abbrev", ".debug_abbrev.dwo", 3 },
	[PART_STRING_OFFSETS] = { ".debug_str_offsets", ".debug_str_offsets.dwo", 6 },
	[PART_RANGE_LISTS] = { ".debug_rnglists", ".debug_rnglists.dwo", 8 },
	[PART_STRINGS] = { ".debug_str", ".debug_str.dwo", 0 },
	[PART_ADDRESSES] = { ".debug_addr", NULL, 0 },
	[PART_RANGES] = { ".debug_ranges", NULL, 0 },
};

struct wanted_unit {
	u64 id;
	struct piece pieces[PARTS];
	struct split_unit *unit;
};

void split_files_init(struct split_files *files, const struct places *places, const char *program,
		      const char *debug_file)
{
	size_t container = process_root_length(program);

	*files = (struct split_files){ container ? xstrndup(program, container) :
						   xstrdup(places->root),
				       .beside = { xstrdup(program), xstrdup(debug_file) } };
}

void split_files_free(struct split_files *files)
{
	free(files->root);
	vec_for_each(use, &files->used) {
		free(use->path);
		free(use->built_as);
	}
	vec_free(&files->used);
	for (size_t i = 0; i < ARRAY_SIZE(files->beside); i++) {
		free(files->beside[i]);
		image_close(files->packages[i]);
	}
}

bool unit_is_skeleton(Dwarf_Die *unit)
{
	u8 type = 0;

	dwarf_cu_info(unit->cu, NULL, &type, NULL, NULL, NULL, NULL, NULL);
	return type == DW_UT_skeleton;
}

/* By its name in DWARF 5, or else in the GNU extension to DWARF 4. */
static Dwarf_Attribute *attribute_of(Dwarf_Die *die, unsigned int name, unsigned int old_name,
				     Dwarf_Attribute *attribute)
{
	return dwarf_attr(die, name, attribute) ?: dwarf_attr(die, old_name, attribute);
}

/* dwarf_formudata() would want the sections that the offset points into. */
static u64 raw_offset(const struct image *image, Dwarf_Attribute *attribute)
{
	struct cursor c = image_cursor(image, NULL);
	Dwarf_Word value;
	u8 size;

	if (!attribute)
		return 0;
	if (attribute->form != DW_FORM_sec_offset) {
		attribute->code = DW_AT_const_value;
		attribute->form =
			attribute->form == DW_FORM_rnglistx ? DW_FORM_udata : attribute->form;
		return dwarf_formudata(attribute, &value) ? 0 : value;
	}
	dwarf_cu_info(attribute->cu, NULL, NULL, NULL, NULL, NULL, NULL, &size);
	c = cursor_over(attribute->valp, size, c.swapped);
	return cursor_word(&c, size);
}

static void narrow(struct piece *piece, u64 offset, u64 size)
{
	offset = min_t(u64, offset, piece->size);
	piece->data += offset;
	piece->size = min_t(u64, size, piece->size - offset);
}

static struct piece piece_of(enum part part, const Elf_Data *data)
{
	return (struct piece){ parts[part].name, data ? data->d_buf : "", data ? data->d_size : 0,
			       0 };
}

/* From what libdw has read, since a kernel module's are relocated. */
static struct piece skeleton_piece(const struct debug_data *data, enum part part, u64 offset)
{
	struct piece piece = piece_of(part, NULL);
	Elf *elf = dwarf_getelf(data->dwarf);
	const struct section *section = image_section(data->image, parts[part].name);

	if (section)
		piece = piece_of(
			part,
			elf_getdata(elf_getscn(elf, section - data->image->sections.v), NULL));
	narrow(&piece, offset, UINT64_MAX);
	return piece;
}

/* Returns the row of unit @id, counted from 1, or 0. */
static u32 find_row(struct cursor *index, u32 slots, u64 id)
{
	struct cursor ids = *index, rows;

	cursor_array(index, slots, sizeof(u64));
	rows = *index;
	if (!cursor_array(index, slots, sizeof(u32)))
		return 0;
	for (u32 i = 0, slot = id; i < slots; i++, slot += id >> 32 | 1) {
		u32 row = cursor_word_at(rows, (slot & (slots - 1)) * sizeof(u32), sizeof(u32));

		if (!row ||
		    cursor_word_at(ids, (slot & (slots - 1)) * sizeof(u64), sizeof(u64)) == id)
			return row;
	}
	return 0;
}

/* The index of a package is a hash table of ids, then a table each of offsets and of sizes. */
static bool narrow_to_unit(struct piece *pieces, struct cursor index, u64 id)
{
	u32 version = cursor_u32(&index), columns = cursor_u32(&index), units = cursor_u32(&index);
	u32 slots = cursor_u32(&index), row = find_row(&index, slots, id);
	u64 row_size = (u64)columns * sizeof(u32);

	for (u64 at = 0; row && at < min_t(u64, row_size, cursor_left(&index)); at += sizeof(u32)) {
		u32 column = cursor_word_at(index, at, sizeof(u32));

		for (enum part part = 0; part < PART_STRINGS; part++) {
			if (parts[part].column != column ||
			    (part == PART_RANGE_LISTS && version == INDEX_VERSION_GNU))
				continue;
			narrow(&pieces[part],
			       cursor_word_at(index, row * row_size + at, sizeof(u32)),
			       cursor_word_at(index, ((u64)units + row) * row_size + at,
					      sizeof(u32)));
		}
	}
	return row;
}

static bool find_unit(struct split_unit *unit, u64 wanted)
{
	u8 type;
	u64 id;

	for (Dwarf_CU *cu = NULL;
	     !dwarf_get_units(unit->dwarf, cu, &cu, &unit->version, &type, &unit->die, NULL);) {
		if (type == DW_UT_split_compile &&
		    !dwarf_cu_info(cu, NULL, NULL, NULL, NULL, (uint64_t *)&id, NULL, NULL) &&
		    id == wanted)
			return true;
	}
	return false;
}

static bool assemble_unit(struct wanted_unit *wanted, struct image *file,
			  const struct section *info)
{
	Elf_Data *index = section_unpacked(file, image_section(file, ".debug_cu_index"));
	struct piece *pieces = wanted->pieces;
	struct split_unit *unit = wanted->unit;

	for (enum part part = 0; parts[part].split_name; part++) {
		const struct section *section = image_section(file, parts[part].split_name);

		pieces[part] =
			piece_of(part, section_unpacked(file, part == PART_INFO ? info : section));
	}
	if (index && !narrow_to_unit(pieces, image_cursor(file, index), wanted->id))
		return false;
	unit->range_lists =
		cursor_over(pieces[PART_RANGE_LISTS].data, pieces[PART_RANGE_LISTS].size,
			    image_cursor(file, NULL).swapped);
	unit->assembled = image_assemble(&file->header, pieces, PARTS);
	if (unit->assembled)
		unit->dwarf = dwarf_begin_elf(unit->assembled->elf, DWARF_C_READ, NULL);
	if (unit->dwarf && find_unit(unit, wanted->id))
		return true;
	split_unit_close(unit);
	return false;
}

/* Each type unit may have a section of its own, of the same name. */
static bool take_unit(struct wanted_unit *wanted, struct image *file)
{
	if (!file)
		return false;
	vec_for_each(section, &file->sections) {
		if (!strcmp(section->name, parts[PART_INFO].split_name) &&
		    !(section->header.sh_flags & SHF_GROUP) && assemble_unit(wanted, file, section))
			return true;
	}
	return false;
}

/* Takes over @path. What is needed of the file is read at once. */
static struct image *open_split(char *path)
{
	struct image *file = image_open(path);

	free(path);
	if (!file)
		return NULL;
	vec_for_each(section, &file->sections) {
		for (enum part part = 0; parts[part].split_name; part++) {
			if (!strcmp(section->name, parts[part].split_name))
				section_unpacked(file, section);
		}
	}
	section_unpacked(file, image_section(file, ".debug_cu_index"));
	if (image_detach(file))
		return file;
	image_close(file);
	return NULL;
}

static bool take_from_package(struct wanted_unit *wanted, struct split_files *files)
{
	for (size_t i = 0; !files->tried_packages && i < ARRAY_SIZE(files->packages); i++) {
		if (!i || strcmp(files->beside[i], files->beside[0]) != 0)
			files->packages[i] = open_split(xasprintf("%s.dwp", files->beside[i]));
		if (files->packages[i])
			vec_add(&files->used)->path = xstrdup(files->packages[i]->path);
	}
	files->tried_packages = true;
	return take_unit(wanted, files->packages[0]) || take_unit(wanted, files->packages[1]);
}

static bool take_from_file(struct wanted_unit *wanted, char *path)
{
	struct image *file = open_split(path);

	if (!take_unit(wanted, file)) {
		image_close(file);
		return false;
	}
	wanted->unit->file = file;
	return true;
}

static char *path_beside(const char *file, const char *name)
{
	return xasprintf("%.*s%s", (int)(basename(file) - file), file, name);
}

static bool take_from_files(struct wanted_unit *wanted, const struct split_files *files,
			    const char *built_as, const char *name)
{
	if (*built_as == '/' && take_from_file(wanted, xasprintf("%s%s", files->root, built_as)))
		return true;
	for (size_t i = 0; i < ARRAY_SIZE(files->beside); i++) {
		const char *const names[] = { built_as, name, basename(name) };

		for (size_t j = 0; j < ARRAY_SIZE(names); j++) {
			if (*names[j] != '/' &&
			    take_from_file(wanted, path_beside(files->beside[i], names[j])))
				return true;
		}
	}
	return false;
}

/* Takes over @built_as. */
static struct debug_gap gap_of_missing_unit(const struct split_files *files, char *built_as)
{
	for (size_t i = 0; i < ARRAY_SIZE(files->packages); i++) {
		if (files->packages[i] && files->packages[i]->is_cut) {
			free(built_as);
			return (struct debug_gap){ GAP_DAMAGED, xstrdup(files->packages[i]->path) };
		}
	}
	return (struct debug_gap){ GAP_SPLIT_MISSING, built_as };
}

bool split_unit_open(struct split_unit *unit, struct split_files *files,
		     const struct debug_data *data, Dwarf_Die *skeleton, struct debug_gap *gap)
{
	struct wanted_unit wanted = { .unit = unit };
	Dwarf_Attribute at;
	const char *name =
		dwarf_formstring(attribute_of(skeleton, DW_AT_dwo_name, DW_AT_GNU_dwo_name, &at)) ?:
			"";
	const char *folder = dwarf_formstring(dwarf_attr(skeleton, DW_AT_comp_dir, &at));
	char *built_as = *name == '/' || !folder ? xstrdup(name) : xasprintf("%s/%s", folder, name);

	*unit = (struct split_unit){};
	dwarf_cu_info(skeleton->cu, NULL, NULL, NULL, NULL, (uint64_t *)&wanted.id, NULL, NULL);
	wanted.pieces[PART_ADDRESSES] =
		skeleton_piece(data, PART_ADDRESSES,
			       raw_offset(data->image, attribute_of(skeleton, DW_AT_addr_base,
								    DW_AT_GNU_addr_base, &at)));
	wanted.pieces[PART_RANGES] = skeleton_piece(
		data, PART_RANGES,
		raw_offset(data->image, dwarf_attr(skeleton, DW_AT_GNU_ranges_base, &at)));
	if (!take_from_package(&wanted, files) &&
	    !take_from_files(&wanted, files, built_as, name)) {
		*gap = gap_of_missing_unit(files, built_as);
		return false;
	}
	if (unit->file)
		vec_push(&files->used,
			 ((struct split_use){ xstrdup(unit->file->path), xstrdup(built_as) }));
	dwarf_lowpc(skeleton, &unit->base);
	free(built_as);
	return true;
}

void split_unit_close(struct split_unit *unit)
{
	dwarf_end(unit->dwarf);
	image_close(unit->assembled);
	image_close(unit->file);
	*unit = (struct split_unit){};
}

/* Where the list starts in the unit's .debug_rnglists. An index goes through a table of offsets. */
static ptrdiff_t list_offset(const struct split_unit *unit, Dwarf_Attribute *ranges)
{
	bool is_index = ranges->form == DW_FORM_rnglistx;
	u64 value = raw_offset(unit->assembled, ranges);
	struct cursor table = unit->range_lists;
	u8 size = sizeof(u32);

	if (!is_index)
		return (ptrdiff_t)value;
	if (cursor_u32(&table) == LENGTH_IS_LONG) {
		size = sizeof(u64);
		cursor_u64(&table);
	}
	cursor_bytes(&table, LISTS_HEADER_REST);
	return (ptrdiff_t)(table.at + cursor_word_at(table, value * size, size));
}

/* Only the skeleton has the address that ranges count from, so libdw would start at 0. */
ptrdiff_t split_ranges(const struct split_unit *unit, Dwarf_Die *die, ptrdiff_t at,
		       Dwarf_Addr *base, Dwarf_Addr *start, Dwarf_Addr *end)
{
	Dwarf_Attribute ranges;

	if (at || !dwarf_attr(die, DW_AT_ranges, &ranges))
		return dwarf_ranges(die, at, base, start, end);
	*base = unit->base;
	if (unit->version >= 5) {
		at = list_offset(unit, &ranges);
		return at > 1 && (size_t)at < unit->range_lists.size ?
			       dwarf_ranges(die, at, base, start, end) :
			       0;
	}
	at = dwarf_ranges(die, 0, base, start, end);
	if (at > 0 && !*base) {
		*base = unit->base;
		*start += *base;
		*end += *base;
	}
	return at;
}
