/* SPDX-License-Identifier: GPL-2.0 */
/* -T: each thread's final counts, from the READ records of "record -s". */
#ifndef PERFX_VIEWS_REPORT_READINGS_H
#define PERFX_VIEWS_REPORT_READINGS_H

#include "base/sink.h"
#include "format/decode.h"

/* Zero it. */
struct readings {
	struct interner threads; /* a pid and a tid each */
	VEC(struct event *) events; /* in the order they were met */
	struct interner cells; /* a thread's number and an event's index each */
	VEC(u64) counts; /* by cell */
};

/* For a consumer whose context is a struct readings. */
bool readings_take(void *context, const struct record *record);
/* A row for each thread, or with @raw for each count. */
void print_readings(struct sink *out, const struct readings *readings, bool raw);
void readings_free(struct readings *readings);

#endif
