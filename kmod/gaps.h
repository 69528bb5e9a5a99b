/* SPDX-License-Identifier: GPL-2.0 */
/* Tells a reader of the device what its stream lacks: in the stream, and once in the kernel log. */
#ifndef PERFX_GAPS_H
#define PERFX_GAPS_H

#include "channel.h"
#include "params.h"

/* Of a channel's first events. Zeroed before use, and under the channel's lock. */
struct perfx_gaps {
	struct perfx_event_gaps {
		const char *name; /* set by the owner */
		struct perfx_gap_record latest[PERFX_NR_GAPS];
		unsigned long unsent; /* by kind */
		bool throttled;
	} events[PERFX_MAX_COUNTED];
};

/* Both take the channel's lock. This returns whether there are records to send. */
bool perfx_gaps_update(struct perfx_gaps *gaps, struct perfx_channel *channel);
/* Stores the next of those, and returns its size, or 0. */
size_t perfx_gaps_next(struct perfx_gaps *gaps, struct perfx_channel *channel, void *to);

#endif /* PERFX_GAPS_H */
