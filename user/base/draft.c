// SPDX-License-Identifier: GPL-2.0
#include "base/draft.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/file.h"

/* The name that the latest draft has, or may get at any moment. */
static const char *_Atomic latest_name;

int draft_open(struct draft *draft, const char *path, mode_t mode)
{
	struct stat st;
	char *folder;

	*draft = (struct draft){ .fd = -1, .target = realpath(path, NULL) ?: follow_links(path) };
	if (!*basename(draft->target)) {
		errno = ENOENT;
		return -1;
	}
	if (!lstat(draft->target, &st) && S_ISLNK(st.st_mode)) {
		errno = ELOOP;
		return -1;
	}
	folder = folder_of(draft->target);
	draft->name = xasprintf("%sperfx-%d-%llx.part", folder, getpid(), clock_ns(CLOCK_REALTIME));
	latest_name = draft->name;
	/* A file without a name can be given one only through /proc. */
	if (!access(OWN_FILES, X_OK))
		draft->fd = open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, mode);
	free(folder);
	if (draft->fd < 0) {
		draft->fd = open(draft->name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, mode);
		draft->is_named = draft->fd >= 0;
	}
	return draft->fd < 0 ? -1 : 0;
}

static int give_name(struct draft *draft)
{
	char link[sizeof(OWN_FILES) + 16];

	snprintf(link, sizeof(link), OWN_FILES "/%d", draft->fd);
	if (!draft->is_named && linkat(AT_FDCWD, link, AT_FDCWD, draft->name, AT_SYMLINK_FOLLOW))
		return -1;
	draft->is_named = true;
	return 0;
}

/* A network file system may tell of a failed write only when a descriptor is closed. */
static int check_writes(int fd)
{
	int copy = fcntl(fd, F_DUPFD_CLOEXEC, 0);

	return copy < 0 ? -1 : close(copy);
}

int draft_commit(struct draft *draft, const char *backup)
{
	struct stat old;
	bool keeps = backup && !stat(draft->target, &old) && old.st_size;

	if (check_writes(draft->fd) || give_name(draft) ||
	    (keeps && rename(draft->target, backup)) || rename(draft->name, draft->target))
		return -1;
	draft->is_named = false;
	return keeps;
}

int draft_close(struct draft *draft)
{
	const char *name = draft->name;
	int ret;

	if (draft->is_named)
		unlink(name);
	atomic_compare_exchange_strong(&latest_name, &name, NULL);
	free(draft->name);
	free(draft->target);
	ret = draft->fd < 0 ? 0 : close(draft->fd);
	*draft = (struct draft){ .fd = -1 };
	return ret;
}

void draft_abandon(void)
{
	const char *name = latest_name;

	if (name)
		unlink(name);
}
