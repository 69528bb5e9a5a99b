/* SPDX-License-Identifier: GPL-2.0 */
/* Starting and stopping the samples while the side band flows on: by --delay, and by --control. */
#ifndef PERFX_CAPTURE_SAMPLING_H
#define PERFX_CAPTURE_SAMPLING_H

#include "capture/output.h"

/* Zeroed before use. */
struct sampling {
	struct output *output;
	u64 origin; /* of the request's times, by CLOCK_MONOTONIC */
	size_t toggles; /* how many of those are done; the delay is the first */
};

void sampling_begin(struct sampling *sampling, struct output *output);
/* Notes in the output, if that is asked for, that all events have just started or are to stop. */
void sampling_mark(struct output *output, bool running);
/* Does what is due, and lowers *@timeout_ms to when the next is. */
int sampling_follow_times(struct sampling *sampling, u64 *timeout_ms, struct error *err);
/* The event called @name, or all for NULL. */
int sampling_set(const struct sampling *sampling, const char *name, bool running,
		 struct error *err);

#endif
