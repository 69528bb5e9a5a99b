// SPDX-License-Identifier: GPL-2.0
#include "capture/mapped.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "symbols/elf/contents.h"
#include "symbols/elf/vdso.h"

/* An open file keeps its disk space when it is deleted. Beyond these, it is sought again at the end. */
#define HELD_FILES_MAX 4096
#define HELD_BYTES_MAX (4ULL << 30)
/* Only a copy outlasts being overwritten in place, which happens to files that are being worked on. */
#define COPY_AGE_MAX	 (NSEC_PER_SEC * 24 * 60 * 60)
#define COPY_SIZE_MAX	 (4 << 20)
#define COPIED_BYTES_MAX (64 << 20)

/* @is_theirs says that @fd was reached through the process. */
static bool is_mapped_file(int fd, const struct mapping *mapping, bool is_theirs, u64 looked)
{
	struct file_times times;
	enum file_match match;

	if (mapping->id.size)
		return file_has_build_id(fd, &mapping->id);
	if (!identity_is_known(&mapping->identity))
		return true;
	match = file_match(fd, &mapping->identity);
	if (match == FILE_SAME || !is_theirs)
		return match == FILE_SAME;
	if (match == FILE_SAME_NUMBER)
		return true;
	/* An overlay hides the inode of a file that it has copied up. It will do if it was there. */
	times = file_times(fd);
	return file_is_on_overlay(fd) && max(times.born, times.modified) < looked;
}

int open_mapping(const struct mapping *mapping, u64 looked)
{
	static const enum route routes[] = { ROUTE_MAPPING, ROUTE_ROOT, ROUTE_PROGRAM, ROUTES };

	for (size_t i = 0; i < ARRAY_SIZE(routes); i++) {
		bool is_theirs = routes[i] != ROUTES, is_program = routes[i] == ROUTE_PROGRAM;
		char *path = is_theirs ? route_path(routes[i], (s32)mapping->tid, mapping->name,
						    mapping->map.start, mapping->map.end) :
					 xstrdup(mapping->name);
		int fd = is_program && !identity_is_known(&mapping->identity) ? -1 :
										open_regular(path);

		free(path);
		if (fd < 0)
			continue;
		if (is_mapped_file(fd, mapping, is_theirs && !is_program, looked))
			return fd;
		close(fd);
	}
	return -1;
}

static bool is_as_seen(const struct mapped_file *file, int fd)
{
	struct stat now;

	return !fstat(fd, &now) && file_is_unwritten(&file->status, &now);
}

bool descriptor_is_spare(int fd)
{
	struct rlimit limit = {};

	getrlimit(RLIMIT_NOFILE, &limit);
	return (u64)fd < limit.rlim_cur / 2;
}

static bool may_hold(const struct mapped_files *files, const struct mapped_file *file, int fd)
{
	return files->held_files < HELD_FILES_MAX && descriptor_is_spare(fd) &&
	       files->held_bytes + file->size <= HELD_BYTES_MAX;
}

static bool is_worth_copying(const struct mapped_files *files, const struct mapped_file *file)
{
	return (files->cache || !file->id.size) && file->size <= COPY_SIZE_MAX &&
	       files->copied_bytes + file->size <= COPIED_BYTES_MAX &&
	       timespec_ns(&file->status.st_ctim) + COPY_AGE_MAX > files->looked;
}

static void identify(struct mapped_files *files, struct mapped_file *file,
		     const struct mapping *mapping)
{
	int fd = open_mapping(mapping, files->looked);
	struct image *image;

	file->seen = *mapping;
	file->seen.name = file->path;
	if (fd < 0)
		return;
	image = image_of_file(fcntl(fd, F_DUPFD_CLOEXEC, 0), file->path);
	file->state = image ? MAPPED_ELF : MAPPED_OTHER;
	if (image) {
		file->id = image->build_id;
		file->size = image_size(image);
		file->status = image->opened;
		if (is_worth_copying(files, file) && image_read_all(image, &file->copy))
			files->copied_bytes += file->size;
	}
	if (image && may_hold(files, file, fd)) {
		file->fd = fd;
		files->held_files++;
		files->held_bytes += file->size;
	} else {
		close(fd);
	}
	image_close(image);
}

static void identify_vdso(struct mapped_file *file)
{
	struct image *image = strcmp(file->path, VDSO32_NAME) ? image_of_running_vdso(file->path) :
								image_of_vdso32();

	file->state = image && image->build_id.size ? MAPPED_VDSO : MAPPED_OTHER;
	if (file->state == MAPPED_VDSO) {
		file->id = image->build_id;
		file->size = image_size(image);
		image_read_all(image, &file->copy);
	}
	image_close(image);
}

static struct mapped_file *add_file(struct mapped_files *files, const char *path,
				    const struct mapping *mapping)
{
	struct mapped_file *file = xcalloc(1, sizeof(*file));

	file->path = path;
	file->identity = mapping->identity;
	file->has_id_field = mapping->has_id_field;
	file->id = mapping->id;
	file->fd = -1;
	file->first = table_get(&files->firsts, (uintptr_t)path);
	if (!file->first) {
		file->first = file;
		table_put(&files->firsts, (uintptr_t)path, file);
	}
	vec_push(&files->all, file);
	return file;
}

