/* SPDX-License-Identifier: GPL-2.0 */
/* --switch-output: when a file is to end, and the names that the files get. */
#ifndef PERFX_CAPTURE_ROTATION_H
#define PERFX_CAPTURE_ROTATION_H

#include "capture/channel.h"

/* Zeroed before use. */
#define ONLY_FILES_ROTATE \
	"only files can be switched, or have the time in their names; give -o a file"

struct rotation {
	const struct capture_request *request;
	u64 deadline; /* by CLOCK_MONOTONIC; 0 for none */
	bool is_asked;
	VEC(char *) files; /* those that are kept, the oldest first */
	/* The events that end a file have a channel of their own, and are not recorded. */
	struct capture_request trigger_request;
	struct channel trigger;
	struct text taken;
};

/* It takes over the events of the request's ->rotation. */
int rotation_start(struct rotation *rotation, struct capture_request *request, struct error *err);
/* Whether the file, which has @bytes so far, is to end now. */
bool rotation_is_due(struct rotation *rotation, u64 bytes);
/* Moves the complete file at @path to its name with the time, and removes the one too many. */
int rotation_file_away(struct rotation *rotation, const char *path, struct error *err);
void rotation_free(struct rotation *rotation);

#endif
