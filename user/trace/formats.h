/* SPDX-License-Identifier: GPL-2.0 */
/* What the files of this folder share. */
#ifndef PERFX_TRACE_FORMATS_H
#define PERFX_TRACE_FORMATS_H

#include "trace/contain.h"
#include "trace/fields.h"
#include "trace/tracepoints.h"

/* After ours: it defines __maybe_unused unless that is defined. */
#include <event-parse.h>

/* A recording may hold thousands and use a few, so each is parsed when it is first needed. */
struct trace_format {
	struct tracepoints *owner;
	const char *system, *name, *text;
	size_t size;
	bool tried;
	struct tep_event *parsed; /* NULL if it could not be */
	struct trace_fields {
		struct trace_field *v;
		size_t n, cap;
	} fields, common;
};

struct tracepoints {
	struct recording *rec;
	struct tep_handle *tep;
	struct tep_plugin_list *plugins;
	bool plugins_loaded, swapped;
	unsigned int rejected;
	struct table formats; /* by id */
	u64 data_seen; /* one more than the pipe's count of tracing data records at the time */
	size_t events_seen;
	kernel_symbol_fn find_symbol;
	void *symbol_context;
	struct arena arena;
	struct padded_payload payload;
	struct trace_seq line;
};

#define tracepoints_damaged(tracepoints, ...) \
	recording_damaged((tracepoints)->rec, FAULT_NO_OFFSET, __VA_ARGS__)

/* Adds the formats and strings of one block of tracing data. Returns false if it is malformed. */
bool tracing_data_read(struct tracepoints *tracepoints, const void *data, size_t size);
/* NULL if the event has no format that can be used. */
struct trace_format *format_of(const struct event *event);

#endif
