/* SPDX-License-Identifier: GPL-2.0 */
/* From an address to its place in a binary. This needs no symbols, and changes nothing. */
#ifndef PERFX_SYMBOLS_LOCATION_H
#define PERFX_SYMBOLS_LOCATION_H

#include "machine/sample.h"

/* It has no padding, so that it can be hashed. */
struct location {
	const struct dso *dso; /* NULL if the address is in no map */
	u64 offset; /* in the binary; without one, the address itself */
	u64 ip;
	u32 cpumode;
	u32 unwound; /* from a stack dump: ->ip is inside a call, not after it */
};

static inline bool is_same_mode(const struct location *a, const struct location *b)
{
	return a->cpumode == b->cpumode && a->unwound == b->unwound;
}

static inline struct location locate(const struct space *space, u64 ip)
{
	const struct map *map = space_find(space, ip);
	struct location location;

	location.dso = likely(map) ? map_dso(map) : NULL;
	location.offset = likely(map) ? map_offset(map, ip) : ip;
	location.ip = ip;
	location.cpumode = PERF_RECORD_MISC_CPUMODE_UNKNOWN;
	location.unwound = false;
	return location;
}

/* An address of @cpumode, at the time of @sample. */
static inline struct location locate_in(const struct sample *sample, u8 cpumode, u64 ip)
{
	struct location location = locate(sample_space(sample, cpumode), ip);

	location.cpumode = cpumode;
	return location;
}

/* The stream has looked this one up. */
static inline struct location locate_sample(const struct sample *sample)
{
	const struct record *record = sample->record;

	return (struct location){ sample->dso, sample->offset, record->ip, record->cpumode, false };
}

/* For branch targets and data, which have no mode: tries user space, then the kernel. */
static inline struct location locate_anywhere(const struct sample *sample, u64 ip)
{
	if (space_find(sample->user, ip))
		return locate_in(sample, PERF_RECORD_MISC_USER, ip);
	return locate_in(sample,
			 space_find(sample->kernel, ip) ? PERF_RECORD_MISC_KERNEL :
							  PERF_RECORD_MISC_CPUMODE_UNKNOWN,
			 ip);
}

/* perf's letter for the mode: '.' user, 'k' kernel, 'u' and 'g' a guest's, 'H' anything else. */
static inline char location_level(const struct location *location)
{
	return "Hk.HguHH"[location->cpumode];
}

#endif
