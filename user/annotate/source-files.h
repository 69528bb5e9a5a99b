/* SPDX-License-Identifier: GPL-2.0 */
/* Source files by line. */
#ifndef PERFX_ANNOTATE_SOURCE_FILES_H
#define PERFX_ANNOTATE_SOURCE_FILES_H

#include "base/hash.h"
#include "base/text.h"
#include "symbols/symbols.h"

#define SOURCE_FILE_MAX (256 << 20)

struct source_file {
	const char *path;
	int errnum; /* why it cannot be read, or 0 */
	u64 modified; /* in ns since the epoch */
	u8 checksum[SOURCE_CHECKSUM_SIZE];
	struct text text; /* with a NUL for each newline */
	VEC(size_t) starts;
};

/* A zeroed one is empty. */
struct source_files {
	struct interner paths;
	VEC(struct source_file *) files, outdated;
};

const struct source_file *source_files_get(struct source_files *files, const char *path);
/* The same, but a file that has changed since is read again. Earlier results last all the same. */
const struct source_file *source_files_renew(struct source_files *files, const char *path);
void source_files_free(struct source_files *files);

/* Counted from 1, and without its newline; NULL if there is no such line. */
static inline const char *source_file_line(const struct source_file *file, u32 number)
{
	return number && number <= file->starts.n ? file->text.v + file->starts.v[number - 1] :
						    NULL;
}

#endif
