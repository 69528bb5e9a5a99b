// SPDX-License-Identifier: GPL-2.0
/* Random changes to spaces that share their nodes, against an array for each. */
#include "machine/space.h"

#include "unit.h"

#define ADDRESSES 512
#define SPACES	  8
#define STEPS	  20000

struct twin {
	struct space space;
	u64 offsets[ADDRESSES]; /* 0 where nothing is mapped */
};

static u32 checked_height(const struct map_node *node)
{
	u32 below, above;

	if (!node)
		return 0;
	below = checked_height(node->child[0]);
	above = checked_height(node->child[1]);
	EXPECT(below <= above + 1 && above <= below + 1);
	return 1 + (below > above ? below : above);
}

static void check(const struct twin *twin)
{
	u64 listed = 0, mapped = 0;

	for (u64 at = 0; at < ADDRESSES; at++) {
		const struct map *map = space_find(&twin->space, at);

		EXPECT((map ? map_offset(map, at) : 0) == twin->offsets[at]);
		mapped += !!map;
	}
	space_for_each(map, &twin->space)
		listed += map->end - map->start;
	EXPECT(listed == mapped);
	checked_height(twin->space.root);
}

static void change(struct twin *twin, u64 *seed, u64 pgoff)
{
	u32 length = random_below(seed, random_below(seed, 20) ? 6 : 200);
	u32 start = random_below(seed, ADDRESSES - length);
	struct map map = { .start = start, .end = start + length, .pgoff = pgoff };
	bool cuts = !random_below(seed, 4);

	if (cuts)
		space_cut(&twin->space, map.start, map.end);
	else
		space_overlay(&twin->space, &map);
	for (u32 i = 0; i < length; i++)
		twin->offsets[start + i] = cuts ? 0 : pgoff + i;
}

int main(void)
{
	static struct twin twins[SPACES];
	u64 seed = 1;

	for (u64 step = 1; step <= STEPS; step++) {
		struct twin *twin = &twins[random_below(&seed, SPACES)];

		if (random_below(&seed, 30)) {
			change(twin, &seed, step * ADDRESSES);
		} else {
			const struct twin *parent = &twins[random_below(&seed, SPACES)];
			struct space shared = space_share(&parent->space);

			space_release(&twin->space);
			*twin = *parent;
			twin->space = shared;
		}
		check(&twins[step % SPACES]);
	}
	for (size_t i = 0; i < SPACES; i++)
		space_release(&twins[i].space);
	printf("%d steps\n", STEPS);
	return 0;
}
