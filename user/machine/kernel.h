/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's address space: its image, modules, and code announced by KSYMBOL records. */
#ifndef PERFX_MACHINE_KERNEL_H
#define PERFX_MACHINE_KERNEL_H

#include "format/decode.h"
#include "machine/space.h"

#define KERNEL_NAME "[kernel.kallsyms]"

/* A symbol from a KSYMBOL record. */
struct ksymbol {
	struct dso *dso;
	u64 start, size; /* in the dso */
	const char *name;
};

struct kernel {
	struct space *space;
	struct dso *dso; /* of the image; NULL until its map has been seen */
	/* A symbol, "_text", and where it was when recording; 0 if addresses were hidden. */
	const char *anchor_name;
	u64 anchor_address;
	VEC(struct ksymbol) ksymbols; /* only grows */
};

/* The image's map, or NULL. */
struct map *kernel_image_map(const struct kernel *kernel);
/* @map has its range and offset from the record; @id may have size 0. */
void kernel_add_map(struct kernel *kernel, struct dsos *dsos, struct map map, const char *name,
		    const struct build_id *id);
void kernel_apply_ksymbol(struct kernel *kernel, struct dsos *dsos,
			  const struct ksymbol_record *record);

#endif
