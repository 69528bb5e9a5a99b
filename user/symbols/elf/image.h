/* SPDX-License-Identifier: GPL-2.0 */
/* An ELF file, mapped or in memory. It holds no descriptor. One thread uses it at a time. */
#ifndef PERFX_SYMBOLS_ELF_IMAGE_H
#define PERFX_SYMBOLS_ELF_IMAGE_H

#include <gelf.h>

#include "format/recording.h"

struct section {
	const char *name;
	GElf_Shdr header;
	Elf_Scn *scn;
};

struct image {
	Elf *elf;
	GElf_Ehdr header;
	char *path; /* NULL if it did not come from a file */
	struct text memory; /* the contents, unless they are mapped */
	struct build_id build_id;
	VEC(struct section) sections; /* by ELF index */
	VEC(GElf_Phdr) segments; /* the loadable ones */
};

/* Call once, before any thread opens an image. */
void image_setup(void);
/*
 * Also opens compressed files. Fails with errno set: EINVAL for a FIFO or device, ENOEXEC if not
 * ELF.
 */
struct image *image_open(const char *path);
/* The vdso of this process, or NULL. */
struct image *image_of_own_vdso(void);
/* The MiniDebugInfo inside @image, or NULL. */
struct image *image_of_debugdata(const struct image *image);
void image_close(struct image *image);

/* These give NULL for a section that is absent, or whose contents were stripped. */
const struct section *image_section(const struct image *image, const char *name);
const struct section *image_section_at(const struct image *image, size_t index);
Elf_Data *section_data(const struct section *section);

/* Whether it has the instructions, as opposed to debug data alone. */
bool image_has_code(const struct image *image);
/* Between link-time addresses and file offsets; false outside the loadable segments. */
bool image_offset_of(const struct image *image, u64 address, u64 *offset);
bool image_address_of(const struct image *image, u64 offset, u64 *address);
/* The @size bytes at @offset of the file, or NULL. */
const u8 *image_bytes(const struct image *image, u64 offset, size_t size);
size_t image_size(const struct image *image);

/*
 * Finds the GNU build id among ELF notes in this machine's byte order; leaves @id alone otherwise.
 */
void build_id_from_notes(const void *notes, size_t size, struct build_id *id);
/* Old recordings pad short ids with zeros. */
bool build_id_matches(const struct build_id *a, const struct build_id *b);

struct build_id_name {
	char hex[2 * BUILD_ID_MAX + 1];
};

struct build_id_name build_id_name(const struct build_id *id);

#endif
