/* SPDX-License-Identifier: GPL-2.0 */
/* Fetching files by build id from the servers in DEBUGINFOD_URLS. Any thread may call these. */
#ifndef PERFX_SYMBOLS_DEBUGINFOD_H
#define PERFX_SYMBOLS_DEBUGINFOD_H

#include "symbols/elf/image.h"

enum remote_file {
	REMOTE_DEBUG,
	REMOTE_EXECUTABLE,
};

bool remote_is_wanted(void);
/* Returns the allocated path of the local copy, or NULL. */
char *remote_fetch(const struct build_id *id, enum remote_file which);
/* Whether servers were named and needed, but the client library is not installed. */
bool remote_library_missing(void);

#endif
