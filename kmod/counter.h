/* SPDX-License-Identifier: GPL-2.0 */
/* Kernel counters, which trigger the samples of every event but the drivers' and the dummy. */
#ifndef PERFX_COUNTER_H
#define PERFX_COUNTER_H

#include "event.h"

int perfx_counters_in_use(void);

/* These need the channel's lock. After a failure too, the caller must release the counters. */
int perfx_counters_create(struct perfx_event *event, char *reason);
void perfx_counters_release(struct perfx_event *event);
/* Publishes @filter, with counters that show it every hit. After a failure nothing has changed. */
int perfx_counters_hand_over(struct perfx_event *event, struct perfx_filter *filter);
/* Spares a stopped event's cost where that is possible. The gate is what stops its records. */
void perfx_counters_run(struct perfx_event *event, bool run);
/* A CPU's counter dies when that goes offline, and does not come back with it. */
int perfx_counters_renew(struct perfx_event *event, unsigned int cpu);
/* Adds a hardware event's times on @loss->cpu to @loss. To get @fresh ones interrupts other CPUs. */
void perfx_counters_add_times(const struct perfx_event *event, struct perfx_loss *loss, bool fresh);

#endif /* PERFX_COUNTER_H */
