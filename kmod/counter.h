/* SPDX-License-Identifier: GPL-2.0 */
/* Kernel counters, which trigger the samples of every event but the drivers' and the dummy. */
#ifndef PERFX_COUNTER_H
#define PERFX_COUNTER_H

#include "event.h"

int perfx_hotplug_init(void);
void perfx_hotplug_exit(void);
int perfx_counters_in_use(void);
/* Gives the channel's events new counters on each CPU that comes online. */
int perfx_hotplug_watch(struct perfx_channel *channel);
/* Waits for that work, so the caller must not hold the channel's lock. */
void perfx_hotplug_unwatch(struct perfx_channel *channel);

/* After a failure too, the caller must release the counters. */
int perfx_counters_create(struct perfx_event *event, char *reason);
void perfx_counters_release(struct perfx_event *event);
/* Spares a stopped event's cost where that is possible. The gate is what stops its records. */
void perfx_counters_run(struct perfx_event *event, bool run);

#endif /* PERFX_COUNTER_H */
