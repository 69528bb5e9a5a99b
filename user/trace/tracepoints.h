/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The formats in a recording's tracing data, and the text of tracepoint samples. Use from one
 * thread.
 */
#ifndef PERFX_TRACE_TRACEPOINTS_H
#define PERFX_TRACE_TRACEPOINTS_H

#include "format/recording.h"
#include "format/decode.h"

struct tracepoints;

struct kernel_symbol {
	const char *name;
	const char *module; /* "[ext4]", or NULL */
	u64 start;
};

typedef bool (*kernel_symbol_fn)(void *context, u64 address, struct kernel_symbol *symbol);

/*
 * Parses @rec's tracing data, gives each tracepoint event its ->trace_format, and names it if the
 * recording does not. Call it again when a pipe brings more attrs or data. It does nothing while
 * there is no tracing data, and reports bad data as damage to @rec.
 */
void tracepoints_update(struct tracepoints **tracepoints, struct recording *rec);
void tracepoints_free(struct tracepoints *tracepoints);
/* Without this, "%pS" and its like print addresses. Call it before any text is asked for. */
void tracepoints_name_addresses(struct tracepoints *tracepoints, kernel_symbol_fn find,
				void *context);
/*
 * Appends the payload as the event's print format has it, or as "field=value" pairs; without
 * printer.h, always as those. It appends nothing for an event without a format.
 */
void tracepoint_text(const struct record *sample, bool as_fields, struct text *out);
/* The same for the value of one field, which the event must have. */
void tracepoint_field_text(const struct record *sample, const char *field, struct text *out);

#endif
