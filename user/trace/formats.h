/* SPDX-License-Identifier: GPL-2.0 */
/* What the files of this folder share. */
#ifndef PERFX_TRACE_FORMATS_H
#define PERFX_TRACE_FORMATS_H

#include "trace/fields.h"
#include "trace/tracepoints.h"

/* A recording may hold thousands and use a few, so each is parsed when it is first needed. */
struct trace_format {
	struct tracepoints *owner;
	const char *system, *name, *text;
	size_t size;
	bool tried, is_usable;
	struct trace_fields {
		struct trace_field *v;
		size_t n, cap;
	} fields, common;

	/* The printer's. */
	bool is_offered;
	struct tep_event *parsed; /* NULL if it could not be */
};

struct tracepoints {
	struct recording *rec;
	bool swapped;
	int long_size, page_size; /* the kernel's */
	struct table formats; /* by id */
	struct text strings; /* lines that name the kernel's constant strings */
	u64 data_seen; /* one more than the pipe's count of tracing data records at the time */
	size_t events_seen;
	kernel_symbol_fn find_symbol;
	void *symbol_context;
	struct arena arena;
	struct printer *printer; /* NULL until it is needed */
};

struct printer_ops {
	/* With a @field, only its value. */
	void (*print)(struct trace_format *format, const struct record *sample, bool as_fields,
		      const char *field, struct text *out);
	void (*free)(struct printer *printer);
};

#define UNREADABLE "[FAILED TO PARSE]"

#define tracepoints_damaged(tracepoints, ...) \
	recording_damaged((tracepoints)->rec, FAULT_NO_OFFSET, __VA_ARGS__)
#define format_damaged(format)                                                       \
	tracepoints_damaged((format)->owner, "the format of %s:%s cannot be parsed", \
			    (format)->system, (format)->name)

/* Adds the formats and strings of one block of tracing data. Returns false if it is malformed. */
bool tracing_data_read(struct tracepoints *tracepoints, const void *data, size_t size);
/* NULL if the event has no format that can be used. */
struct trace_format *format_of(const struct event *event);
/* Without one, a tracepoint's text is always its fields. */
void tracepoints_set_printer(const struct printer_ops *ops);

#endif
