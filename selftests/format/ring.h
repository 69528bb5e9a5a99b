/* SPDX-License-Identifier: GPL-2.0 */
/* The reader's side of a perf ring. Functions that return int give 0 or a negative errno. */
#ifndef FORMAT_RING_H
#define FORMAT_RING_H

#include "layout.h"

struct ring {
	int fd;
	struct perf_event_mmap_page *control;
	const __u8 *data;
	size_t size;
};

/* @fd may be the result of a call that has just failed. */
int ring_map(struct ring *ring, int fd, unsigned int pages, bool overwrite);
__u64 ring_head(const struct ring *ring);
/* A copy of the record at @position, or NULL if its size is wrong. Good until the next call. */
const union record *ring_record_at(const struct ring *ring, __u64 position);
/* The same for the oldest record, whose space it gives back. NULL if there is none. */
const union record *ring_next(const struct ring *ring);
int ring_pause(const struct ring *ring, bool paused);

#endif
