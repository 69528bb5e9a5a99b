/* SPDX-License-Identifier: GPL-2.0 */
/*
 * perf's configuration: the file that PERF_CONFIG names, or else /etc/perfconfig and then
 * ~/.perfconfig. They are read at the first call, which tells of each malformed line.
 */
#ifndef PERFX_CMD_SETTINGS_H
#define PERFX_CMD_SETTINGS_H

#include "base/types.h"

/* The value of @name, such as "report.children", or NULL. A name that stands alone has "true". */
const char *setting_text(const char *name);
bool setting_is_on(const char *name, bool otherwise);
/* Takes the place of what the files say. */
void setting_override(const char *name, const char *value);
/* Says where the setting was made and why it is wrong, and exits with EXIT_USAGE. */
__noreturn void setting_refuse(const char *name, const char *reason);

#endif
