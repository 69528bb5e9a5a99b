// SPDX-License-Identifier: GPL-2.0
#include "annotate/source-files.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"

/* From libiberty, which does not install the header. */
void *md5_buffer(const char *data, size_t size, void *digest);

static void split_lines(struct source_file *file)
{
	for (size_t at = 0; at < file->text.n;) {
		char *end = memchr(file->text.v + at, '\n', file->text.n - at) ?:
				    file->text.v + file->text.n;

		vec_push(&file->starts, at);
		*end = '\0';
		at = end + 1 - file->text.v;
	}
}

static struct source_file *load(const char *path)
{
	struct source_file *file = xcalloc(1, sizeof(*file));
	const int fd = open_regular(path);

	file->path = path;
	if (fd < 0 || read_part(fd, 0, SOURCE_FILE_MAX, &file->text)) {
		file->errnum = errno;
	} else {
		file->modified = file_times(fd).modified;
		md5_buffer(text_string(&file->text), file->text.n, file->checksum);
		split_lines(file);
	}
	if (fd >= 0)
		close(fd);
	return file;
}

const struct source_file *source_files_get(struct source_files *files, const char *path)
{
	const u32 id = intern(&files->paths, path, strlen(path));

	if (id == files->files.n)
		vec_push(&files->files, load(files->paths.items.v[id].key));
	return files->files.v[id];
}

const struct source_file *source_files_renew(struct source_files *files, const char *path)
{
	const u32 id = intern_find(&files->paths, path, strlen(path));
	struct stat st;

	if (id != NOT_INTERNED && !stat(path, &st) &&
	    timespec_ns(&st.st_mtim) != files->files.v[id]->modified) {
		vec_push(&files->outdated, files->files.v[id]);
		files->files.v[id] = load(files->files.v[id]->path);
	}
	return source_files_get(files, path);
}

void source_files_free(struct source_files *files)
{
	vec_for_each(file, &files->outdated)
		vec_push(&files->files, *file);
	vec_free(&files->outdated);
	vec_for_each(file, &files->files) {
		text_free(&(*file)->text);
		vec_free(&(*file)->starts);
		free(*file);
	}
	vec_free(&files->files);
	interner_free(&files->paths);
}
