/* SPDX-License-Identifier: GPL-2.0 */
/* The DWARF of one file, with the part that dwz has moved to another. */
#ifndef PERFX_SYMBOLS_DWARF_DATA_H
#define PERFX_SYMBOLS_DWARF_DATA_H

#include "symbols/dwarf/units.h"
#include "symbols/search.h"
#include "symbols/symbols.h"

struct debug_data {
	bool is_usable;
	struct debug_sections sections, shared_sections;
	struct units units, shared_units;
	struct image *supplement; /* which holds the shared ones; or NULL */
	struct debug_gap gap;
};

/* Fills in a zeroed @data, which must not move, from another opening of @image. */
void debug_data_open(struct debug_data *data, const struct places *places, struct pool *pool,
		     const struct image *image, const char *program);
void debug_data_close(struct debug_data *data);

#endif
