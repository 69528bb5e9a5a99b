/* SPDX-License-Identifier: GPL-2.0 */
/* Patterns by which a channel gets driver events, at the moment when they are registered. */
#ifndef PERFX_WATCH_H
#define PERFX_WATCH_H

#include "event.h"

/* It lives, unchanged, as long as its channel. */
struct perfx_watch_rule {
	struct list_head link;
	unsigned int number;
	u32 leader;
	struct perf_event_attr attr;
	char pattern[PERFX_PATTERN_SIZE];
	/* If set, told of each event that is added, under the channel's lock. False: it is missed. */
	bool (*added)(const struct perfx_event *event, void *context);
	void *context;
};

/* The caller of these must not hold the channel's lock. */
void perfx_watches_init(struct perfx_channel *channel);
/* After this no event is added. It may be called again. */
void perfx_watches_stop(struct perfx_channel *channel);
/* Stops them too. */
void perfx_watches_exit(struct perfx_channel *channel);

/* Adds a copy of @rule. Returns how many events match it now, or an error. Needs the lock. */
int perfx_watch_add(struct perfx_channel *channel, const struct perfx_watch_rule *rule,
		    char *reason);
/* PERFX_IOC_GET_WATCHED. It takes no lock. */
int perfx_watch_describe(struct perfx_channel *channel, struct perfx_watched *request);
/* @name is "SYSTEM:NAME". */
void perfx_schema_name(char name[2 * PERFX_NAME_SIZE], const struct perfx_driver_schema *schema);

#endif /* PERFX_WATCH_H */
