/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PERFX_VIEWS_HEADER_ATTR_TEXT_H
#define PERFX_VIEWS_HEADER_ATTR_TEXT_H

#include "base/text.h"
#include "format/event.h"

struct attr_style {
	const char *equals; /* between a field's name and its value */
	const char *pmu; /* what the recording calls the attr's type, or NULL */
	const char *tracepoint; /* and its config, or NULL */
};

/* Appends the type, the config and every other field that is set, with ", " between them. */
void attr_text(struct text *out, const struct perf_event_attr *attr,
	       const struct attr_style *style);

/* Appends the names of the group that @leader leads, as "name{a,b}". */
void group_text(struct text *out, const struct events *events, const struct event *leader);

#endif
