/* SPDX-License-Identifier: GPL-2.0 */
/* The DWARF of one file, opened for libdw. libdw is kept from opening any file by itself. */
#ifndef PERFX_SYMBOLS_DWARF_DATA_H
#define PERFX_SYMBOLS_DWARF_DATA_H

#include <elfutils/libdwfl.h>

#include "symbols/search.h"
#include "symbols/symbols.h"

struct debug_data {
	Dwarf *dwarf; /* NULL if it cannot be read */
	struct image *image;
	struct image *supplement; /* to which dwz moved what it shares with other files; or NULL */
	Dwarf *shared_dwarf;
	Dwfl *relocator; /* for a kernel module; it owns ->dwarf then */
	u64 text_address; /* where that has put .text */
	struct debug_gap gap;
};

/* Fills in a zeroed @data from another opening of @image. Close it even if it has no ->dwarf. */
void debug_data_open(struct debug_data *data, const struct places *places,
		     const struct image *image, const char *program);
void debug_data_close(struct debug_data *data);

/* Reads the DWARF of an image that is not detached yet, and outlasts the result. May be NULL. */
Dwarf *dwarf_of_image(struct image *image);

#endif
