/* SPDX-License-Identifier: GPL-2.0 */
/*
 * kallsyms does not say which build of a module it lists. The running kernel has that in sysfs. A
 * copy may have a file beside it, with the build id of one such module on each line.
 */
#ifndef PERFX_SYMBOLS_KERNEL_MODULE_IDS_H
#define PERFX_SYMBOLS_KERNEL_MODULE_IDS_H

#include "machine/dso.h"

#define MODULE_IDS_SUFFIX ".modules"

void module_ids_add(struct text *list, const struct build_id *id);
/* Whether the copy at @kallsyms is known not to list this build. */
bool module_ids_exclude(const char *kallsyms, const struct dso *module);
/* Whether the running kernel has a module of this name, but of another build. */
bool module_is_rebuilt(const struct dso *module);

#endif
