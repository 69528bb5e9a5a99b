/* SPDX-License-Identifier: GPL-2.0 */
/* The channels' side of driver events. The drivers' side is perfx_driver.h. All may sleep. */
#ifndef PERFX_DRIVER_H
#define PERFX_DRIVER_H

#include "event.h"

#define PERFX_RAW_HEADER sizeof(struct perfx_driver_header)

/* Our copy of a driver's event. It lives while the driver has it registered or a channel has it. */
struct perfx_source {
	struct list_head listeners;
	u32 raw_size; /* header, payload and padding: 4 short of a multiple of 8 */
	struct perfx_driver_event *driver; /* NULL once it is unregistered */
	struct perfx_driver_schema schema;
	/* 0xff for each payload byte in a field: a struct's padding may hold stale stack. */
	u8 mask[PERFX_MAX_PAYLOAD] __aligned(sizeof(u64));
};

/* Chooses how emit.c writes the samples of @event, which has its source. */
void perfx_emit_plan(struct perfx_event *event);

/* Replaces @schema by the first whose id is at least its own. */
int perfx_driver_describe(struct perfx_driver_schema *schema);
/* @watcher is called, and may sleep, before perfx_register() returns, with the schema's id. */
void perfx_driver_notify(struct notifier_block *watcher);
/* Waits for a call that is under way. */
void perfx_driver_unnotify(struct notifier_block *watcher);
int perfx_driver_connect(struct perfx_event *event, char *reason);
/* Accepts any event. Wait for an RCU grace period before freeing it. */
void perfx_driver_disconnect(struct perfx_event *event);

#endif /* PERFX_DRIVER_H */
