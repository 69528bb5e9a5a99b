/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The perf maps and jitdumps of recorded processes. They are held open, because a container's go
 * with it, and saved in the recording.
 */
#ifndef PERFX_CAPTURE_RUNTIMES_H
#define PERFX_CAPTURE_RUNTIMES_H

#include "capture/request.h"
#include "machine/mapping.h"

struct runtimes {
	u64 began; /* the recording, by the wall clock */
	struct table living; /* by pid */
	VEC(struct runtime *) all;
	VEC(struct runtime *) watched; /* those that are looked at again */
	struct interner dump_keys;
	u64 held_bytes; /* of the files of those that have gone */
	bool is_short; /* of descriptors or of room: some files are left out */
};

/* Returns whether the mapping announces a jitdump. */
bool runtimes_see_map(struct runtimes *runtimes, const struct mapping *mapping, u64 looked);
/* For FORK and EXIT records. */
void runtimes_see_task(struct runtimes *runtimes, const struct task_record *task);
/* @sampled is a table by pid. Once a round: a process may make its map, or mount its /tmp, at any time. */
void runtimes_look_again(struct runtimes *runtimes, const struct table *sampled);
/* Appends a note with each file of the processes in @sampled. */
void runtimes_save(struct runtimes *runtimes, const struct table *sampled, struct text *notes,
		   const struct capture_request *request);
void runtimes_free(struct runtimes *runtimes);

#endif
