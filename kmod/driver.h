/* SPDX-License-Identifier: GPL-2.0 */
/* The channels' side of driver events. The drivers' side is perfx_driver.h. All may sleep. */
#ifndef PERFX_DRIVER_H
#define PERFX_DRIVER_H

#include "event.h"

/* Replaces @schema by the first whose id is at least its own. */
int perfx_driver_describe(struct perfx_driver_schema *schema);
int perfx_driver_connect(struct perfx_event *event, char *reason);
/* Accepts any event. Wait for an RCU grace period before freeing it. */
void perfx_driver_disconnect(struct perfx_event *event);

#endif /* PERFX_DRIVER_H */
