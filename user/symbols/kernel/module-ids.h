/* SPDX-License-Identifier: GPL-2.0 */
/*
 * kallsyms does not say which build of a module it lists. The running kernel has that in sysfs. A
 * copy may have a file beside it, with the build id of one such module on each line; or
 * with the word "any", which says no more than no file does.
 */
#ifndef PERFX_SYMBOLS_KERNEL_MODULE_IDS_H
#define PERFX_SYMBOLS_KERNEL_MODULE_IDS_H

#include "machine/dso.h"

#define LIVE_KALLSYMS	  "/proc/kallsyms"
#define MODULE_IDS_SUFFIX ".modules"

enum listed_build {
	BUILD_UNKNOWN,
	BUILD_SAME,
	BUILD_OTHER,
};

/* Appends the text of that file, for the running kernel's list or for a copy. */
void module_ids_read(const char *kallsyms, struct text *list);
/* Which build of @module the copy at @kallsyms lists. */
enum listed_build module_ids_find(const char *kallsyms, const struct dso *module);
/* Whether the running kernel has a module of this name, but of another build. */
bool module_is_rebuilt(const struct dso *module);

#endif
