/* SPDX-License-Identifier: GPL-2.0 */
/* Filling the cache of binaries from an unpacked archive, perf's or ours. */
#ifndef PERFX_CAPTURE_SHELVE_H
#define PERFX_CAPTURE_SHELVE_H

#include "base/error.h"

struct shelved {
	size_t files;
	size_t nameless; /* left out, as the cache finds files by build id alone */
};

/* Copies what it can from the tree at @folder. It follows no link. */
int shelve_tree(const char *folder, const char *cache, struct shelved *count, struct error *err);

#endif
