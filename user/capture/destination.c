// SPDX-License-Identifier: GPL-2.0
#include "capture/destination.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"

static int cannot_create(const char *name, struct error *err)
{
	error_set_errno(err, "cannot create %s", name);
	error_append(err, "; choose another file with -o");
	return -1;
}

static int open_stream(struct destination *to, int fd, const char *name, struct error *err)
{
	to->fd = fd;
	to->is_stream = true;
	if (fd < 0)
		return cannot_create(name, err);
	if (isatty(fd))
		return fail(err, "a recording is not for a terminal; pipe it, or give -o a file");
	return 0;
}

static int cannot_keep(const char *path, struct error *err)
{
	error_set_errno(err, "cannot keep the earlier %s as %s.old", path, path);
	error_append(err, "; choose another file with -o");
	return -1;
}

static bool is_worth_keeping(const char *path)
{
	struct stat st;

	return !stat(path, &st) && st.st_size;
}

/* The earlier file moves only once the command runs, which is late to learn that it cannot. */
static int check_old_name(const char *path, struct error *err)
{
	char *old = xasprintf("%s.old", path);
	struct stat st;
	bool is_folder = is_worth_keeping(path) && !lstat(old, &st) && S_ISDIR(st.st_mode);

	free(old);
	errno = EISDIR;
	return is_folder ? cannot_keep(path, err) : 0;
}

int destination_open(struct destination *to, const char *name, struct error *err)
{
	struct stat st;

	if (!strcmp(name, "-"))
		return open_stream(to, fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0), name, err);
	if (!stat(name, &st) && !S_ISREG(st.st_mode))
		return open_stream(to, open(name, O_WRONLY | O_CLOEXEC | O_NOCTTY), name, err);
	if (draft_open(&to->draft, name, 0600))
		return cannot_create(name, err);
	to->fd = to->draft.fd;
	return check_old_name(to->draft.target, err);
}

int destination_claim(struct destination *to, struct error *err)
{
	const char *path = to->draft.target;
	char *old;
	int ret = 0;

	if (!path)
		return 0;
	old = xasprintf("%s.old", path);
	if (draft_commit(&to->draft, old) < 0)
		ret = is_worth_keeping(path) ? cannot_keep(path, err) : cannot_create(path, err);
	free(old);
	return ret;
}

/* Some file systems have nothing to sync, and a folder need not be readable. */
int destination_sync(const struct destination *to, struct error *err)
{
	char *folder;
	int fd;

	if (to->is_stream)
		return 0;
	if (fsync(to->fd) && errno != EINVAL)
		return fail_errno(err, "cannot write the recording");
	folder = folder_of(to->draft.target);
	fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	free(folder);
	if (fd >= 0) {
		fsync(fd);
		close(fd);
	}
	return 0;
}

int destination_close(struct destination *to, struct error *err)
{
	int ret = 0;

	if (to->draft.target ? draft_close(&to->draft) : to->fd >= 0 && close(to->fd))
		ret = fail_errno(err, "cannot write the recording");
	*to = (struct destination){ .fd = -1 };
	return ret;
}
