/* SPDX-License-Identifier: GPL-2.0 */
/*
 * An address space: maps that do not overlap, in a persistent balanced tree. Spaces share their
 * nodes, and a change copies only those on its path that another space holds too. So a copy costs
 * O(1), a change O(log n), and neither is seen by any other space.
 *
 * Any thread may read a space that it has been lent. One thread shares, changes and releases them.
 */
#ifndef PERFX_MACHINE_SPACE_H
#define PERFX_MACHINE_SPACE_H

#include "machine/dso.h"

struct map {
	u64 start, end, pgoff;
	const struct dso *dso; /* use map_dso() */
	u32 prot, flags;
	bool identity; /* addresses in the binary are the addresses in memory */
};

struct map_node {
	struct map_node *child[2]; /* below and above the map */
	struct map map;
	u32 users;
	u32 height;
};

/* A zeroed one is empty. */
struct space {
	struct map_node *root;
	/* The functions of jitdumps. They lie over the maps, which a runtime keeps renewing. */
	struct map_node *generated;
	u64 version; /* spaces of one version hold the same maps, so it can key a cache */
};

static inline const struct dso *map_dso(const struct map *map)
{
	return map->dso->latest;
}

static inline u64 map_offset(const struct map *map, u64 address)
{
	return map->identity ? address : address - map->start + map->pgoff;
}

static inline u64 map_address(const struct map *map, u64 offset)
{
	return map->identity ? offset : offset + map->start - map->pgoff;
}

/* The part of @map from @start up to @end. */
struct map map_clip(const struct map *map, u64 start, u64 end);

static inline const struct map *map_tree_find(const struct map_node *node, u64 address)
{
	while (node && address - node->map.start >= node->map.end - node->map.start)
		node = node->child[address >= node->map.start];
	return node ? &node->map : NULL;
}

/* A map that these two return lasts until @space next changes. */
static inline const struct map *space_find(const struct space *space, u64 address)
{
	const struct map *code =
		unlikely(space->generated) ? map_tree_find(space->generated, address) : NULL;

	return code ?: map_tree_find(space->root, address);
}

/* The map at @address, or else the first above it. It leaves out ->generated. */
const struct map *space_next(const struct space *space, u64 address);

#define space_for_each(item, space)                               \
	for (const struct map *item = space_next(space, 0); item; \
	     item = space_next(space, item->end))

/* A snapshot, which the caller releases. */
struct space space_share(const struct space *space);
/* Leaves @space empty. */
void space_release(struct space *space);

/* Both trim, split or drop what they cover. An empty range changes nothing. */
void space_overlay(struct space *space, const struct map *map);
void space_cut(struct space *space, u64 start, u64 end);

/* These three are the same for ->generated. */
const struct map *space_next_generated(const struct space *space, u64 address);
void space_overlay_generated(struct space *space, const struct map *map);
void space_cut_generated(struct space *space, u64 start, u64 end);

#endif
