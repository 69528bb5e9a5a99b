// SPDX-License-Identifier: GPL-2.0
#include "symbols/precedence.h"

enum {
	LEFT,
	RIGHT
};

static int side_of(const struct precedence *tree, u32 node)
{
	const struct precedence_node *all = tree->nodes.v;

	return all[all[node].parent].child[RIGHT] == node;
}

/* Hangs @node, which may be none, where @old hangs. */
static void replace(struct precedence *tree, u32 old, u32 node)
{
	struct precedence_node *all = tree->nodes.v;
	u32 parent = all[old].parent;

	if (parent)
		all[parent].child[side_of(tree, old)] = node;
	else
		tree->root = node;
	all[node].parent = parent;
}

/* Rotates @node above its parent. */
static void lift(struct precedence *tree, u32 node)
{
	struct precedence_node *all = tree->nodes.v;
	int side = side_of(tree, node);
	u32 parent = all[node].parent, inner = all[node].child[!side];

	replace(tree, parent, node);
	all[parent].child[side] = inner;
	all[inner].parent = parent;
	all[node].child[!side] = parent;
	all[parent].parent = node;
}

static void part_reds(struct precedence *tree, u32 node)
{
	struct precedence_node *all = tree->nodes.v;

	while (all[all[node].parent].red) {
		u32 parent = all[node].parent, above = all[parent].parent;
		u32 uncle = all[above].child[!side_of(tree, parent)];

		all[above].red = true;
		if (all[uncle].red) {
			all[parent].red = false;
			all[uncle].red = false;
			node = above;
			continue;
		}
		if (side_of(tree, node) != side_of(tree, parent)) {
			lift(tree, node);
			parent = node;
		}
		lift(tree, parent);
		all[parent].red = false;
		break;
	}
	all[tree->root].red = false;
}

static void add(struct precedence *tree, u64 start)
{
	u32 node = tree->nodes.n, *link = &tree->root;
	struct precedence_node *added = vec_add(&tree->nodes);

	added->start = start;
	added->red = true;
	while (*link) {
		struct precedence_node *parent = &tree->nodes.v[*link];

		added->parent = *link;
		link = &parent->child[start >= parent->start];
	}
	*link = node;
	part_reds(tree, node);
}

/* Rebalances as if the paths through @node had one black node too few. */
static void make_up_black(struct precedence *tree, u32 node)
{
	struct precedence_node *all = tree->nodes.v;

	while (node != tree->root && !all[node].red) {
		int side = side_of(tree, node);
		u32 parent = all[node].parent, sibling = all[parent].child[!side];
		u32 near = all[sibling].child[side], far = all[sibling].child[!side];

		if (all[sibling].red || all[far].red) {
			swap(all[sibling].red, all[parent].red);
			lift(tree, sibling);
			if (all[far].red) {
				all[far].red = false;
				return;
			}
		} else if (all[near].red) {
			swap(all[near].red, all[sibling].red);
			lift(tree, near);
		} else {
			all[sibling].red = true;
			node = parent;
		}
	}
	all[node].red = false;
}

static u32 successor(const struct precedence *tree, u32 node)
{
	const struct precedence_node *all = tree->nodes.v;

	if (!all[node].child[RIGHT]) {
		while (all[node].parent && side_of(tree, node) == RIGHT)
			node = all[node].parent;
		return all[node].parent;
	}
	node = all[node].child[RIGHT];
	while (all[node].child[LEFT])
		node = all[node].child[LEFT];
	return node;
}

static void drop(struct precedence *tree, u32 node)
{
	struct precedence_node *all = tree->nodes.v;
	u32 child;

	if (all[node].child[LEFT] && all[node].child[RIGHT]) {
		u32 next = successor(tree, node);

		all[node].start = all[next].start;
		node = next;
	}
	child = all[node].child[LEFT] ?: all[node].child[RIGHT];
	if (child)
		all[child].red = false;
	else
		make_up_black(tree, node);
	replace(tree, node, child);
}

static u32 first_at(const struct precedence *tree, u64 start)
{
	const struct precedence_node *all = tree->nodes.v;
	u32 first = 0;

	for (u32 node = tree->root; node; node = all[node].child[all[node].start < start]) {
		if (all[node].start == start)
			first = node;
	}
	return first;
}

static void catch_up(struct precedence *tree)
{
	vec_extend(&tree->nodes, 1);
	vec_for_each(note, &tree->pending) {
		if (note->change == PRECEDENCE_ADD)
			add(tree, note->start);
		else if (note->change == PRECEDENCE_DROP_FIRST)
			drop(tree, first_at(tree, note->start));
		else
			drop(tree, successor(tree, first_at(tree, note->start)));
	}
	vec_free(&tree->pending);
}

u32 precedence_next(struct precedence *tree, u32 node, u64 addr)
{
	if (node)
		return tree->nodes.v[node].child[addr >= tree->nodes.v[node].start];
	catch_up(tree);
	return tree->root;
}

void precedence_free(struct precedence *tree)
{
	vec_free(&tree->pending);
	vec_free(&tree->nodes);
	tree->root = 0;
}
