// SPDX-License-Identifier: GPL-2.0
#include "symbols/elf/image.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/decompress.h"
#include "base/elf-handle.h"
#include "base/file.h"
#include "base/identity.h"

#define NOTE_ALIGNMENT 4
/* Object code shrinks to a tenth at best; what grows beyond this is a bomb. */
#define UNPACKED_MAX(size) ((256 << 10) + 200 * (size))

void image_setup(void)
{
	elf_version(EV_CURRENT);
}

/* The notes are in this machine's byte order. Leaves @id alone if it is not among them. */
static void build_id_from_notes(const void *notes, size_t size, struct build_id *id)
{
	struct cursor c = cursor_over(notes, size, false);

	while (cursor_left(&c)) {
		u64 name_size = cursor_u32(&c), value_size = cursor_u32(&c);
		u32 type = cursor_u32(&c);
		const char *name = cursor_bytes(&c, ALIGN(name_size, NOTE_ALIGNMENT));
		const u8 *value = cursor_bytes(&c, value_size);

		if (value && type == NT_GNU_BUILD_ID && name_size == sizeof(ELF_NOTE_GNU) &&
		    !memcmp(name, ELF_NOTE_GNU, sizeof(ELF_NOTE_GNU))) {
			*id = (struct build_id){ .size = min_t(u64, value_size, BUILD_ID_MAX) };
			memcpy(id->bytes, value, id->size);
			return;
		}
		cursor_bytes(&c, ALIGN(value_size, NOTE_ALIGNMENT) - value_size);
	}
}

int build_id_read_notes(const char *path, struct build_id *id)
{
	struct text notes = {};
	int ret = read_file(path, &notes);

	*id = (struct build_id){};
	if (!ret)
		build_id_from_notes(notes.v, notes.n, id);
	text_free(&notes);
	return ret;
}

bool build_id_matches(const struct build_id *a, const struct build_id *b)
{
	for (u8 i = 0; i < BUILD_ID_MAX; i++) {
		if ((i < a->size ? a->bytes[i] : 0) != (i < b->size ? b->bytes[i] : 0))
			return false;
	}
	return !a->size == !b->size;
}

struct build_id_name build_id_name(const struct build_id *id)
{
	struct build_id_name name;
	char digits[2 * BUILD_ID_MAX + PUT_NUMBER_MAX], *at = digits;

	for (u8 i = 0; i < id->size; i++)
		at = put_hex_zeros(at, id->bytes[i], 2);
	*put_bytes(name.hex, digits, at - digits) = '\0';
	return name;
}

static void read_notes(struct image *image, const Elf_Data *notes)
{
	if (notes && !image->build_id.size)
		build_id_from_notes(notes->d_buf, notes->d_size, &image->build_id);
}

static void read_sections(struct image *image)
{
	size_t count, names;

	errno = 0;
	if (elf_getshdrnum(image->elf, &count) || elf_getshdrstrndx(image->elf, &names)) {
		shortage_note();
		return;
	}
	for (size_t i = 0; i < count; i++) {
		struct section section = { .scn = elf_getscn(image->elf, i) };

		errno = 0;
		if (gelf_getshdr(section.scn, &section.header))
			section.name = elf_strptr(image->elf, names, section.header.sh_name) ?: "";
		if (!section.name || !*section.name)
			shortage_note();
		if (!section.name)
			return;
		vec_push(&image->sections, section);
		if (section.header.sh_type == SHT_NOTE)
			read_notes(image, section_data(&section));
	}
}

static void read_segments(struct image *image)
{
	GElf_Phdr segment;

	errno = 0;
	if (!gelf_getphdr(image->elf, 0, &segment))
		shortage_note();
	for (int i = 0; gelf_getphdr(image->elf, i, &segment); i++) {
		if (segment.p_type == PT_LOAD)
			vec_push(&image->segments, segment);
		else if (segment.p_type == PT_GNU_EH_FRAME)
			image->frame_index = segment;
		else if (segment.p_type == PT_NOTE && !image->sections.n)
			read_notes(image, elf_getdata_rawchunk(image->elf, (s64)segment.p_offset,
							       segment.p_filesz, ELF_T_NHDR));
	}
}

