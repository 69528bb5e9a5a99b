/* SPDX-License-Identifier: GPL-2.0 */
/* Which file a mapping was of, and the ways to it through a process that is still there. */
#ifndef PERFX_BASE_IDENTITY_H
#define PERFX_BASE_IDENTITY_H

#include <sys/stat.h>

#include "base/types.h"

/* As in an MMAP2 record. All zeros is unknown, and so is a generation of 0. */
struct file_identity {
	u32 maj, min;
	u64 ino, generation;
};

/* "perf inject" gives this to the files that it makes. */
#define GENERATION_INJECTED 1

static inline bool identity_is_known(const struct file_identity *id)
{
	return id && (id->maj || id->min || id->ino || id->generation);
}

enum file_match {
	FILE_OTHER,
	FILE_SAME_NUMBER, /* on another device; but a reboot can give a device another number */
	FILE_SAME,
};

enum file_match file_match(int fd, const struct file_identity *id);
bool file_is_on_overlay(int fd);

/* In ns since the epoch. */
struct file_times {
	u64 born; /* 0 if the file system does not say */
	u64 modified;
	u64 changed; /* also by a new link, name or mode; no call can set it back */
	u32 links;
};

struct file_times file_times(int fd);
/* Whether nothing was written to a file between two looks at it. */
bool file_is_unwritten(const struct stat *then, const struct stat *now);

enum route {
	ROUTE_ROOT, /* the path, as the process sees it */
	ROUTE_MAPPING, /* whatever is mapped there now; this needs privilege */
	ROUTE_PROGRAM,
	ROUTES,
};

/* A path that may lead to the file that @pid mapped from @start to @end. The caller frees it. */
char *route_path(enum route route, s32 pid, const char *name, u64 start, u64 end);
/* Where a live process writes its perf map, by its own pid and root; or NULL. The caller frees it. */
char *perf_map_of_process(s32 pid);
/* In ns since the epoch; 0 if there is no such process. */
u64 process_start_time(s32 pid);

#endif
