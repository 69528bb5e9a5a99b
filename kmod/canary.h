/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Whether kprobes fire. kernel.ftrace_enabled and debugfs's kprobes/enabled silence them all, at
 * any time, with no error and no count of misses.
 */
#ifndef PERFX_CANARY_H
#define PERFX_CANARY_H

#include <linux/types.h>

/* Watches while it has users. The caller serializes these. -EOPNOTSUPP without kprobes. */
int perfx_canary_get(void);
void perfx_canary_put(void);
/* Tries a probe now, for a user. It does not sleep, but must not be called from a probe. */
bool perfx_kprobes_fire(void);
/* The tries that have failed since the module was loaded. */
unsigned long perfx_kprobe_outages(void);

#endif /* PERFX_CANARY_H */
