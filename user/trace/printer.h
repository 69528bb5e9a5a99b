/* SPDX-License-Identifier: GPL-2.0 */
/* The text of tracepoints in their own wording, by libtraceevent. See contain.h for the price. */
#ifndef PERFX_TRACE_PRINTER_H
#define PERFX_TRACE_PRINTER_H

#include "format/event.h"

/* For the whole process, which then reads on one thread. */
void tracepoints_use_libtraceevent(void);

/* A field that the event's wording shows by names. */
struct trace_names {
	const char *field;
	bool are_flags; /* otherwise each name stands for one whole value */
	const char *delimiter; /* between flags; NULL if these only add to earlier ones */
	size_t count;
	const struct trace_name {
		u64 value;
		const char *name;
	} * names;
};

void trace_for_each_names(const struct event *event,
			  void (*take)(void *context, const struct trace_names *names),
			  void *context);

#endif
