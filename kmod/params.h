/* SPDX-License-Identifier: GPL-2.0 */
/* The module's parameters. They can change at any time, so a channel reads each once. */
#ifndef PERFX_PARAMS_H
#define PERFX_PARAMS_H

#include "perfx.h"

#define PERFX_MAX_STREAM_EVENTS 8

struct perfx_named_event {
	const char *name;
	const char *alias;
	u32 type;
	u32 config;
};

/* What read() records. */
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

#endif /* PERFX_PARAMS_H */
