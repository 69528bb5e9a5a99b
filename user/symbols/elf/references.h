/* SPDX-License-Identifier: GPL-2.0 */
/* What a loader fills in, and a file's bytes therefore lack: in a module's code, or in a GOT. */
#ifndef PERFX_SYMBOLS_ELF_REFERENCES_H
#define PERFX_SYMBOLS_ELF_REFERENCES_H

#include "symbols/elf/image.h"

struct reference {
	u64 place; /* in a module an offset, as its symbols have; otherwise the linker's address */
	const char *name; /* as stored; NULL if ->addend is an offset in the same binary */
	s64 addend;
	bool is_relative; /* to the end of the instruction, though ->addend counts from ->place */
};

/* A zeroed one is empty. */
struct references {
	VEC(struct reference) list; /* by place */
	struct arena names;
};

/* @image may be detached. */
void references_read(struct references *references, const struct image *image);
void references_free(struct references *references);
/* The first within @size bytes of @place, or NULL. */
const struct reference *references_find(const struct references *references, u64 place, u64 size);

#endif