/* Takes over @elf and @memory, also when it fails. */
static struct image *image_new(Elf *elf, struct text memory)
{
	struct image *image;

	ledger_own(elf, end_elf);
	image = xcalloc(1, sizeof(*image));
	image->elf = elf;
	image->fd = -1;
	image->memory = memory;
	if (elf_kind(elf) != ELF_K_ELF || !gelf_getehdr(elf, &image->header)) {
		image_close(image);
		errno = ENOEXEC;
		return NULL;
	}
	read_sections(image);
	read_segments(image);
	image->is_cut = image->header.e_shoff && !image->sections.n;
	return image;
}

struct image *image_of_memory(struct text memory)
{
	Elf *elf;

	errno = 0;
	elf = elf_memory(memory.v, memory.n);
	if (!elf)
		shortage_note();
	return image_new(elf, memory);
}

static struct image *image_of_packed(const void *data, size_t size)
{
	struct text memory = {};

	if (!data || decompress(data, size, UNPACKED_MAX(size), &memory))
		return image_new(NULL, memory);
	return image_of_memory(memory);
}

/* Any file of these kinds may hold an ELF file; others are not worth reading. */
static struct image *image_of_packed_file(int fd)
{
	struct text packed = {};
	u8 magic[CODEC_MAGIC_MAX];
	struct image *image;

	if (pread(fd, magic, sizeof(magic), 0) == sizeof(magic) &&
	    codec_of(magic, sizeof(magic)) != CODEC_NONE && read_rest(fd, &packed))
		packed.n = 0;
	image = image_of_packed(packed.v, packed.n);
	text_free(&packed);
	return image;
}

struct image *image_open(const char *path)
{
	return image_of_file(open_regular(path), path);
}

struct image *image_of_file(int fd, const char *path)
{
	struct stat opened = {};
	struct image *image;
	Elf *elf;

	if (fd < 0)
		return NULL;
	fstat(fd, &opened);
	errno = 0;
	elf = elf_begin(fd, ELF_C_READ, NULL);
	if (!elf)
		shortage_note();
	if (elf_kind(elf) == ELF_K_ELF) {
		image = image_new(elf, (struct text){});
	} else {
		elf_end(elf);
		image = image_of_packed_file(fd);
	}
	if (!image || image->memory.v)
		close(fd);
	if (!image) {
		errno = ENOEXEC;
		return NULL;
	}
	image->fd = image->memory.v ? -1 : fd;
	image->opened = opened;
	image->path = xstrdup(path);
	return image;
}

bool file_has_build_id(int fd, const struct build_id *id)
{
	struct image *image = image_of_file(duplicate_fd(fd), "");
	bool has = image && build_id_matches(id, &image->build_id);

	image_close(image);
	return has;
}

static bool is_unchanged(const struct image *image, int fd)
{
	const struct stat *then = &image->opened;
	struct stat now;

	return !fstat(fd, &now) && now.st_dev == then->st_dev && now.st_ino == then->st_ino &&
	       file_is_unwritten(then, &now);
}

/* To its users an image is constant; this only remembers what was found out about its file. */
static void mark_lost(const struct image *image)
{
	((struct image *)image)->is_lost = true;
}

bool image_detach(struct image *image)
{
	if (image->fd >= 0) {
		if (!is_unchanged(image, image->fd))
			mark_lost(image);
		elf_cntl(image->elf, ELF_C_FDDONE);
		close(image->fd);
		image->fd = -1;
	}
	return !image->is_lost;
}

struct image *image_reopen(const struct image *image)
{
	struct text memory = {};
	struct image *copy;

	if (image->memory.v) {
		text_put(&memory, image->memory.v, image->memory.n);
		copy = image_of_memory(memory);
		if (copy && image->path)
			copy->path = xstrdup(image->path);
		return copy;
	}
	copy = image_open(image->path);
	/* The same build may have been installed again. */
	if (copy && (is_unchanged(image, copy->fd) ||
		     (image->build_id.size && build_id_matches(&image->build_id, &copy->build_id) &&
		      image_size(image) == image_size(copy))))
		return copy;
	if (copy || !is_shortage(errno))
		mark_lost(image);
	image_close(copy);
	return NULL;
}

