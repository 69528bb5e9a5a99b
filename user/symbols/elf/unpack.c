// SPDX-License-Identifier: GPL-2.0
#include "symbols/elf/unpack.h"

#include <endian.h>
#include <stdatomic.h>

#include "base/decompress.h"

/* The most that zlib can do. */
#define UNPACKED_MAX(size) ((256 << 10) + 1032 * (u64)(size))
#define PIECE_SIZE	   (4ULL << 20)
#define COMPRESS_ZSTD	   2 /* newer than the oldest <elf.h> that we build with */
#define GNU_MAGIC	   "ZLIB" /* of a .zdebug section, before its size */

/* Fresh pages can cost as much as unpacking into them does. */
#define POPULATE_FROM (1 << 20)

struct populating {
	struct task task;
	void *memory;
	size_t size;
};

struct fetching {
	const struct image *image;
	u64 offset, size;
	u8 *bytes;
	atomic_bool failed;
};

struct packing {
	enum codec codec; /* CODEC_NONE if it is not known */
	u64 header_size, size;
};

const char *debug_section_kind(const struct section *section)
{
	if (section->header.sh_type == SHT_NOBITS)
		return NULL;
	if (starts_with(section->name, ".zdebug_"))
		return section->name + strlen(".zdebug_");
	return starts_with(section->name, ".debug_") ? section->name + strlen(".debug_") : NULL;
}

bool image_append(const struct image *image, u64 offset, u64 size, struct text *into)
{
	if (size > min_t(u64, SECTION_MAX, image_size(image)) ||
	    !image_read(image, offset, text_room(into, size), size))
		return false;
	into->n += size;
	return true;
}

static struct packing packing_of(const struct image *image, const struct section *section)
{
	const u8 word = image_word_size(image);
	u8 bytes[sizeof(Elf64_Chdr)] = {};
	struct cursor c = cursor_over(bytes, min_t(u64, sizeof(bytes), section->header.sh_size),
				      image_cursor(image, NULL).swapped);
	struct packing packing = {};
	u32 type;

	c.failed = !image_read(image, section->header.sh_offset, bytes, c.size);
	if (section->header.sh_flags & SHF_COMPRESSED) {
		type = cursor_u32(&c);
		cursor_bytes(&c, word - sizeof(type));
		packing.size = cursor_word(&c, word);
		cursor_word(&c, word); /* its alignment */
	} else {
		type = memcmp(bytes, GNU_MAGIC, strlen(GNU_MAGIC)) ? 0 : ELFCOMPRESS_ZLIB;
		packing.size = be64toh(load_u64(bytes + strlen(GNU_MAGIC)));
		cursor_bytes(&c, strlen(GNU_MAGIC) + sizeof(u64));
	}
	packing.header_size = c.at;
	if (!c.failed && (type == ELFCOMPRESS_ZLIB || type == COMPRESS_ZSTD))
		packing.codec = type == COMPRESS_ZSTD ? CODEC_ZSTD : CODEC_ZLIB;
	return packing;
}

static void populate(struct task *task)
{
	const struct populating *job = container_of(task, struct populating, task);

	memory_populate(job->memory, job->size);
}

static void read_piece(size_t index, void *context)
{
	struct fetching *job = context;
	const u64 at = index * PIECE_SIZE;

	if (!image_read(job->image, job->offset + at, job->bytes + at,
			min_t(u64, job->size - at, PIECE_SIZE)))
		job->failed = true;
}

/* Only one thread can unpack, so the others do the reading, and fault the pages in ahead of it. */
static bool append_packed(const struct image *image, u64 offset, u64 size,
			  const struct packing *packing, struct pool *pool, struct text *into)
{
	/* As an array, which gets huge pages if it is large. */
	struct fetching packed = { image, offset, size, .bytes = xreallocarray(NULL, size, 1) };
	struct populating helper = { .memory = text_room(into, packing->size + 1),
				     .size = packing->size };
	bool done;

	if (pool)
		pool_for(pool, DIV_ROUND_UP(size, PIECE_SIZE), read_piece, &packed);
	else
		packed.failed = !image_read(image, offset, packed.bytes, size);
	if (pool && packing->size >= POPULATE_FROM)
		pool_submit(pool, &helper.task, RANK_LEAF, populate);
	done = !packed.failed &&
	       decompress_exactly(
		       packing->codec,
		       (struct codec_buffers){ packed.bytes, helper.memory, size, packing->size });
	if (pool)
		pool_cancel(pool, &helper.task);
	free(packed.bytes);
	into->n += done ? packing->size : 0;
	return done;
}

bool section_append(const struct image *image, const struct section *section, struct pool *pool,
		    struct text *into)
{
	const GElf_Shdr *header = &section->header;
	struct packing packing;

	if (!header->sh_size ||
	    (!(header->sh_flags & SHF_COMPRESSED) && !starts_with(section->name, ".zdebug_")))
		return image_append(image, header->sh_offset, header->sh_size, into);
	packing = packing_of(image, section);
	return packing.codec != CODEC_NONE && header->sh_size <= image_size(image) &&
	       packing.size <= min(SECTION_MAX, UNPACKED_MAX(header->sh_size)) &&
	       append_packed(image, header->sh_offset + packing.header_size,
			     header->sh_size - packing.header_size, &packing, pool, into);
}

/* Stores the header in the class and the byte order of the file. */
static bool put_section_header(struct text *file, const struct image *image, size_t index,
			       GElf_Shdr wide)
{
	Elf32_Shdr narrow = { wide.sh_name,	 wide.sh_type,	 wide.sh_flags, wide.sh_addr,
			      wide.sh_offset,	 wide.sh_size,	 wide.sh_link,	wide.sh_info,
			      wide.sh_addralign, wide.sh_entsize };
	const bool is_narrow = image_word_size(image) == sizeof(u32);
	Elf_Data from = { .d_buf = is_narrow ? (void *)&narrow : &wide,
			  .d_type = ELF_T_SHDR,
			  .d_size = is_narrow ? sizeof(narrow) : sizeof(wide),
			  .d_version = EV_CURRENT };
	struct cursor place = cursor_ahead(image_text_cursor(image, file), image->header.e_shoff);
	Elf_Data to = from;

	cursor_array(&place, index, from.d_size);
	to.d_buf = (void *)cursor_bytes(&place, from.d_size);
	return to.d_buf && gelf_xlatetof(image->elf, &to, &from, image->header.e_ident[EI_DATA]);
}

bool image_append_unpacked(const struct image *image, struct text *into)
{
	if (!image_read_all(image, into))
		return false;
	vec_for_each(section, &image->sections) {
		GElf_Shdr moved = section->header;

		if (!(moved.sh_flags & SHF_COMPRESSED))
			continue;
		vec_extend(into, ALIGN(into->n, sizeof(u64)));
		moved.sh_flags &= ~(u64)SHF_COMPRESSED;
		moved.sh_offset = into->n;
		if (!section_append(image, section, NULL, into))
			return false;
		moved.sh_size = into->n - moved.sh_offset;
		if (!put_section_header(into, image, section - image->sections.v, moved))
			return false;
	}
	return true;
}
