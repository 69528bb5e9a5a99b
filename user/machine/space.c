// SPDX-License-Identifier: GPL-2.0
#include "machine/space.h"

struct space *space_new(struct space_ledger *ledger)
{
	struct space *space = xcalloc(1, sizeof(*space));

	space->ledger = ledger;
	space->users = 1;
	return space;
}

void space_put(struct space *space)
{
	if (!space || --space->users)
		return;
	space->ledger->maps -= space->maps.n;
	vec_free(&space->maps);
	free(space);
}

/* Replaces the maps from @first up to @last with @count others. */
static void splice_maps(struct space *space, size_t first, size_t last, const struct map *maps,
			size_t count)
{
	size_t total = space->maps.n - (last - first) + count;

	vec_reserve(&space->maps, total + 1);
	memmove(space->maps.v + first + count, space->maps.v + last,
		(space->maps.n - last) * sizeof(*maps));
	if (count)
		memcpy(space->maps.v + first, maps, count * sizeof(*maps));
	space->ledger->maps += total - space->maps.n;
	space->maps.n = total;
	space->version = ++space->ledger->last_version;
}

/* The index of the first map that sorts after @map. */
static size_t place_of(const struct space *space, const struct map *map)
{
	size_t low = 0, high = space->maps.n;

	while (low < high) {
		size_t middle = (low + high) / 2;
		const struct map *other = &space->maps.v[middle];

		if (other->start > map->start ||
		    (other->start == map->start && other->end > map->end))
			high = middle;
		else
			low = middle + 1;
	}
	return low;
}

void space_overlay(struct space *space, const struct map *map)
{
	size_t first = place_of(space, map), last = first, count = 0;
	const struct map *old = space->maps.v;
	struct map pieces[3];

	while (first && old[first - 1].end > map->start)
		first--;
	while (last < space->maps.n && old[last].start < map->end)
		last++;
	if (first < last && old[first].start < map->start) {
		pieces[count] = old[first];
		pieces[count++].end = map->start;
	}
	pieces[count++] = *map;
	if (first < last && old[last - 1].end > map->end) {
		pieces[count] = old[last - 1];
		pieces[count].pgoff += map->end - old[last - 1].start;
		pieces[count++].start = map->end;
	}
	splice_maps(space, first, last, pieces, count);
}

void space_insert(struct space *space, const struct map *map)
{
	size_t at = place_of(space, map);

	splice_maps(space, at, at, map, 1);
}

void space_remove(struct space *space, const struct map *map)
{
	size_t at = map - space->maps.v;

	splice_maps(space, at, at + 1, NULL, 0);
}

void space_inherit(struct space *space, const struct space *parent)
{
	if (space->maps.n) {
		vec_for_each(map, &parent->maps)
			space_overlay(space, map);
		return;
	}
	splice_maps(space, 0, 0, parent->maps.v, parent->maps.n);
	space->version = parent->version;
}
