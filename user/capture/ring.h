/* SPDX-License-Identifier: GPL-2.0 */
/* The consumer's side of a ring. The module's rings and the kernel's are mapped alike. */
#ifndef PERFX_CAPTURE_RING_H
#define PERFX_CAPTURE_RING_H

#include "base/text.h"
#include "format/abi.h"

struct capture_ring {
	int fd; /* not owned */
	u32 cpu;
	bool overwrite;
	struct perf_event_mmap_page *control;
	const char *data;
	u64 size;
	u64 taken; /* the head when records were last taken */
	u64 announced; /* the sum of the LOST records taken so far */
	u64 announced_early; /* of that, what a snapshot has told and the ring will repeat */
	u64 unfinished, skipped; /* as in struct perfx_ring_copy; the second is a total */
};

/* Needs ->fd and ->overwrite. Returns -1 with errno set if it fails. */
int capture_ring_map(struct capture_ring *ring, u32 nr_pages);
void capture_ring_unmap(struct capture_ring *ring);
/* Moves the new records to @out, oldest first. An overwrite ring must be paused. */
void capture_ring_take(struct capture_ring *ring, struct text *out);
/*
 * Copies the first @size bytes of the newest sample in an overwrite ring, which may be running.
 * Returns false if there is none near the head.
 */
bool capture_ring_peek(const struct capture_ring *ring, void *sample, size_t size);
/* Appends, oldest first, what is whole of @size bytes of records that are the newest first. */
void capture_ring_reverse(const char *records, size_t size, struct text *out);

#endif
