/* SPDX-License-Identifier: GPL-2.0 */
/* Programs that choose among the hits of a tracepoint or a driver event. */
#ifndef PERFX_FILTER_H
#define PERFX_FILTER_H

#include "event.h"

/* Needs the channel's lock. The event owns the filter from then on. */
int perfx_filter_set(struct perfx_channel *channel, const struct perfx_set_filter *request);
/* Accepts NULL. */
void perfx_filter_free(struct perfx_filter *filter);

static inline void perfx_filter_publish(struct perfx_event *event, struct perfx_filter *filter)
{
	/* Pairs with the address dependency in perfx_filter_of(). */
	smp_store_release(&event->filter, filter);
}

/* The rest run in any context, with preemption off. This one returns NULL for no filter. */
static __always_inline const struct perfx_filter *perfx_filter_of(const struct perfx_event *event)
{
	return READ_ONCE(event->filter);
}

/* For a hit of the current task on this CPU. */
bool perfx_filter_keeps(const struct perfx_filter *filter, const void *raw, u32 raw_size);

#endif /* PERFX_FILTER_H */
