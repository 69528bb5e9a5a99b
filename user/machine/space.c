// SPDX-License-Identifier: GPL-2.0
/*
 * An AVL tree that is changed by splitting and joining. A function that is passed a tree takes over
 * that reference, and one that returns a tree hands a reference out.
 */
#include "machine/space.h"

#include <stdatomic.h>

enum side {
	BELOW,
	ABOVE
};

/* A tree, in the two parts on either side of an address. */
struct halves {
	struct map_node *of[2];
};

/* NOLINTBEGIN(misc-no-recursion): the depth is the height of a balanced tree */

static struct map_node *node_get(struct map_node *node)
{
	if (node)
		node->users++;
	return node;
}

static void node_put(struct map_node *node)
{
	if (!node || --node->users)
		return;
	node_put(node->child[BELOW]);
	node_put(node->child[ABOVE]);
	free(node);
}

static struct map_node *node_new(struct map map)
{
	const struct map_node node = { .map = map, .users = 1, .height = 1 };

	return xmemdup(&node, sizeof(node));
}

/* The same tree, with a root that may be written to. */
static struct map_node *unshare(struct map_node *node)
{
	struct map_node *copy;

	if (node->users == 1)
		return node;
	node->users--;
	copy = node_new(node->map);
	copy->child[BELOW] = node_get(node->child[BELOW]);
	copy->child[ABOVE] = node_get(node->child[ABOVE]);
	copy->height = node->height;
	return copy;
}

static u32 height(const struct map_node *node)
{
	return node ? node->height : 0;
}

static struct map_node *measure(struct map_node *node)
{
	node->height = 1 + max(height(node->child[BELOW]), height(node->child[ABOVE]));
	return node;
}

/* Makes the child on @side of an unshared node the root. */
static struct map_node *lift(struct map_node *node, enum side side)
{
	struct map_node *lifted = unshare(node->child[side]);

	node->child[side] = lifted->child[!side];
	lifted->child[!side] = measure(node);
	return measure(lifted);
}

/* For an unshared node that may be too high by one on @side. */
static struct map_node *balance(struct map_node *node, enum side side)
{
	struct map_node *child = node->child[side];

	if (height(child) <= height(node->child[!side]) + 1)
		return measure(node);
	if (height(child->child[!side]) > height(child->child[side]))
		node->child[side] = lift(unshare(child), !side);
	return lift(node, side);
}

/* Puts an unshared node, whose own children have been taken, between two trees. */
static struct map_node *join(struct halves trees, struct map_node *middle)
{
	enum side tall = height(trees.of[ABOVE]) > height(trees.of[BELOW]);
	struct map_node *root;

	if (height(trees.of[tall]) <= height(trees.of[!tall]) + 1) {
		middle->child[BELOW] = trees.of[BELOW];
		middle->child[ABOVE] = trees.of[ABOVE];
		return measure(middle);
	}
	root = unshare(trees.of[tall]);
	trees.of[tall] = root->child[!tall];
	root->child[!tall] = join(trees, middle);
	return balance(root, !tall);
}

/* A map that straddles @address is cut in two. */
static struct halves split(struct map_node *node, u64 address)
{
	struct map_node *below, *above, *upper;
	struct halves parts = {};

	if (!node)
		return parts;
	node = unshare(node);
	below = node->child[BELOW];
	above = node->child[ABOVE];
	if (address <= node->map.start) {
		parts = split(below, address);
		parts.of[ABOVE] = join((struct halves){ { parts.of[ABOVE], above } }, node);
	} else if (address >= node->map.end) {
		parts = split(above, address);
		parts.of[BELOW] = join((struct halves){ { below, parts.of[BELOW] } }, node);
	} else {
		upper = node_new(map_clip(&node->map, address, UINT64_MAX));
		node->map.end = address;
		parts.of[BELOW] = join((struct halves){ { below, NULL } }, node);
		parts.of[ABOVE] = join((struct halves){ { NULL, above } }, upper);
	}
	return parts;
}

/* NOLINTEND(misc-no-recursion) */

static struct halves around(struct map_node *tree, u64 start, u64 end)
{
	struct halves low = split(tree, start), high = split(low.of[ABOVE], end);

	node_put(high.of[BELOW]);
	return (struct halves){ { low.of[BELOW], high.of[ABOVE] } };
}

struct map map_clip(const struct map *map, u64 start, u64 end)
{
	struct map part = *map;

	part.start = max(map->start, start);
	part.end = min(map->end, end);
	part.pgoff += part.start - map->start;
	return part;
}

static const struct map *tree_next(const struct map_node *node, u64 address)
{
	const struct map *next = NULL;

	for (; node; node = node->child[address >= node->map.end]) {
		if (address < node->map.end)
			next = &node->map;
	}
	return next;
}

const struct map *space_next(const struct space *space, u64 address)
{
	return tree_next(space->root, address);
}

const struct map *space_next_generated(const struct space *space, u64 address)
{
	return tree_next(space->generated, address);
}

struct space space_share(const struct space *space)
{
	return (struct space){ node_get(space->root), node_get(space->generated), space->version };
}

void space_release(struct space *space)
{
	node_put(space->root);
	node_put(space->generated);
	*space = (struct space){};
}

static void renew_version(struct space *space)
{
	static _Atomic u64 last_version;

	space->version = ++last_version;
}

static void overlay(struct space *space, struct map_node **tree, const struct map *map)
{
	struct map_node *node;

	if (map->start >= map->end)
		return;
	node = node_new(*map);
	*tree = join(around(*tree, node->map.start, node->map.end), node);
	renew_version(space);
}

static void cut(struct space *space, struct map_node **tree, u64 start, u64 end)
{
	const struct map *next = tree_next(*tree, end);
	struct map_node *node;

	if (start >= end)
		return;
	if (next) {
		/* Joining takes a map for the middle. */
		node = node_new(map_clip(next, end, UINT64_MAX));
		*tree = join(around(*tree, start, node->map.end), node);
	} else {
		*tree = around(*tree, start, UINT64_MAX).of[BELOW];
	}
	renew_version(space);
}

void space_overlay(struct space *space, const struct map *map)
{
	overlay(space, &space->root, map);
}

void space_cut(struct space *space, u64 start, u64 end)
{
	cut(space, &space->root, start, end);
}

void space_overlay_generated(struct space *space, const struct map *map)
{
	overlay(space, &space->generated, map);
}

void space_cut_generated(struct space *space, u64 start, u64 end)
{
	if (space->generated)
		cut(space, &space->generated, start, end);
}