struct image *image_of_debugdata(const struct image *image)
{
	const Elf_Data *data = section_data(image_section(image, ".gnu_debugdata"));

	return data ? image_of_packed(data->d_buf, data->d_size) : NULL;
}

void image_close(struct image *image)
{
	if (!image)
		return;
	end_elf(image->elf);
	if (image->fd >= 0)
		close(image->fd);
	text_free(&image->memory);
	vec_free(&image->sections);
	vec_free(&image->segments);
	free(image->path);
	free(image);
}

const struct section *image_section_at(const struct image *image, size_t index)
{
	if (!index || index >= image->sections.n ||
	    image->sections.v[index].header.sh_type == SHT_NOBITS)
		return NULL;
	return &image->sections.v[index];
}

const struct section *image_section(const struct image *image, const char *name)
{
	for (size_t i = 0; i < image->sections.n; i++) {
		if (!strcmp(image->sections.v[i].name, name))
			return image_section_at(image, i);
	}
	return NULL;
}

Elf_Data *section_data(const struct section *section)
{
	Elf_Data *data;

	if (!section || section->header.sh_size > SECTION_MAX)
		return NULL;
	errno = 0;
	data = elf_getdata(section->scn, NULL);
	if (!data)
		shortage_note();

	return data && data->d_buf && data->d_size ? data : NULL;
}

bool image_has_code(const struct image *image)
{
	vec_for_each(section, &image->sections) {
		if (section->header.sh_flags & SHF_EXECINSTR &&
		    section->header.sh_type != SHT_NOBITS)
			return true;
	}
	return !image->sections.n || image_section(image, ".dynsym");
}

bool image_offset_of(const struct image *image, u64 address, u64 *offset)
{
	vec_for_each(segment, &image->segments) {
		if (address - segment->p_vaddr < max(segment->p_memsz, segment->p_filesz)) {
			*offset = address - segment->p_vaddr + segment->p_offset;
			return true;
		}
	}
	return false;
}

bool image_address_of(const struct image *image, u64 offset, u64 *address)
{
	bool has_code = image->segments.n && image_has_code(image);

	vec_for_each(segment, &image->segments) {
		/* A debug file keeps only the size in memory. */
		u64 size = has_code		   ? segment->p_filesz :
			   segment->p_flags & PF_X ? segment->p_memsz :
						     0;

		if (offset - segment->p_offset < size) {
			*address = offset - segment->p_offset + segment->p_vaddr;
			return true;
		}
	}
	return false;
}

size_t image_size(const struct image *image)
{
	return image->memory.v ? image->memory.n : (size_t)image->opened.st_size;
}

static bool read_unchanged(const struct image *image, int fd, u64 offset, void *to, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t got = pread(fd, to + done, size - done, (off_t)(offset + done));

		if (got <= 0)
			return false;
		done += got;
	}
	return is_unchanged(image, fd);
}

bool image_read(const struct image *image, u64 offset, void *to, size_t size)
{
	struct image *copy;
	bool done;
	int fd;

	if (offset > image_size(image) || size > image_size(image) - offset)
		return false;
	if (image->memory.v) {
		memcpy(to, image->memory.v + offset, size);
		return true;
	}
	if (image->fd >= 0)
		return read_unchanged(image, image->fd, offset, to, size);
	fd = open_regular(image->path);
	done = fd >= 0 && read_unchanged(image, fd, offset, to, size);
	if (fd >= 0)
		close(fd);
	if (done || image->is_lost)
		return done;
	copy = image_reopen(image);
	done = copy && read_unchanged(copy, copy->fd, offset, to, size);
	image_close(copy);
	return done;
}

bool image_read_all(const struct image *image, struct text *into)
{
	size_t size = image_size(image);

	into->n = 0;
	if (!image_read(image, 0, text_room(into, size), size))
		return false;
	into->n = size;
	return true;
}
