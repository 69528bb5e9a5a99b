/* SPDX-License-Identifier: GPL-2.0 */
/* Writing a gzipped tar file. The same files always give the same bytes. */
#ifndef PERFX_DIAGNOSE_TAR_H
#define PERFX_DIAGNOSE_TAR_H

#include <zlib.h>

#include "base/types.h"

struct tar {
	gzFile file;
	int errnum; /* of the first failure; later files are dropped */
};

/* @fd stays the caller's. */
void tar_start(struct tar *tar, int fd);
/* @name is a relative path of any length. */
/* @modified is in ns since the epoch, or 0. A binary's tells annotate which source is its own. */
void tar_add(struct tar *tar, const char *name, const void *data, size_t size, u64 modified);
/* The same for the regular file at @path. Fails with errno set. */
int tar_add_file(struct tar *tar, const char *name, const char *path);
/* Returns -1 with errno set if anything failed. */
int tar_finish(struct tar *tar);

#endif
