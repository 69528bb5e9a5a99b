/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Modules that come and go during the recording. The samples' clock cannot be read from user space,
 * so a change is dated by the newest record before and after the look that found it.
 */
#ifndef PERFX_CAPTURE_MODULES_H
#define PERFX_CAPTURE_MODULES_H

#include "capture/synth.h"

struct module_watch {
	struct running_kernel *kernel; /* NULL if its modules are not followed */
	int uevents; /* readable when there may be a change, or -1 */
	VEC(char *) added, removed; /* the names in the uevents since the last look */
	bool has_missed; /* some of those were lost */
	bool must_look;
	u64 valid_until; /* the modules of ->kernel were all there up to this time */
	u64 settled; /* and what went before them had gone by this */
	struct running_kernel found; /* by the last look */
};

/* Before @kernel is read, so that no change falls in between. */
void module_watch_start(struct module_watch *watch, struct running_kernel *kernel);
/*
 * @before is the time of the newest record so far. @has_reason asks for a look even without a
 * uevent. If this returns true, empty the rings again and call module_watch_write().
 */
bool module_watch_look(struct module_watch *watch, u64 before, bool has_reason);
/* Writes the changes, with times up to @after + 1. @after is that of the newest record now. */
void module_watch_write(struct module_watch *watch, const struct synth *synth, u64 before,
			u64 after);
void module_watch_stop(struct module_watch *watch);

#endif
