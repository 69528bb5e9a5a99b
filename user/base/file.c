// SPDX-License-Identifier: GPL-2.0
#include "base/file.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"

#define READ_STEP    (64 << 10)
#define SIZE_TRUSTED (64 << 20)

#define LINKS_MAX 40 /* as in the kernel */

int write_all(int fd, const void *data, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t got = write(fd, (const char *)data + done, size - done);

		if (got < 0 && errno != EINTR)
			return -1;
		done += max_t(ssize_t, got, 0);
	}
	return 0;
}

int open_regular(const char *path)
{
	struct stat st;
	int fd;

	if (stat(path, &st))
		return -1;
	if (S_ISREG(st.st_mode)) {
		/* The path may have changed since: do not block, and look again. */
		fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
		if (fd < 0)
			shortage_note();
		if (fd < 0 || (!fstat(fd, &st) && S_ISREG(st.st_mode)))
			return fd;
		close(fd);
	}
	errno = S_ISDIR(st.st_mode) ? EISDIR : EINVAL;
	return -1;
}

int open_scratch(void)
{
	int fd = open(getenv("TMPDIR") ?: "/tmp", O_TMPFILE | O_RDWR | O_EXCL | O_CLOEXEC, 0600);

	return fd >= 0 ? fd : memfd_create("perfx", MFD_CLOEXEC);
}

char *folder_of(const char *path)
{
	return xasprintf("%.*s.", (int)(basename(path) - path), path);
}

bool paths_are_one(const char *a, const char *b)
{
	struct stat x, y;

	return !stat(a, &x) && !stat(b, &y) && x.st_dev == y.st_dev && x.st_ino == y.st_ino;
}

static bool is_among_own_files(const char *path)
{
	char *folder = folder_of(path);
	bool is = paths_are_one(folder, OWN_FILES);

	free(folder);
	return is;
}

/* What a descriptor's link reads as is no path, once its file has been renamed or removed. */
char *follow_links(const char *path)
{
	char *end = xstrdup(path);

	for (int i = 0; i < LINKS_MAX && !is_among_own_files(end); i++) {
		char text[PATH_MAX], *link = end;
		ssize_t size = readlink(link, text, sizeof(text));

		if (size <= 0)
			break;
		end = xasprintf("%.*s%.*s", *text == '/' ? 0 : (int)(basename(link) - link), link,
				(int)size, text);
		free(link);
	}
	return end;
}

int descriptor_at(const char *path)
{
	char *end = follow_links(path);
	int fd = -1;

	if (is_among_own_files(end) && !access(end, F_OK) && isdigit(*basename(end)))
		fd = (int)strtol(basename(end), NULL, 10);
	free(end);
	return fd;
}

int read_rest(int fd, struct text *into)
{
	struct stat st;

	/* A sparse file can claim any size. */
	if (!fstat(fd, &st) && S_ISREG(st.st_mode))
		text_room(into, min_t(u64, st.st_size, SIZE_TRUSTED) + READ_STEP);
	for (;;) {
		char *at = text_room(into, READ_STEP);
		ssize_t got = read(fd, at, into->cap - into->n - 1);

		if (!got)
			return 0;
		if (got < 0 && errno != EINTR)
			return -1;
		into->n += max_t(ssize_t, got, 0);
	}
}

int read_file(const char *path, struct text *into)
{
	int fd = open_regular(path), ret, errnum;

	if (fd < 0)
		return -1;
	ret = read_rest(fd, into);
	errnum = errno;
	close(fd);
	errno = errnum;
	return ret;
}
