/* SPDX-License-Identifier: GPL-2.0 */
/* An address space: maps sorted by start. A pointer to a map lasts until the space next changes. */
#ifndef PERFX_MACHINE_SPACE_H
#define PERFX_MACHINE_SPACE_H

#include "machine/dso.h"

struct map {
	u64 start, end, pgoff;
	struct dso *dso;
	u32 prot, flags;
	bool identity; /* addresses in the binary are the addresses in memory */
};

/* What all of a machine's spaces share. */
struct space_ledger {
	u64 last_version;
	u64 maps;
};

struct space {
	VEC(struct map) maps;
	/*
	 * Spaces of one version hold the same maps, so it can key a cache of look-ups. 0 is empty.
	 */
	u64 version;
	struct space_ledger *ledger;
	u32 users;
};

static inline u64 map_offset(const struct map *map, u64 address)
{
	return map->identity ? address : address - map->start + map->pgoff;
}

static inline u64 map_address(const struct map *map, u64 offset)
{
	return map->identity ? offset : offset + map->start - map->pgoff;
}

/* Kernel maps may overlap; halving exactly this way picks the one that perf picks. */
static inline struct map *space_find(const struct space *space, u64 address)
{
	for (size_t low = 0, high = space->maps.n; low < high;) {
		size_t middle = (low + high) / 2;
		struct map *map = &space->maps.v[middle];

		if (address < map->start)
			high = middle;
		else if (address >= map->end)
			low = middle + 1;
		else
			return map;
	}
	return NULL;
}

struct space *space_new(struct space_ledger *ledger);
void space_put(struct space *space);
/* Trims, splits or drops what the new map covers. */
void space_overlay(struct space *space, const struct map *map);
/* Leaves overlaps as they are. */
void space_insert(struct space *space, const struct map *map);
void space_remove(struct space *space, const struct map *map);
void space_inherit(struct space *space, const struct space *parent);

#endif
