/* SPDX-License-Identifier: GPL-2.0 */
/* Whole reads and writes. Each returns -1 with errno set when it fails. */
#ifndef PERFX_BASE_FILE_H
#define PERFX_BASE_FILE_H

#include "base/hash.h"
#include "base/text.h"

#define OWN_FILES "/proc/self/fd"

int write_all(int fd, const void *data, size_t size);
/* Writes all of the file @from, from its start. */
int copy_file(int to, int from);
/*
 * Opens a path for reading if it is a regular file; EINVAL if it is anything else. Use this for
 * every path that a recording names: opening a FIFO blocks, and opening a device has effects.
 * What follows /proc/PID/root is resolved inside that root, which no link and no ".." can leave.
 */
int open_regular(const char *path);
/* The same inside the folder @root. */
int open_regular_in(int root, const char *path);
/* Resolves a path in the same way, and opens it with O_PATH. */
int open_path(const char *path);
/* The length of the "/proc/PID/root" that @path starts with, or 0. */
size_t process_root_length(const char *path);
/* A new file with no name, in TMPDIR if that can be written to and otherwise in memory. */
int open_scratch(void);
int duplicate_fd(int fd);
/* Adds the names in a folder, in its order. */
int read_folder(const char *path, struct interner *names);
/* As realpath(). The caller frees it. */
char *real_path(const char *path);
/* "a/b/." for "a/b/c", and "." for "c". The caller frees it. */
char *folder_of(const char *path);
/* In any letter case. @extension starts with its dot. */
bool has_extension(const char *path, const char *extension);
/* Whether both exist, and are one file. */
bool paths_are_one(const char *a, const char *b);
/* Where the symbolic links at @path end, which need not exist. The caller frees it. */
char *follow_links(const char *path);
/* The descriptor of this process that @path leads to, as /dev/stdout does to 1; or -1. */
int descriptor_at(const char *path);
/* Append all that is left of a descriptor, or a whole regular file (those in /proc too). */
int read_rest(int fd, struct text *into);
int read_file(const char *path, struct text *into);
/* Appends a regular file from @offset to its present end; EFBIG if that is beyond @limit. */
int read_part(int fd, u64 offset, u64 limit, struct text *into);

#endif
