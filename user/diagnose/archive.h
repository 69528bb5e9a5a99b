/* SPDX-License-Identifier: GPL-2.0 */
/* Packs the files that a recording's symbols come from, laid out as a --symfs folder. */
#ifndef PERFX_DIAGNOSE_ARCHIVE_H
#define PERFX_DIAGNOSE_ARCHIVE_H

#include "diagnose/coverage.h"
#include "diagnose/tar.h"

struct archive_summary {
	size_t files;
	u64 bytes;
	size_t incomplete; /* binaries for which nothing could be packed */
};

struct archive_summary archive_pack(const struct coverage *coverage, struct tar *tar);

#endif
