/* SPDX-License-Identifier: GPL-2.0 */
/* Tracepoints, and the events of drivers, which a recording presents as tracepoints. */
#ifndef PERFX_CAPTURE_TRACEPOINTS_H
#define PERFX_CAPTURE_TRACEPOINTS_H

#include "capture/request.h"

/* Takes tracefs to be "tracing" in @debugfs from now on, whatever is mounted. */
void tracepoints_look_under(const char *debugfs);
/* Where tracefs is mounted, or NULL. The caller frees it. */
char *tracefs_find(void);
/*
 * Appends the events of both kinds that match two shell patterns. It is an error if none does,
 * unless a driver may yet register one.
 */
int tracepoints_find(struct capture_events *events, const char *system, const char *name,
		     struct error *err);
/* Whether this user may record their fields. */
bool tracepoints_are_allowed(void);
/* Each appends its own kind, if there are any. Tracepoints get their name and nothing else. */
void tracepoints_name(struct capture_events *events, const char *system, const char *name);
void driver_events_find(struct capture_events *events, const char *system, const char *name);
struct capture_event *driver_event_add(struct capture_events *events,
				       const struct perfx_driver_schema *schema);

/* Appends the body of FEATURE_TRACING_DATA, if any of the events needs it. */
void tracing_data_describe(struct text *out, const struct capture_events *events);

#endif