/* The inode is that of @old. Where no build id tells them apart, a number of our own does. */
static struct mapped_file *add_overwritten(struct mapped_files *files, struct mapped_file *old,
					   const struct mapping *mapping)
{
	struct mapped_file *file = add_file(files, old->path, mapping);

	close(old->fd);
	old->fd = -1;
	files->held_files--;
	files->held_bytes -= old->size;
	file->has_id_field = true;
	file->identity = (struct file_identity){ .min = UINT32_MAX, .ino = files->all.n };
	return file;
}

static void put_id(struct mmap2_record *record, const struct mapped_file *file)
{
	record->header.misc |= PERF_RECORD_MISC_MMAP_BUILD_ID;
	record->maj = 0;
	record->min = file->identity.min;
	record->ino = file->identity.ino;
	record->ino_generation = 0;
	record->build_id_size = file->id.size;
	if (file->id.size)
		memcpy(record->build_id, file->id.bytes, BUILD_ID_MAX);
}

/* Unwinders want the id on the other parts of a library too. Shared data is left alone. */
static bool may_be_binary(const struct mapped_files *files, const struct mapping *mapping)
{
	if (mapping->name[0] != '/' || mapping_has_no_file(mapping))
		return false;
	if (mapping->map.prot & PROT_EXEC)
		return true;
	return !(mapping->map.flags & MAP_SHARED) &&
	       ((files->ids_in_records && !mapping->map.pgoff) ||
		intern_find(&files->paths, mapping->name, strlen(mapping->name)) != NOT_INTERNED);
}

struct mapped_file *mapped_files_see(struct mapped_files *files, struct perf_event_header *header,
				     const struct mapping *mapping)
{
	struct {
		struct file_identity identity;
		const char *path;
	} __packed key = { .identity = mapping->identity };
	bool is_vdso = !strcmp(mapping->name, VDSO_NAME);
	bool is_narrow = is_vdso && sizeof(long) > sizeof(u32) && mapping->map.start <= UINT32_MAX;
	struct mapped_file *file;
	u32 index;

	if (!is_vdso && !may_be_binary(files, mapping))
		return NULL;
	key.path = intern_string(&files->paths, is_narrow ? VDSO32_NAME : mapping->name);
	index = intern(&files->keys, &key, sizeof(key));
	if (index == files->current.n)
		vec_push(&files->current, add_file(files, key.path, mapping));
	file = files->current.v[index];
	if (file->fd >= 0 && !mapping->has_id_field && !is_as_seen(file, file->fd)) {
		file = add_overwritten(files, file, mapping);
		files->current.v[index] = file;
	}
	if (file->state == MAPPED_UNSEEN && is_vdso)
		identify_vdso(file);
	else if (file->state == MAPPED_UNSEEN)
		identify(files, file, mapping);
	if (header->type == PERF_RECORD_MMAP2 && !mapping->has_id_field &&
	    (file->has_id_field ||
	     (file->id.size && (files->ids_in_records || file->first != file))))
		put_id((void *)header, file);
	else
		file->goes_by_inode |= !mapping->has_id_field;
	return file;
}

/* NULL if its contents are gone. */
static struct image *contents_of(const struct mapped_file *file)
{
	struct text copy = {};
	struct image *image;
	int fd;

	if (file->copy.n) {
		text_put(&copy, file->copy.v, file->copy.n);
		return image_of_memory(copy);
	}
	fd = file->fd < 0 ? open_mapping(&file->seen, 0) : fcntl(file->fd, F_DUPFD_CLOEXEC, 0);
	image = image_of_file(fd, file->path);
	if (!image || (file->id.size ? build_id_matches(&file->id, &image->build_id) :
				       is_as_seen(file, image->fd)))
		return image;
	image_close(image);
	return NULL;
}

struct build_id mapped_file_keep(struct mapped_files *files, const struct mapped_file *file)
{
	struct cache_entry entry = { .name = file->path,
				     .leaf = file->state == MAPPED_VDSO ? "vdso" : "elf" };
	bool is_binary = file->state == MAPPED_ELF || file->state == MAPPED_VDSO;
	struct image *image =
		is_binary && (files->cache || !file->id.size) ? contents_of(file) : NULL;

	if (!image)
		return file->id;
	entry.id = file->id.size ? file->id : image_contents_id(image);
	entry.fd = image->fd;
	entry.data = image->memory.v;
	entry.size = image_size(image);
	entry.modified = timespec_ns(&file->status.st_mtim);
	if (files->cache && entry.id.size &&
	    cache_lacks(files->cache, &entry.id, entry.leaf, entry.size) &&
	    cache_add(files->cache, &entry))
		files->cache_errnum = errno;
	image_close(image);
	return entry.id;
}

bool mapped_file_is_in_place(const struct mapped_file *file)
{
	int fd = open_regular(file->path);
	bool is_there =
		fd >= 0 && is_mapped_file(fd, &file->seen, false, 0) && is_as_seen(file, fd);

	if (fd >= 0)
		close(fd);
	return is_there;
}

void mapped_files_free(struct mapped_files *files)
{
	vec_for_each(file, &files->all) {
		if ((*file)->fd >= 0)
			close((*file)->fd);
		text_free(&(*file)->copy);
		free(*file);
	}
	vec_free(&files->all);
	vec_free(&files->current);
	interner_free(&files->keys);
	interner_free(&files->paths);
	table_free(&files->firsts);
	free(files->cache);
}
