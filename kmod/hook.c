// SPDX-License-Identifier: GPL-2.0
#include <linux/string.h>

#include "hook.h"

/* The tracepoints that we need are not exported, but the iterator is. */
static void match_name(struct tracepoint *tracepoint, void *data)
{
	struct perfx_hook *hook = data;

	if (!strcmp(tracepoint->name, hook->name))
		hook->tracepoint = tracepoint;
}

static int attach(struct perfx_hook *hook)
{
	if (!hook->tracepoint)
		for_each_kernel_tracepoint(match_name, hook);
	if (!hook->tracepoint)
		return -EOPNOTSUPP;

	/* Run after perf's probe, so that a sample of the tracepoint precedes our side band. */
	return tracepoint_probe_register_prio(hook->tracepoint, hook->probe, NULL,
					      TRACEPOINT_DEFAULT_PRIO - 1);
}

int perfx_hook_get(struct perfx_hook *hook)
{
	int err = hook->users ? 0 : attach(hook);

	if (!err)
		hook->users++;
	return err;
}

void perfx_hook_put(struct perfx_hook *hook)
{
	if (!--hook->users)
		tracepoint_probe_unregister(hook->tracepoint, hook->probe, NULL);
}
