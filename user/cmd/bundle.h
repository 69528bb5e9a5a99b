/* SPDX-License-Identifier: GPL-2.0 */
/* Archives in perf's form: a bzip2 tar of a cache of binaries. These run tar. */
#ifndef PERFX_CMD_BUNDLE_H
#define PERFX_CMD_BUNDLE_H

#include "capture/shelve.h"

#define BUNDLE_SUFFIX ".tar.bz2"
#define BUNDLE_ALL    "perf.all"

/*
 * Writes to @out what the archive of ours in the file @archive has by build id. With a @recording,
 * that and the result go into one more tar.
 */
int bundle_pack(int archive, const char *recording, int out, struct shelved *count,
		struct error *err);
/* Takes either form. Binaries go to @cache, and a recording to the current folder. */
int bundle_unpack(const char *archive, const char *cache, struct shelved *count, struct error *err);

#endif
