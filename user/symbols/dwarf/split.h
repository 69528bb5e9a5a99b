/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Split DWARF. The binary keeps a skeleton of each unit, with its lines and addresses; the functions
 * are in a .dwo file, or in a .dwp package of those.
 *
 * libdw reads packages only from 0.191 on, and opens whatever path a skeleton names. So we find the
 * unit, and hand its pieces to libdw as one ordinary file.
 */
#ifndef PERFX_SYMBOLS_DWARF_SPLIT_H
#define PERFX_SYMBOLS_DWARF_SPLIT_H

#include "symbols/dwarf/data.h"

/* Where the split units of one binary may be. */
struct split_files {
	char *root;
	char *beside[2]; /* the binary, and the file with the skeletons */
	bool tried_packages;
	struct image *packages[2];
	VEC(struct split_use) used;
};

struct split_unit {
	Dwarf_Die die;
	Dwarf *dwarf;
	struct image *file, *assembled;
	Dwarf_Half version;
	Dwarf_Addr base; /* of its ranges */
	struct cursor range_lists;
};

void split_files_init(struct split_files *files, const struct places *places, const char *program,
		      const char *debug_file);
void split_files_free(struct split_files *files);

bool unit_is_skeleton(Dwarf_Die *unit);
/* Sets @gap if it fails. Only a unit with the skeleton's id is taken. */
bool split_unit_open(struct split_unit *unit, struct split_files *files,
		     const struct debug_data *data, Dwarf_Die *skeleton, struct debug_gap *gap);
void split_unit_close(struct split_unit *unit);
/* dwarf_ranges() for an entry of @unit. */
ptrdiff_t split_ranges(const struct split_unit *unit, Dwarf_Die *die, ptrdiff_t at,
		       Dwarf_Addr *base, Dwarf_Addr *start, Dwarf_Addr *end);

#endif
