// SPDX-License-Identifier: GPL-2.0
#include "symbols/dwarf/split.h"

#include "base/file.h"

#define INDEX_VERSION_GNU 2

/* In the index of a package. Its units share the sections that have none. */
static const u32 columns_of[DEBUG_SECTIONS] = {
	[DEBUG_INFO] = 1,
	[DEBUG_ABBREV] = 3,
	[DEBUG_STR_OFFSETS] = 6,
	[DEBUG_RNGLISTS] = 8,
};

struct wanted_unit {
	const struct unit *skeleton;
	struct split_unit *split;
};

static void close_split(struct split_file *file)
{
	free(file->path);
	debug_sections_free(&file->sections);
	*file = (struct split_file){};
}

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
		close_split(&files->packages[i]);
	}
}

static struct cursor narrowed(struct cursor section, u64 offset, u64 size)
{
	cursor_bytes(&section, offset);
	return cursor_part(&section, min_t(u64, size, cursor_left(&section)));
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
static bool narrow_to_unit(struct cursor *sections, struct cursor index, u64 id)
{
	u32 version = cursor_u32(&index), columns = cursor_u32(&index), units = cursor_u32(&index);
	u32 slots = cursor_u32(&index), row = find_row(&index, slots, id);
	u64 row_size = (u64)columns * sizeof(u32);

	for (u64 at = 0; row && at < min_t(u64, row_size, cursor_left(&index)); at += sizeof(u32)) {
		u32 column = cursor_word_at(index, at, sizeof(u32));

		for (enum debug_section which = 0; column && which < DEBUG_SECTIONS; which++) {
			if (columns_of[which] != column ||
			    (which == DEBUG_RNGLISTS && version == INDEX_VERSION_GNU))
				continue;
			sections[which] =
				narrowed(sections[which],
					 cursor_word_at(index, row * row_size + at, sizeof(u32)),
					 cursor_word_at(index, ((u64)units + row) * row_size + at,
							sizeof(u32)));
		}
	}
	return row;
}

static bool take_unit(const struct wanted_unit *wanted, const struct split_file *file)
{
	const struct cursor index = file->sections.of[DEBUG_CU_INDEX];
	const struct unit *skeleton = wanted->skeleton;
	struct units *units = &wanted->split->units;

	*units = (struct units){ .is_split = true, .skeleton_base = skeleton->base };
	memcpy(units->of, file->sections.of, sizeof(units->of));
	if (index.size && !narrow_to_unit(units->of, index, skeleton->id))
		return false;
	/* These two stay with the skeleton. */
	units->of[DEBUG_ADDR] = narrowed(skeleton->file->of[DEBUG_ADDR],
					 entry_number(&skeleton->root, AT_ADDR_BASE), UINT64_MAX);
	units->of[DEBUG_RANGES] =
		narrowed(skeleton->file->of[DEBUG_RANGES],
			 entry_number(&skeleton->root, AT_GNU_RANGES_BASE), UINT64_MAX);
	units_list(units);
	vec_for_each(start, &units->starts) {
		wanted->split->unit = unit_around(units, *start);
		if (wanted->split->unit && wanted->split->unit->id == skeleton->id)
			return true;
	}
	units_free(units);
	return false;
}

/* Takes over @path. */
static void open_split(struct split_file *file, char *path)
{
	struct image *image = image_open(path);

	file->path = path;
	if (image)
		file->is_cut = !debug_sections_read_split(&file->sections, image) || image->is_cut;
	if (!image || !image_detach(image))
		close_split(file);
	image_close(image);
}

static bool take_from_package(const struct wanted_unit *wanted, struct split_files *files)
{
	for (size_t i = 0; !files->tried_packages && i < ARRAY_SIZE(files->packages); i++) {
		if (!i || strcmp(files->beside[i], files->beside[0]) != 0)
			open_split(&files->packages[i], xasprintf("%s.dwp", files->beside[i]));
		if (files->packages[i].path)
			vec_add(&files->used)->path = xstrdup(files->packages[i].path);
	}
	files->tried_packages = true;
	return take_unit(wanted, &files->packages[0]) || take_unit(wanted, &files->packages[1]);
}

static bool take_from_file(const struct wanted_unit *wanted, char *path)
{
	open_split(&wanted->split->file, path);
	if (take_unit(wanted, &wanted->split->file))
		return true;
	close_split(&wanted->split->file);
	return false;
}

static char *path_beside(const char *file, const char *name)
{
	return xasprintf("%.*s%s", (int)(basename(file) - file), file, name);
}

static bool take_from_files(const struct wanted_unit *wanted, const struct split_files *files,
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
		if (files->packages[i].is_cut) {
			free(built_as);
			return (struct debug_gap){ GAP_DAMAGED, xstrdup(files->packages[i].path) };
		}
	}
	return (struct debug_gap){ GAP_SPLIT_MISSING, built_as };
}

struct split_unit *split_unit_open(struct split_files *files, const struct unit *skeleton,
				   struct debug_gap *gap)
{
	const struct wanted_unit wanted = { skeleton, xcalloc(1, sizeof(*wanted.split)) };
	const char *name = entry_string(skeleton, &skeleton->root, AT_DWO_NAME) ?: "";
	const char *folder = entry_string(skeleton, &skeleton->root, AT_FOLDER);
	char *built_as = *name == '/' || !folder ? xstrdup(name) : xasprintf("%s/%s", folder, name);

	if (!take_from_package(&wanted, files) &&
	    !take_from_files(&wanted, files, built_as, name)) {
		*gap = gap_of_missing_unit(files, built_as);
		free(wanted.split);
		return NULL;
	}
	if (wanted.split->file.path)
		vec_push(&files->used, ((struct split_use){ xstrdup(wanted.split->file.path),
							    xstrdup(built_as) }));
	free(built_as);
	return wanted.split;
}

void split_unit_close(struct split_unit *split)
{
	if (!split)
		return;
	units_free(&split->units);
	close_split(&split->file);
	free(split);
}
