/* SPDX-License-Identifier: GPL-2.0 */
/* What a channel needs on a CPU that comes online: its rings' memory, and new counters. */
#ifndef PERFX_HOTPLUG_H
#define PERFX_HOTPLUG_H

#include "channel.h"

int perfx_hotplug_init(void);
void perfx_hotplug_exit(void);
int perfx_hotplug_watch(struct perfx_channel *channel);
/* Waits for work that takes the channel's lock, so the caller must not hold that. */
void perfx_hotplug_unwatch(struct perfx_channel *channel);

#endif /* PERFX_HOTPLUG_H */
