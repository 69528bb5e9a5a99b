/* SPDX-License-Identifier: GPL-2.0 */
/* What the header says of the recording machine's CPUs. */
#ifndef PERFX_FORMAT_TOPOLOGY_H
#define PERFX_FORMAT_TOPOLOGY_H

#include "format/recording.h"

/* Over each CPU's core and socket, two u32 a CPU; failed if the recording has none. */
struct cursor topology_cores(const struct recording *rec);
/* Fills in @rec->sockets. */
void topology_take(struct recording *rec);

/* -1 if it is not known. */
static inline s32 recorded_socket(const struct recording *rec, s32 cpu)
{
	return (u32)cpu < rec->sockets.n ? rec->sockets.v[cpu] : -1;
}

/* A power of two; 64 if it is not known. */
u32 recorded_cache_line(const struct recording *rec);

#endif
