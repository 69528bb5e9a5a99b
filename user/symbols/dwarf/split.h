/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Split DWARF. The binary keeps a skeleton of each unit, with its lines and addresses; the functions
 * are in a .dwo file, or in a .dwp package of those. One thread uses a struct split_files at a time.
 */
#ifndef PERFX_SYMBOLS_DWARF_SPLIT_H
#define PERFX_SYMBOLS_DWARF_SPLIT_H

#include "symbols/dwarf/data.h"

struct split_file {
	char *path; /* NULL if it cannot be read */
	bool is_cut;
	struct debug_sections sections;
};

/* Where the split units of one binary may be. */
struct split_files {
	char *root;
	char *beside[2]; /* the binary, and the file with the skeletons */
	bool tried_packages;
	struct split_file packages[2];
	VEC(struct split_use) used;
};

struct split_unit {
	const struct unit *unit;
	struct units units; /* over its part of a file */
	struct split_file file; /* unless that is a package */
};

void split_files_init(struct split_files *files, const struct places *places, const char *program,
		      const char *debug_file);
void split_files_free(struct split_files *files);

static inline bool unit_is_skeleton(const struct unit *unit)
{
	return unit->id && entry_has(&unit->root, AT_DWO_NAME);
}

/* Only a unit with the skeleton's id is taken. If there is none, it sets @gap and gives NULL. */
struct split_unit *split_unit_open(struct split_files *files, const struct unit *skeleton,
				   struct debug_gap *gap);
void split_unit_close(struct split_unit *split);

#endif
