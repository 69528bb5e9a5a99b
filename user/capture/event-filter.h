/* SPDX-License-Identifier: GPL-2.0 */
/* The --filter of an event that is recorded. */
#ifndef PERFX_CAPTURE_EVENT_FILTER_H
#define PERFX_CAPTURE_EVENT_FILTER_H

#include "capture/channel.h"

/* Checks @expression against the event's ->format, and adds it to ->filter with an AND. */
int event_filter_add(struct capture_event *event, const char *expression, struct error *err);
/* Compiles ->filter against ->format, into ->program. It does nothing without a filter. */
int event_filter_compile(struct capture_event *event, struct error *err);
/* That, and then sets it on the event at @index, which the back end has added. It may be running. */
int event_filter_set(struct channel *channel, struct capture_events *events, size_t index,
		     struct error *err);

/* Runs the compiled filter, if there is one, on a sample's RAW data. @comm is not NULL. */
bool event_filter_keeps(const struct capture_event *event, const void *raw, u32 raw_size, u32 cpu,
			const char *comm);

#endif
