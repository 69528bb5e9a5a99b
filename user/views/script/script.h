/* SPDX-License-Identifier: GPL-2.0 */
/* "script": each sample in time order, as perf's text or as JSON Lines. */
#ifndef PERFX_VIEWS_SCRIPT_SCRIPT_H
#define PERFX_VIEWS_SCRIPT_SCRIPT_H

#include <signal.h>

#include "views/script/dlfilter.h"
#include "views/script/fields.h"
#include "base/sink.h"
#include "stream/stream.h"

#define ONLY_PERF_DECODES "has AUX trace, which only perf decodes for a script or a filter"

enum time_origin {
	TIME_ABSOLUTE,
	TIME_FROM_FIRST,
	TIME_FROM_PREVIOUS,
};

struct event_file {
	struct sink *sink;
	u64 samples;
};

struct script_options {
	struct field_choice fields;
	bool json, dump;
	bool nanoseconds, latency, kernel_path;
	enum time_origin origin;
	bool hide_stacks, inlines;
	u32 max_stack;
	const char *stop_at; /* symbols that end a stack */
	const char *events; /* the only ones to print, or NULL */
	struct switch_options
		switching; /* unlike the stream's, of the samples that pass the filters */
	/* If set, an event's samples go to its own file. This gives it, or sets @err and gives NULL. */
	struct event_file *(*file_of)(void *context, struct event *event, struct error *err);
	void *file_context;
	bool shown_records[RECORD_TOOL_END];

	const char *handlers; /* the path of a script in Python, or NULL */
	char *const *words; /* for that, and then NULL */
	const volatile sig_atomic_t *stop; /* if set, the samples end once it is not 0 */
	struct dlfilter_options dlfilter; /* without a ->path if there is none */
};

/* Sets @err if it fails. Returns the exit status that the handlers ask for, or 0. */
int print_script(struct stream *stream, struct sink *out, const struct script_options *options,
		 struct error *err);

#endif
