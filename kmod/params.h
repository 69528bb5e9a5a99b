/* SPDX-License-Identifier: GPL-2.0 */
/* The module's parameters. They can change at any time, so a channel reads each once. */
#ifndef PERFX_PARAMS_H
#define PERFX_PARAMS_H

#include <linux/perf_event.h>

#include "perfx.h"

#define PERFX_MAX_STREAM_EVENTS 8
#define PERFX_NR_NAMED_EVENTS	15
/* The events that the module may have to set up itself: all of those, and the dummy. */
#define PERFX_MAX_COUNTED (PERFX_NR_NAMED_EVENTS + 1)

struct perfx_named_event {
	const char *name;
	const char *alias;
	u32 type;
	u32 config;
};

extern const struct perfx_named_event perfx_named_events[PERFX_NR_NAMED_EVENTS];

/* What read() records. All but the events is the flight recorder's too. */
struct perfx_stream_params {
	const struct perfx_named_event *events[PERFX_MAX_STREAM_EVENTS];
	unsigned int nr_events;
	unsigned int freq;
	unsigned long period; /* overrides @freq unless it is 0 */
	bool callchain;
	unsigned int ring_pages;
};

enum perfx_abi perfx_params_abi(void);
void perfx_params_stream(struct perfx_stream_params *params);
/* The same for the holder of the module's parameter lock. */
const struct perfx_stream_params *perfx_params_locked(void);
/* A disabled event whose samples are a struct perfx_flight_sample, unless @abi is an older one. */
void perfx_params_attr(struct perf_event_attr *attr, const struct perfx_stream_params *params,
		       const struct perfx_named_event *event, enum perfx_abi abi);

#endif /* PERFX_PARAMS_H */
