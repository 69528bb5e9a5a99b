// SPDX-License-Identifier: GPL-2.0
#include "profile/calltree.h"

#include <math.h>

/* The parts that go on to one node. */
struct fork {
	struct call_node node;
	const struct site *site;
	size_t first, count;
};

static const struct site *next_site(const struct calltree *tree, const struct walk_part *part)
{
	const struct walk *walk = &tree->profile->walks.v[part->walk];

	return part->from < walk->length ? &tree->profile->sites.v[walk->sites[part->from]] : NULL;
}

static void count_walk(struct totals *totals, const struct walk *walk)
{
	totals->period += walk->period;
	totals->count += walk->count;
}

/* By falling address or line, as in perf wherever its order is not an accident of pointer values. */
static int order_sites(enum graph_key key, const struct site *a, const struct site *b)
{
	const struct place *x = &a->place, *y = &b->place;

	if (key == GRAPH_BY_SRCLINE && a->srcline && b->srcline)
		return strcmp(b->srcline, a->srcline);
	if (x->dso != y->dso)
		return compare(y->dso ? y->dso->index + 1 : 0, x->dso ? x->dso->index + 1 : 0);
	if (key == GRAPH_BY_ADDRESS || !x->symbol || !y->symbol)
		return compare(b->ip, a->ip);
	if (x->symbol->inlined || y->symbol->inlined)
		return strcmp(y->name, x->name);
	return compare(y->symbol->start, x->symbol->start);
}

static int order_forks(const void *left, const void *right, void *context)
{
	const struct graph_options *graph = context;
	const struct fork *a = left, *b = right;
	bool lists_paths = graph->mode == GRAPH_FLAT || graph->mode == GRAPH_FOLDED;

	return (lists_paths ? 0 : compare(b->node.all.period, a->node.all.period)) ?:
		       order_sites(graph->key, a->site, b->site);
}

/* Steps over the sites that all the parts share. */
static u32 follow(const struct calltree *tree, struct walk_part *parts, size_t count)
{
	for (u32 length = 1;; length++) {
		const struct site *first;

		for (size_t i = 0; i < count; i++)
			parts[i].from++;
		first = next_site(tree, parts);
		for (size_t i = 0; i < count; i++) {
			const struct site *site = next_site(tree, &parts[i]);

			if (!site || !first || site->node != first->node)
				return length;
		}
	}
}

struct forks {
	struct fork *v;
	size_t n, cap;
};

/* Puts the parts of each fork next to each other, and counts those that end here as @node's own. */
static void split(struct calltree *tree, struct call_node *node, struct walk_part *parts,
		  size_t count, struct forks *forks)
{
	size_t placed = 0;

	for (size_t i = 0; i < count; i++) {
		const struct walk *walk = &tree->profile->walks.v[parts[i].walk];
		const struct site *site = next_site(tree, &parts[i]);
		u32 *number = site ? &tree->fork_of_node[site->node] : NULL;

		if (!site) {
			count_walk(&node->own, walk);
			continue;
		}
		if (!*number) {
			vec_push(forks, ((struct fork){ .node.sites = walk->sites + parts[i].from,
							.site = site }));
			*number = forks->n;
		}
		count_walk(&forks->v[*number - 1].node.all, walk);
		forks->v[*number - 1].count++;
	}
	vec_for_each(fork, forks) {
		fork->first = placed;
		placed += fork->count;
		fork->count = 0;
	}
	memcpy(tree->spare, parts, count * sizeof(*parts));
	for (size_t i = 0; i < count && forks->v; i++) {
		const struct site *site = next_site(tree, &tree->spare[i]);
		struct fork *fork = site ? &forks->v[tree->fork_of_node[site->node] - 1] : NULL;

		if (fork)
			parts[fork->first + fork->count++] = tree->spare[i];
	}
	vec_for_each(fork, forks)
		tree->fork_of_node[fork->site->node] = 0;
}

static void grow(struct calltree *tree, struct call_node *node, struct walk_part *parts,
		 size_t count)
{
	const struct graph_options *graph = &tree->profile->view->graph;
	struct forks forks = {};
	double least = (double)tree->least;

	split(tree, node, parts, count, &forks);
	if (graph->mode == GRAPH_FRACTAL)
		least = ceil((node->all.period - node->own.period) * (graph->threshold / 100.0));
	vec_for_each(fork, &forks) {
		if ((double)fork->node.all.period >= least)
			forks.v[node->child_count++] = *fork;
	}
	forks.n = node->child_count;
	sort_stable(forks.v, forks.n, sizeof(*forks.v), order_forks, (void *)graph);
	node->children = arena_alloc(&tree->arena, forks.n * sizeof(*node->children));
	for (size_t i = 0; i < forks.n; i++) {
		const struct fork *fork = &forks.v[i];
		struct call_node *child = &node->children[i];

		*child = fork->node;
		child->parent = node;
		child->length = follow(tree, parts + fork->first, fork->count);
		grow(tree, child, parts + fork->first, fork->count);
	}
	vec_free(&forks);
}

const struct call_node *calltree_grow(struct calltree *tree, const struct entry *entry, u64 least)
{
	size_t count = entry->parts.n, size = count * sizeof(*entry->parts.v);
	struct call_node *root;

	arena_free(&tree->arena);
	root = arena_alloc(&tree->arena, sizeof(*root));
	vec_for_each(part, &entry->parts)
		count_walk(&root->all, &tree->profile->walks.v[part->walk]);
	if (!count ||
	    (root->all.period < least && tree->profile->view->graph.mode != GRAPH_FRACTAL))
		return root;
	if (!tree->fork_of_node)
		tree->fork_of_node = xcalloc(tree->profile->nodes.items.n, sizeof(u32));
	tree->least = least;
	tree->spare = arena_alloc(&tree->arena, size);
	grow(tree, root, arena_copy(&tree->arena, entry->parts.v, size), count);
	return root;
}

void calltree_free(struct calltree *tree)
{
	arena_free(&tree->arena);
	free(tree->fork_of_node);
}
