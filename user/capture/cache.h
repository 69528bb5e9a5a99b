/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Filling perf's cache of binaries:
 *
 *	CACHE/usr/bin/true/ID/elf
 *	CACHE/.build-id/I/D -> ../../usr/bin/true/ID
 *
 * perf makes hard links. These are copies, which writing to the original cannot change.
 */
#ifndef PERFX_CAPTURE_CACHE_H
#define PERFX_CAPTURE_CACHE_H

#include "format/recording.h"

/* Its contents are the file at ->fd, or else ->data. */
struct cache_entry {
	const char *name, *leaf;
	struct build_id id;
	int fd;
	const void *data;
	u64 size;
	u64 modified; /* the original, or 0. By that, annotate tells which source is a binary's own. */
};

/* Whether the cache has nothing under that id, or less than @size bytes, or another build. */
bool cache_lacks(const char *cache, const struct build_id *id, const char *leaf, u64 size);
/* Fails with errno set. */
int cache_add(const char *cache, const struct cache_entry *entry);

#endif
