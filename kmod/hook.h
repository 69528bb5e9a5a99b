/* SPDX-License-Identifier: GPL-2.0 */
/* A probe on a kernel tracepoint that is attached only while something needs it. */
#ifndef PERFX_HOOK_H
#define PERFX_HOOK_H

#include <linux/tracepoint.h>

struct perfx_hook {
	const char *name;
	void *probe;
	struct tracepoint *tracepoint;
	unsigned int users;
};

/* The caller serializes these for each hook. They may sleep. */
int perfx_hook_get(struct perfx_hook *hook);
void perfx_hook_put(struct perfx_hook *hook);

#endif /* PERFX_HOOK_H */
