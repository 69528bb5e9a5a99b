/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The files that recorded processes map. Each is opened as soon as its record is seen, through the
 * process itself, since its path may mean another file to us, and another again by the end.
 */
#ifndef PERFX_CAPTURE_MAPPED_H
#define PERFX_CAPTURE_MAPPED_H

#include <sys/stat.h>

#include "capture/cache.h"
#include "machine/mapping.h"

struct mapped_file {
	const char *path;
	struct file_identity identity; /* as its records have it */
	bool has_id_field; /* its records say which build it is, or that they cannot */
	bool goes_by_inode; /* in some record */
	/* The first at its path; only that one goes into the header's list. */
	const struct mapped_file *first;
	enum {
		MAPPED_UNSEEN, /* it was gone, or is not ours to read */
		MAPPED_ELF,
		MAPPED_VDSO,
		MAPPED_OTHER,
	} state;
	struct build_id id;

	/* As it was when it was seen. */
	u64 size;
	struct stat status;
	int fd; /* -1 beyond the limits */
	struct text copy; /* of a small file that may well be written to again */
	struct mapping seen; /* its name is ->path */
};

struct mapped_files {
	char *cache; /* owned; NULL to leave it alone */
	bool ids_in_records; /* of every file, not only of those that the header cannot list */
	u64 looked; /* when the rings were last emptied, by the wall clock */

	struct interner paths;
	struct table firsts; /* by the address of the path */
	struct interner keys; /* of paths and identities */
	VEC(struct mapped_file *) current; /* by key: the newest contents of that inode */
	VEC(struct mapped_file *) all;
	int cache_errnum; /* why a file could not be copied; or 0 */
	u64 held_files, held_bytes, copied_bytes;
};

/*
 * Takes note of a mapping that the record at @header has just announced, and may put a build id
 * into that record. Gives NULL if it is of no binary.
 */
struct mapped_file *mapped_files_see(struct mapped_files *files, struct perf_event_header *header,
				     const struct mapping *mapping);
/* Opens the file of a mapping, by any way that still leads to it; or gives -1. */
int open_mapping(const struct mapping *mapping, u64 looked);
/* Whether @fd may be kept open: half of the descriptors are left for other work. */
bool descriptor_is_spare(int fd);
/* Copies it to the cache. Gives its build id, or else the id of its contents unless those are gone. */
struct build_id mapped_file_keep(struct mapped_files *files, const struct mapped_file *file);
/* Whether its path still leads to it, unchanged. */
bool mapped_file_is_in_place(const struct mapped_file *file);
void mapped_files_free(struct mapped_files *files);

#endif
