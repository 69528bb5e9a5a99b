/* SPDX-License-Identifier: GPL-2.0 */
/* The argument of --time. */
#ifndef PERFX_STREAM_TIME_RANGES_H
#define PERFX_STREAM_TIME_RANGES_H

#include "format/recording.h"

/* Both ends are included; an end of 0 is open. */
struct time_range {
	u64 start, end;
};

struct time_ranges {
	struct time_range *v;
	size_t n, cap;
};

/*
 * @spec is "1.5,2 3,4" in seconds, or shares of the time from the first sample to the last: "10%",
 * "10%/2,10%/3" or "0%-10%,30%-40%". With @relative, seconds count from the first sample.
 */
int time_ranges_parse(struct time_ranges *ranges, const char *spec, bool relative,
		      const struct recording *rec, struct error *err);

static inline bool time_range_holds(const struct time_range *range, u64 time)
{
	return time >= range->start && (time <= range->end || !range->end);
}

#endif
