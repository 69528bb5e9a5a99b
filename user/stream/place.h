/* SPDX-License-Identifier: GPL-2.0 */
/* Finding where a sample's own address lies. */
#ifndef PERFX_STREAM_PLACE_H
#define PERFX_STREAM_PLACE_H

#include "machine/sample.h"

/* For each mode, the map that its last sample fell in. Most fall in the same. Zero it. */
struct recent_maps {
	struct recent_map {
		u64 version; /* of its space */
		u64 start, size, shift;
		const struct dso *dso; /* as the map has it */
	} of[PERF_RECORD_MISC_CPUMODE_MASK + 1];
};

static __always_inline void place_sample(struct recent_maps *maps, struct sample *sample)
{
	struct recent_map *recent = &maps->of[sample->record->cpumode];
	const struct space *space = sample_space(sample, sample->record->cpumode);
	u64 ip = sample->record->ip;

	if (unlikely((recent->version != space->version) | (ip - recent->start >= recent->size))) {
		const struct map *map = space_find(space, ip);

		if (unlikely(!map)) {
			sample->dso = NULL;
			sample->offset = ip;
			return;
		}
		recent->version = space->version;
		recent->start = map->start;
		/* The code of a jitdump may lie over any part of another map. */
		recent->size = space->generated && map->dso->kind != DSO_JITDUMP ?
				       0 :
				       map->end - map->start;
		recent->shift = map_offset(map, 0);
		recent->dso = map->dso;
	}
	sample->dso = recent->dso->latest;
	sample->offset = ip + recent->shift;
}

#endif
