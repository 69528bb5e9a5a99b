/* SPDX-License-Identifier: GPL-2.0 */
/* Where a recording goes. A file is a draft until recording starts, to spare an older one. */
#ifndef PERFX_CAPTURE_DESTINATION_H
#define PERFX_CAPTURE_DESTINATION_H

#include "base/draft.h"
#include "base/error.h"

struct destination {
	int fd; /* -1 if not open */
	bool is_stream; /* not a regular file that we made */
	struct draft draft; /* without a ->target for a stream */
};

/* @name is a path, or "-" for standard output. */
int destination_open(struct destination *to, const char *name, struct error *err);
/* Moves an existing file to PATH.old, and the draft into its place. */
int destination_claim(struct destination *to, struct error *err);
/* Waits until the file, and its name, are on the disk. A stream is left alone. */
int destination_sync(const struct destination *to, struct error *err);
/* Removes a draft that was never claimed. Fails if the file system reports a late write error. */
int destination_close(struct destination *to, struct error *err);

#endif
