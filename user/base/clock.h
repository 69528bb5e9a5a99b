/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PERFX_BASE_CLOCK_H
#define PERFX_BASE_CLOCK_H

#include <time.h>

#include "base/types.h"

static inline u64 timespec_ns(const struct timespec *time)
{
	return time->tv_sec * NSEC_PER_SEC + time->tv_nsec;
}

static inline struct timespec timespec_of(u64 ns)
{
	return (struct timespec){ (time_t)(ns / NSEC_PER_SEC), (long)(ns % NSEC_PER_SEC) };
}

static inline u64 clock_ns(clockid_t clock)
{
	struct timespec now = {};

	clock_gettime(clock, &now);
	return timespec_ns(&now);
}

#endif
