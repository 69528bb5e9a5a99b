/* SPDX-License-Identifier: GPL-2.0 */
/* The formats in a recording's tracing data, and the text of tracepoint samples. */
#ifndef PERFX_TRACE_TRACEPOINTS_H
#define PERFX_TRACE_TRACEPOINTS_H

#include "format/recording.h"
#include "format/sample.h"

struct tracepoints;

/*
 * Parses @rec's tracing data, gives each tracepoint event its ->trace_format, and names it if the
 * recording does not. Call it again when a pipe brings more attrs or data. It does nothing while there
 * is no tracing data, and reports bad data as damage to @rec.
 */
void tracepoints_update(struct tracepoints **tracepoints, struct recording *rec);
void tracepoints_free(struct tracepoints *tracepoints);
/* Appends the payload as the event's print format has it, or as "field=value" pairs. */
void tracepoint_text(struct tracepoints *tracepoints, const struct sample *sample, bool as_fields,
		     struct text *out);

#endif
