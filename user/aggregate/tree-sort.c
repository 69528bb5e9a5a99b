// SPDX-License-Identifier: GPL-2.0
#include "aggregate/tree-sort.h"

#include "base/alloc.h"

struct node {
	struct node *child[2];
	void *item;
	bool red;
};

struct insertion {
	struct node *node;
	int (*order)(const void *a, const void *b, void *context);
	void *context;
};

static bool is_red(const struct node *node)
{
	return node && node->red;
}

/* Lifts the child on @side, and returns it. */
static struct node *rotate(struct node *node, bool side)
{
	struct node *lifted = node->child[side];

	node->child[side] = lifted->child[!side];
	lifted->child[!side] = node;
	return lifted;
}

/* Mends a red child with a red child of its own, on @side of @node. */
static struct node *rebalance(struct node *node, bool side)
{
	struct node *child = node->child[side];

	if (!child->red || (!is_red(child->child[0]) && !is_red(child->child[1])))
		return node;
	node->red = true;
	if (is_red(node->child[!side])) {
		node->child[0]->red = false;
		node->child[1]->red = false;
		return node;
	}
	if (is_red(child->child[!side]))
		node->child[side] = rotate(child, !side);
	node = rotate(node, side);
	node->red = false;
	return node;
}

static struct node *insert(struct node *node, const struct insertion *new)
{
	bool side;

	if (!node)
		return new->node;
	side = new->order(&new->node->item, &node->item, new->context) >= 0;
	node->child[side] = insert(node->child[side], new);
	return rebalance(node, side);
}

static void **flatten(const struct node *node, void **to)
{
	for (; node; node = node->child[1]) {
		to = flatten(node->child[0], to);
		*to++ = node->item;
	}
	return to;
}

void sort_by_tree(void **items, size_t count,
		  int (*order)(const void *a, const void *b, void *context), void *context)
{
	struct node *nodes = xcalloc(count, sizeof(*nodes)), *root = NULL;

	for (size_t i = 0; i < count; i++) {
		nodes[i] = (struct node){ .item = items[i], .red = true };
		root = insert(root, &(struct insertion){ &nodes[i], order, context });
		root->red = false;
	}
	flatten(root, items);
	free(nodes);
}
