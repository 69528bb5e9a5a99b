// SPDX-License-Identifier: GPL-2.0
#include "base/file.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <strings.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/error.h"
#include "base/ledger.h"

#define READ_STEP    (64 << 10)
#define SIZE_TRUSTED (64 << 20)

#define LINKS_MAX 40 /* as in the kernel */
/* A rename anywhere on the machine makes the kernel give up a confined look-up. */
#define RENAME_RACES_MAX 16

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

/* Takes over @path_fd, which may be -1. Opening only the path of a FIFO or a device does nothing. */
static int open_if_regular(int path_fd)
{
	char name[sizeof(OWN_FILES) + PUT_NUMBER_MAX];
	struct stat st = {};
	int fd = -1, errnum;

	if (path_fd < 0)
		return -1;
	snprintf(name, sizeof(name), OWN_FILES "/%d", path_fd);
	if (!fstat(path_fd, &st) && S_ISREG(st.st_mode))
		fd = ledger_own_fd(open(name, O_RDONLY | O_CLOEXEC | O_NONBLOCK));
	else
		errno = S_ISDIR(st.st_mode) ? EISDIR : EINVAL;
	errnum = errno;
	close(path_fd);
	errno = errnum;
	return fd;
}

static int open_path_in(int root, const char *path)
{
	struct open_how how = { .flags = O_PATH | O_CLOEXEC,
				.resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS };
	int fd, tries = RENAME_RACES_MAX;

	do {
		fd = (int)syscall(SYS_openat2, root, path, &how, sizeof(how));
	} while (fd < 0 && errno == EAGAIN && --tries);
	return ledger_own_fd(fd);
}

int open_regular_in(int root, const char *path)
{
	int fd = open_if_regular(open_path_in(root, path));

	if (fd < 0)
		shortage_note();
	return fd;
}

size_t process_root_length(const char *path)
{
	const char *rest = starts_with(path, "/proc/") ? path + strlen("/proc/") : "";

	if (!isdigit(*rest))
		return 0;
	rest += strspn(rest, "0123456789");
	return starts_with(rest, "/root/") ? rest + strlen("/root") - path : 0;
}

int open_path(const char *path)
{
	size_t length = process_root_length(path);
	char *root_name = xstrndup(path, length);
	int root = ledger_own_fd(open(length ? root_name : path, O_PATH | O_CLOEXEC)), fd, errnum;

	free(root_name);
	if (!length || root < 0)
		return root;
	fd = open_path_in(root, path + length);
	errnum = errno;
	close(root);
	errno = errnum;
	return fd;
}

/* This way needs no /proc. */
static int open_own_regular(const char *path)
{
	struct stat st;
	int fd;

	if (stat(path, &st))
		return -1;
	if (S_ISREG(st.st_mode)) {
		/* The path may have changed since: do not block, and look again. */
		fd = ledger_own_fd(open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY));
		if (fd < 0 || (!fstat(fd, &st) && S_ISREG(st.st_mode)))
			return fd;
		close(fd);
	}
	errno = S_ISDIR(st.st_mode) ? EISDIR : EINVAL;
	return -1;
}

int open_regular(const char *path)
{
	int fd = process_root_length(path) ? open_if_regular(open_path(path)) :
					     open_own_regular(path);

	if (fd < 0)
		shortage_note();
	return fd;
}

int copy_file(int to, int from)
{
	char block[64 << 10];
	ssize_t size;

	for (off_t at = 0; (size = pread(from, block, sizeof(block), at)) > 0; at += size) {
		if (write_all(to, block, size))
			return -1;
	}
	return size ? -1 : 0;
}

int open_scratch(void)
{
	int fd = open(getenv("TMPDIR") ?: "/tmp", O_TMPFILE | O_RDWR | O_EXCL | O_CLOEXEC, 0600);

	return ledger_own_fd(fd >= 0 ? fd : memfd_create("perfx", MFD_CLOEXEC));
}

int duplicate_fd(int fd)
{
	return ledger_own_fd(fcntl(fd, F_DUPFD_CLOEXEC, 0));
}

static void close_folder(void *folder)
{
	closedir(folder);
}

int read_folder(const char *path, struct interner *names)
{
	DIR *folder = opendir(path);
	const struct dirent *entry;

	if (!folder)
		return -1;
	ledger_own(folder, close_folder);
	while ((entry = readdir(folder)))
		intern_string(names, entry->d_name);
	ledger_forget(folder);
	return closedir(folder);
}

char *real_path(const char *path)
{
	char real[PATH_MAX];

	return realpath(path, real) ? xstrdup(real) : NULL;
}

char *folder_of(const char *path)
{
	return xasprintf("%.*s.", (int)(basename(path) - path), path);
}

bool has_extension(const char *path, const char *extension)
{
	size_t len = strlen(path), tail = strlen(extension);

	return len >= tail && !strcasecmp(path + len - tail, extension);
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

int read_part(int fd, u64 offset, u64 limit, struct text *into)
{
	struct stat st;
	u64 left;

	if (fstat(fd, &st))
		return -1;
	if ((u64)st.st_size > limit) {
		errno = EFBIG;
		return -1;
	}
	for (left = st.st_size - min_t(u64, offset, st.st_size); left;) {
		ssize_t got = pread(fd, text_room(into, left), left, st.st_size - (off_t)left);

		if (!got || (got < 0 && errno != EINTR))
			return (int)got;
		into->n += max_t(ssize_t, got, 0);
		left -= max_t(ssize_t, got, 0);
	}
	return 0;
}
