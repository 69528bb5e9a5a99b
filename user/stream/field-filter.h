/* SPDX-License-Identifier: GPL-2.0 */
/* --filter in the reader: one expression, compiled for each event of a recording. */
#ifndef PERFX_STREAM_FIELD_FILTER_H
#define PERFX_STREAM_FIELD_FILTER_H

#include "machine/sample.h"
#include "trace/filter.h"

#define FIELD_FILTERS_MAX 16

/* As the user typed them. A sample must pass all. */
struct field_expressions {
	const char *v[FIELD_FILTERS_MAX];
	size_t n;
};

struct event_program {
	struct trace_filter program;
	const void *format; /* that it was compiled for */
};

/* Set ->expressions, and zero the rest. */
struct field_filter {
	const struct field_expressions *expressions;
	char *joined; /* NULL until the names have been checked */
	bool swapped;
	VEC(struct event_program) by_event;
};

int field_filter_check_syntax(const struct field_filter *filter, struct error *err);
/*
 * Compiles for the events that are new, or have a new format. The first call fails for a field
 * that no event has.
 */
int field_filter_fit(struct field_filter *filter, const struct recording *rec, struct error *err);
bool field_filter_rejects(const struct field_filter *filter, const struct sample *sample);
void field_filter_free(struct field_filter *filter);

#endif
