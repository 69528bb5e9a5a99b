/* SPDX-License-Identifier: GPL-2.0 */
/*
 * An ELF file. What is used of it is copied, never mapped: a library may be overwritten at any
 * moment, which would kill a reader of its mapping or change the names under it.
 *
 * One thread opens an image, reads the sections that it needs, and detaches it. From then on the
 * image holds no descriptor, and any thread may use what was read, or reopen it for more.
 */
#ifndef PERFX_SYMBOLS_ELF_IMAGE_H
#define PERFX_SYMBOLS_ELF_IMAGE_H

#include <gelf.h>
#include <stdatomic.h>
#include <sys/stat.h>

#include "format/recording.h"

/* A sparse file can claim any size. */
#define SECTION_MAX (8ULL << 30)

struct section {
	const char *name;
	GElf_Shdr header;
	Elf_Scn *scn;
};

struct image {
	Elf *elf;
	GElf_Ehdr header;
	char *path; /* NULL if it did not come from a file */
	struct text memory; /* the contents, if they were compressed or have no file */
	int fd; /* -1 then, and once it is detached */
	struct stat opened;
	atomic_bool is_lost; /* the file is no longer what it was then */
	struct build_id build_id;
	VEC(struct section) sections; /* by ELF index */
	VEC(GElf_Phdr) segments; /* the loadable ones */
	GElf_Phdr frame_index; /* .eh_frame_hdr, also without section headers; or zeros */
	bool is_cut; /* its section headers are not all there */
};

/* Call once, before any thread opens an image. */
void image_setup(void);
/*
 * Also opens compressed files. Fails with errno set: EINVAL for a FIFO or device, ENOEXEC if not
 * ELF.
 */
struct image *image_open(const char *path);
/* The same for a regular file that is open. Takes over @fd, which may be -1. */
struct image *image_of_file(int fd, const char *path);
/* Takes over @memory, also when it fails. */
struct image *image_of_memory(struct text memory);
/* The MiniDebugInfo inside @image, or NULL. */
struct image *image_of_debugdata(const struct image *image);
/* Returns false, and sets ->is_lost, if the file has changed since it was opened. */
bool image_detach(struct image *image);
/* Another image of the same contents; NULL, with ->is_lost set, if they are gone. */
struct image *image_reopen(const struct image *image);
void image_close(struct image *image);

/* These give NULL for a section that is absent, or whose contents were stripped. */
const struct section *image_section(const struct image *image, const char *name);
const struct section *image_section_at(const struct image *image, size_t index);
/* Once the image is detached, only for a section that was read before. */
Elf_Data *section_data(const struct section *section);

static inline struct cursor image_cursor(const struct image *image, const Elf_Data *data)
{
	return cursor_over(data ? data->d_buf : NULL, data ? data->d_size : 0,
			   (image->header.e_ident[EI_DATA] == ELFDATA2MSB) !=
				   (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__));
}

static inline u8 image_word_size(const struct image *image)
{
	return image->header.e_ident[EI_CLASS] == ELFCLASS32 ? sizeof(u32) : sizeof(u64);
}

/* Whether it has the instructions, as opposed to debug data alone. */
bool image_has_code(const struct image *image);
static inline bool image_has_lines(const struct image *image)
{
	return image_section(image, ".debug_line") || image_section(image, ".zdebug_line");
}

/* Between link-time addresses and file offsets; false outside the loadable segments. */
bool image_offset_of(const struct image *image, u64 address, u64 *offset);
bool image_address_of(const struct image *image, u64 offset, u64 *address);
/* Copies @size bytes at @offset of the file. Fails beyond its end, and if they are gone. */
bool image_read(const struct image *image, u64 offset, void *to, size_t size);
/* Replaces the contents of @into. */
bool image_read_all(const struct image *image, struct text *into);
size_t image_size(const struct image *image);

#define KERNEL_NOTES "/sys/kernel/notes"

/* Reads a file of bare ELF notes, as sysfs has. Fails as read_file(); without an id, @id is empty. */
int build_id_read_notes(const char *path, struct build_id *id);
bool file_has_build_id(int fd, const struct build_id *id);
/* Old recordings pad short ids with zeros. */
bool build_id_matches(const struct build_id *a, const struct build_id *b);

struct build_id_name {
	char hex[2 * BUILD_ID_MAX + 1];
};

struct build_id_name build_id_name(const struct build_id *id);

#endif
