/* SPDX-License-Identifier: GPL-2.0 */
/* An ELF file made of pieces that lie elsewhere, since libdw reads nothing else. */
#ifndef PERFX_SYMBOLS_ELF_ASSEMBLE_H
#define PERFX_SYMBOLS_ELF_ASSEMBLE_H

#include "symbols/elf/image.h"

struct piece {
	const char *name; /* of its section */
	const void *data; /* not copied; without any, the section is left out */
	size_t size;
	u64 address;
};

/* It takes the class, the byte order and the machine from @like. NULL if those make no sense. */
struct image *image_assemble(const GElf_Ehdr *like, const struct piece *pieces, size_t count);
/* Replaces @into by the file of an image that is not detached, with no section compressed. */
bool image_read_unpacked(struct image *image, struct text *into);

#endif
