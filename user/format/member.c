// SPDX-License-Identifier: GPL-2.0
#include "format/member.h"

#include <errno.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "format/read-ahead.h"
#include "format/recording.h"
#include "format/unpack.h"
#include "format/unwrap.h"

#define READ_AHEAD_FROM (4 * CHUNK_SIZE)

static void count_read(struct member *member, size_t size)
{
	struct recording *rec = member->rec;

	member->position += size;
	rec->bytes_read += size;
	rec->expansion.stored += member->is_copy ? 0 : size;
	if (rec->after_read)
		rec->after_read(rec);
}

static ssize_t read_member(struct member *member, void *to, size_t size)
{
	struct recording *rec = member->rec;
	ssize_t got;

	size = min_t(u64, size, member->end - member->position);
	if (member->seekable) {
		got = pread(member->fd, to, size, (off_t)member->position);
	} else {
		struct pollfd input = { .fd = member->fd, .events = POLLIN };

		if (poll(&input, 1, 0) != 1)
			hook_call(rec->before_wait);
		/* Whoever handed over the descriptor may have made it non-blocking. */
		while ((got = read(member->fd, to, size)) < 0 && errno == EAGAIN)
			poll(&input, 1, -1);
	}
	if (got > 0)
		count_read(member, got);
	return got;
}

static void stop_reading_ahead(struct member *member)
{
	read_ahead_free(member->ahead);
	member->ahead = NULL;
	member->buffer.move_on = NULL;
}

static bool take_ahead(struct buffer *buffer)
{
	struct member *member = container_of(buffer, struct member, buffer);
	size_t got =
		member->unpacker ? 0 : read_ahead_take(member->ahead, buffer, member->position);

	if (got)
		count_read(member, got);
	else
		stop_reading_ahead(member);
	return got;
}

void member_read_ahead(struct member *member, struct pool *pool)
{
	if (!member->seekable || member->unwrapper || member->ahead ||
	    member->position + READ_AHEAD_FROM > min(member->end, member->size))
		return;
	member->ahead = read_ahead_new(pool, member->buffer.chunks, member->fd, member->position,
				       min(member->end, member->size));
	member->buffer.move_on = take_ahead;
}

static ssize_t fill_plain(struct buffer *buffer, void *to, size_t size)
{
	return read_member(container_of(buffer, struct member, buffer), to, size);
}

static ssize_t fill_packed(struct buffer *buffer, void *to, size_t size)
{
	return read_member(container_of(buffer, struct member, packed), to, size);
}

static ssize_t fill_unwrapped(struct buffer *buffer, void *to, size_t size)
{
	return (ssize_t)unwrapper_read(container_of(buffer, struct member, buffer)->unwrapper, to,
				       size);
}

struct member *member_add(struct recording *rec, const char *path, int fd)
{
	struct member *member = arena_alloc(&rec->arena, sizeof(*member));
	struct stat st = {};

	member->rec = rec;
	member->path = arena_strdup(&rec->arena, path);
	member->fd = fd;
	member->end = MEMBER_OPEN_END;
	member->buffer = (struct buffer){ .fill = fill_plain, .chunks = &rec->chunks };
	member->seekable = !fstat(fd, &st) && S_ISREG(st.st_mode);
	member->size = member->seekable ? st.st_size : 0;
	rec->file_size += member->size;
	rec->is_live |= !member->seekable;
	vec_push(&rec->members, member);
	return member;
}

void member_unwrap(struct member *member)
{
	swap(member->buffer, member->packed);
	member->packed.fill = fill_packed;
	member->unwrapper = unwrapper_new(&member->packed, &member->rec->expansion);
	if (member->unwrapper) {
		member->buffer.fill = fill_unwrapped;
		member->buffer.chunks = member->packed.chunks;
	} else {
		swap(member->buffer, member->packed);
		member->buffer.fill = fill_plain;
	}
}

bool member_check_source(struct member *member)
{
	const char *problem = member->unwrapper ? unwrapper_problem(member->unwrapper) : NULL;
	u64 offset = member->buffer.offset + buffer_ready(&member->buffer);
	int errnum = member->buffer.errnum ?: member->packed.errnum;

	errno = errnum;
	if (errnum == ENOMEM)
		recording_fail_errno(member->rec, "cannot read on");
	else if (errnum)
		recording_fault(member->rec, RULE_CUT, offset, "reading failed: %s",
				strerror(errnum));
	else if (problem)
		recording_fault(member->rec, RULE_COMPRESSION, offset,
				"the %s copy cannot be unpacked any further: %s",
				unwrapper_name(member->unwrapper), problem);
	return errnum || problem;
}

static void close_source(struct member *member)
{
	stop_reading_ahead(member);
	unwrapper_free(member->unwrapper);
	member->unwrapper = NULL;
	buffer_close(&member->packed);
	buffer_close(&member->buffer);
	close(member->fd);
}

static int copy_rest(struct buffer *buffer, int fd)
{
	while (buffer_need(buffer, 1)) {
		if (write_all(fd, buffer->at, buffer_ready(buffer)))
			return -1;
		buffer_advance(buffer, buffer_ready(buffer));
	}
	return 0;
}

/* The copy stands in for the original, so it takes the time at which that was recorded. */
static void copy_time(int from, int to)
{
	struct stat st;

	if (!fstat(from, &st) && S_ISREG(st.st_mode))
		futimens(to, (struct timespec[]){ st.st_atim, st.st_mtim });
}

void member_replace(struct member *member, int fd, u64 size)
{
	copy_time(member->fd, fd);
	close_source(member);
	member->fd = fd;
	member->seekable = true;
	member->is_copy = true;
	member->size = size;
	member->buffer.fill = fill_plain;
	member_seek(member, 0, MEMBER_OPEN_END);
	member->rec->file_size = size;
	member->rec->is_live = false;
}

int member_make_seekable(struct member *member, struct error *err)
{
	u64 start = member->buffer.offset;
	int fd;

	if (member->seekable && !member->unwrapper)
		return 0;
	fd = open_scratch();
	if (fd < 0 || copy_rest(&member->buffer, fd)) {
		error_set_errno(err, "cannot make a temporary copy of %s", member->path);
		error_append(err, "; set TMPDIR to a folder with enough space");
		if (fd >= 0)
			close(fd);
		return -1;
	}
	member_check_source(member);
	member_replace(member, fd, member->buffer.offset - start);
	return 0;
}

void member_seek(struct member *member, u64 offset, u64 end)
{
	stop_reading_ahead(member);
	buffer_close(&member->buffer);
	member->buffer.offset = offset;
	member->buffer.errnum = 0;
	member->packed.errnum = 0;
	member->position = offset;
	member->end = end;
	member->rec->bytes_read = offset;
}

bool member_read_section(const struct member *member, struct file_section section,
			 struct text *into)
{
	into->n = 0;
	if (section.offset > member->size || section.size > member->size - section.offset)
		return false;
	text_room(into, section.size);
	while (into->n < section.size) {
		ssize_t got = pread(member->fd, into->v + into->n, section.size - into->n,
				    (off_t)(section.offset + into->n));

		if (got <= 0)
			return false;
		into->n += got;
	}
	return true;
}

void member_close(struct member *member)
{
	unpacker_free(member->unpacker);
	close_source(member);
}
