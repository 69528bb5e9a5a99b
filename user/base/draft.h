/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The one way to write a file: it takes its name only once it is wanted, and until then an older
 * file of that name stays whole. Where the file system allows, a draft has no name at all, so that
 * not even SIGKILL leaves it behind. Functions that fail return -1 with errno set.
 */
#ifndef PERFX_BASE_DRAFT_H
#define PERFX_BASE_DRAFT_H

#include <sys/types.h>

#include "base/types.h"

struct draft {
	int fd;
	char *target;
	char *name; /* beside the target */
	bool is_named; /* there is a file at ->name */
};

/* A symbolic link at @path stays, and the file that it names is the target. */
int draft_open(struct draft *draft, const char *path, mode_t mode);
/*
 * Puts the draft in its target's place, where it can still be written to. With @backup, a file
 * that was there and is not empty gets that name, and the result is 1.
 */
int draft_commit(struct draft *draft, const char *backup);
/* Discards the draft unless it was committed. Fails if the file system reports a late error. */
int draft_close(struct draft *draft);

/* For a process that is about to die: removes the latest draft. It is safe in a signal handler. */
void draft_abandon(void);

#endif
