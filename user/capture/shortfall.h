/* SPDX-License-Identifier: GPL-2.0 */
/* Tells the recording, and the user, of what the events did not deliver. */
#ifndef PERFX_CAPTURE_SHORTFALL_H
#define PERFX_CAPTURE_SHORTFALL_H

#include "capture/channel.h"
#include "format/gaps.h"

struct event_shortfall {
	struct gaps written;
	u32 told; /* by kind */
};

/* Zeroed before use. */
struct shortfall {
	VEC(struct event_shortfall) events;
	struct number_list stopped_cpus; /* whose counters have died with them */
	struct number_list late_cpus; /* that have run without counters */
};

/* Looks for CPUs that the back end does not follow. Call it several times a second. */
void shortfall_watch(struct shortfall *shortfall, const struct channel *channel);
/* Appends a record for each gap that has changed since the last call. */
void shortfall_write(struct shortfall *shortfall, const struct channel *channel, struct text *out);
/* A note for each kind of gap that has been written, but has not had one. */
void shortfall_tell(struct shortfall *shortfall, const struct capture_request *request);
void shortfall_free(struct shortfall *shortfall);

#endif
