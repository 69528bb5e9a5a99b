/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the module's flight recorder leaves in a kernel log or a memory dump. It is turned into a
 * perf.data file, which takes the place of the input.
 */
#ifndef PERFX_FORMAT_FLIGHT_H
#define PERFX_FORMAT_FLIGHT_H

#include "format/recording.h"
#include "uapi/perfx_flight.h"

/* The records of perfx_flight.h that have been found. Those of one CPU are the oldest first. */
struct flight {
	struct recording *rec;
	struct text records;
	bool found; /* there was a dump or an atlas, however damaged */
	bool gave_up; /* the search for a dump ended at LIMIT_LOG_NOISE */
};

bool flight_is_core(const u8 *start, size_t size);

/* Both read all of @member, and fail with a reason if it cannot be used. */
int flight_read_log(struct flight *flight, struct member *member, struct error *err);
int flight_read_core(struct flight *flight, struct member *member, struct error *err);

/* Has @member yield that file from now on. */
int flight_convert(const struct flight *flight, struct member *member, struct error *err);

#endif
