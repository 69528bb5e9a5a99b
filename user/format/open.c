// SPDX-License-Identifier: GPL-2.0
/* Finding the files of a recording, and letting go of them. */
#include "format/recording.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "format/unpack.h"

static ssize_t fill_from_file(struct stream *stream, void *to, size_t size)
{
	struct member *member = container_of(stream, struct member, stream);
	struct recording *rec = member->rec;
	ssize_t got;

	size = min_t(u64, size, member->end - member->position);
	if (rec->is_live) {
		if (rec->before_wait)
			rec->before_wait(rec->wait_context);
		got = read(member->fd, to, size);
	} else {
		got = pread(member->fd, to, size, (off_t)member->position);
	}
	if (got > 0) {
		member->position += got;
		rec->bytes_read += got;
	}
	return got;
}

struct member *recording_add_member(struct recording *rec, const char *path, int fd)
{
	struct member *member = arena_alloc(&rec->arena, sizeof(*member));
	struct stat st;

	member->rec = rec;
	member->path = arena_strdup(&rec->arena, path);
	member->fd = fd;
	member->end = INT64_MAX;
	member->stream.fill = fill_from_file;
	member->stream.free_list = &rec->free_chunks;
	if (!fstat(fd, &st) && S_ISREG(st.st_mode))
		rec->file_size += st.st_size;
	else
		rec->is_live = true;
	vec_push(&rec->members, member);
	return member;
}

static int open_failed(const char *path, struct error *err)
{
	error_set_errno(err, "cannot read %s", path);
	if (err->errnum == ENOENT)
		error_append(err,
			     "; record with perfx-record first, or name the recording with -i");
	else if (err->errnum == EACCES)
		error_append(err, "; run as its owner, or have its mode changed");
	return -1;
}

/* "perf record --threads" writes the header to DIR/data, and each thread's records to DIR/data.N. */
static int open_directory(struct recording *rec, struct error *err)
{
	struct text path = {};
	int fd, ret = 0;

	rec->is_directory = true;
	text_printf(&path, "%s/data", rec->path);
	while ((fd = open_regular(text_string(&path))) >= 0) {
		recording_add_member(rec, text_string(&path), fd);
		path.n = 0;
		text_printf(&path, "%s/data.%zu", rec->path, rec->members.n - 1);
	}
	if (errno != ENOENT)
		ret = open_failed(text_string(&path), err);
	else if (!rec->members.n)
		ret = fail(err, "%s is a folder with no recording in it; name the perf.data file",
			   rec->path);
	text_free(&path);
	return ret;
}

int recording_open(struct recording *rec, const char *path, struct error *err)
{
	struct stat st;
	int fd;

	*rec = (struct recording){ .path = path };
	events_init(&rec->events);
	fd = strcmp(path, "-") ? open(path, O_RDONLY | O_CLOEXEC) :
				 fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
	if (fd < 0)
		return open_failed(path, err);
	if (!fstat(fd, &st) && S_ISDIR(st.st_mode)) {
		close(fd);
		if (open_directory(rec, err))
			return -1;
	} else {
		recording_add_member(rec, path, fd);
	}
	rec->current = rec->members.v[0];
	if (header_read(rec, rec->current, err))
		return -1;
	rec->turn_end = rec->current->stream.offset + MEMBER_TURN;
	return 0;
}

void recording_close(struct recording *rec)
{
	vec_for_each(member, &rec->members) {
		unpacker_free((*member)->unpacker);
		stream_close(&(*member)->stream);
		close((*member)->fd);
	}
	vec_free(&rec->members);
	chunk_put(rec->spill);
	chunk_put(rec->held);
	chunks_free(&rec->free_chunks);
	for (size_t i = 0; i < ARRAY_SIZE(rec->features); i++)
		text_free(&rec->features[i].bytes);
	vec_free(&rec->build_ids);
	events_free(&rec->events);
	arena_free(&rec->arena);
}
