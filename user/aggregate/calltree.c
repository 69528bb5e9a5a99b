// SPDX-License-Identifier: GPL-2.0
#include "aggregate/calltree.h"

#include <math.h>

/* The walkers that go on to one node. */
struct fork {
	struct call_node node;
	const struct graph_frame *frame;
	size_t first, count;
};

#define NO_NODE UINT32_MAX

/* A walk on its way through the tree, with all that splitting needs in one place. */
struct walker {
	const u32 *at, *end;
	struct totals amount;
	u32 node; /* of the frame at ->at */
};

/* Returns whether all the walkers go on to the same node. */
static bool look_ahead(const struct calltree *tree, struct walker *walkers, size_t count)
{
	bool together = true;

	for (size_t i = 0; i < count; i++) {
		struct walker *walker = &walkers[i];

		walker->node =
			walker->at < walker->end ? tree->node_of_frame[*walker->at] : NO_NODE;
		together &= walker->node == walkers->node;
	}
	return together && walkers->node != NO_NODE;
}

/* The kernel first, as perf loads it; then by path, which is the same in every copy of a recording. */
static int order_binaries(const struct dso *a, const struct dso *b)
{
	if (!a || !b)
		return compare(!!a, !!b);
	return compare(dso_is_kernel_space(b), dso_is_kernel_space(a)) ?:
		       strcmp(a->name, b->name)			       ?:
									 compare(a->index, b->index);
}

/* By falling address or line, as in perf wherever its order is not an accident of pointer values. */
static int order_frames(enum graph_key key, const struct graph_frame *a,
			const struct graph_frame *b)
{
	const struct frame *x = &a->frame, *y = &b->frame;

	if (key == GRAPH_BY_SRCLINE && a->srcline && b->srcline)
		return strcmp(b->srcline, a->srcline);
	if (x->at.dso != y->at.dso)
		return order_binaries(y->at.dso, x->at.dso);
	if (key == GRAPH_BY_ADDRESS || !x->symbol || !y->symbol)
		return compare(y->at.ip, x->at.ip);
	if (x->inlined || y->inlined)
		return strcmp(y->name, x->name);
	return compare(y->symbol->start, x->symbol->start);
}

static int order_forks(const void *left, const void *right, void *context)
{
	const struct graph_options *graph = context;
	const struct fork *a = left, *b = right;
	bool lists_paths = graph->mode == GRAPH_FLAT || graph->mode == GRAPH_FOLDED;

	return (lists_paths ? 0 : compare(b->node.all.period, a->node.all.period)) ?:
		       order_frames(graph->key, a->frame, b->frame);
}

/* Steps over the frames that all the walkers share, and counts them. */
static u32 follow(const struct calltree *tree, struct walker *walkers, size_t count)
{
	u32 length = 0;

	do {
		for (size_t i = 0; i < count; i++)
			walkers[i].at++;
		length++;
	} while (look_ahead(tree, walkers, count));
	return length;
}

/* Of the @length frames that the walkers have just stepped over. */
static const struct branch_counts *count_branches(struct calltree *tree,
						  const struct walker *walkers, size_t count,
						  u32 length)
{
	struct branch_counts *counts = arena_alloc(&tree->arena, length * sizeof(*counts));

	for (const struct walker *walker = walkers; walker < walkers + count; walker++) {
		for (u32 i = 0; i < length; i++) {
			const struct graph_frame *frame =
				&tree->profile->frames.v[(walker->at - length)[i]];

			branch_counts_add(&counts[i], frame->mark, frame->frame.at.ip,
					  walker->amount.count);
		}
	}
	return counts;
}

struct forks {
	struct fork *v;
	size_t n, cap;
};

/* Sums up each fork, and counts the walkers that end here as @node's own. */
static void find_forks(struct calltree *tree, struct call_node *node, const struct walker *walkers,
		       size_t count, struct forks *forks)
{
	for (const struct walker *walker = walkers; walker < walkers + count; walker++) {
		struct fork *fork;

		if (walker->node == NO_NODE) {
			totals_add(&node->own, walker->amount);
			continue;
		}
		if (!tree->fork_of_node[walker->node]) {
			fork = vec_add(forks);
			fork->node.frames = walker->at;
			fork->frame = &tree->profile->frames.v[*walker->at];
			tree->fork_of_node[walker->node] = forks->n;
		}
		fork = &forks->v[tree->fork_of_node[walker->node] - 1];
		totals_add(&fork->node.all, walker->amount);
		fork->count++;
	}
}

/* Drops the forks lighter than @least, and puts the walkers of each other one side by side. */
static void split(struct calltree *tree, struct walker *walkers, size_t count, struct forks *forks,
		  double least)
{
	size_t placed = 0, kept = 0;

	vec_for_each(fork, forks) {
		bool keep = (double)fork->node.all.period >= least;

		tree->fork_of_node[fork->frame->node] = keep ? kept + 1 : 0;
		if (!keep)
			continue;
		fork->first = placed;
		placed += fork->count;
		fork->count = 0;
		forks->v[kept++] = *fork;
	}
	forks->n = kept;
	for (size_t i = 0; i < count && kept; i++) {
		u32 number = walkers[i].node == NO_NODE ? 0 : tree->fork_of_node[walkers[i].node];

		if (number)
			tree->spare.v[forks->v[number - 1].first + forks->v[number - 1].count++] =
				walkers[i];
	}
	memcpy(walkers, tree->spare.v, placed * sizeof(*walkers));
	vec_for_each(fork, forks)
		tree->fork_of_node[fork->frame->node] = 0;
}

static void grow(struct calltree *tree, struct call_node *node, struct walker *walkers,
		 size_t count)
{
	const struct graph_options *graph = &tree->profile->view->graph;
	struct forks forks = {};
	double least = (double)tree->least;

	find_forks(tree, node, walkers, count, &forks);
	if (graph->mode == GRAPH_FRACTAL)
		least = ceil((node->all.period - node->own.period) * (graph->threshold / 100.0));
	split(tree, walkers, count, &forks, least);
	node->child_count = forks.n;
	sort_stable(forks.v, forks.n, sizeof(*forks.v), order_forks, (void *)graph);
	node->children = arena_alloc(&tree->arena, forks.n * sizeof(*node->children));
	for (size_t i = 0; i < forks.n; i++) {
		const struct fork *fork = &forks.v[i];
		struct call_node *child = &node->children[i];

		*child = fork->node;
		child->parent = node;
		child->length = follow(tree, walkers + fork->first, fork->count);
		if (tree->profile->view->branch_history)
			child->counts = count_branches(tree, walkers + fork->first, fork->count,
						       child->length);
		grow(tree, child, walkers + fork->first, fork->count);
	}
	vec_free(&forks);
}

static void prepare(struct calltree *tree)
{
	const struct profile *profile = tree->profile;

	tree->fork_of_node = xcalloc(profile->nodes.items.n, sizeof(u32));
	tree->node_of_frame = xcalloc(profile->frames.n, sizeof(u32));
	for (size_t i = 0; i < profile->frames.n; i++)
		tree->node_of_frame[i] = profile->frames.v[i].node;
}

const struct call_node *calltree_grow(struct calltree *tree, const struct entry *entry, u64 least)
{
	struct call_node *root;

	arena_free(&tree->arena);
	root = arena_alloc(&tree->arena, sizeof(*root));
	if (!entry->parts.n || (entry->amounts.with_children < least &&
				tree->profile->view->graph.mode != GRAPH_FRACTAL))
		return root;
	if (!tree->fork_of_node)
		prepare(tree);
	tree->least = least;
	vec_reserve(&tree->walkers, entry->parts.n);
	vec_reserve(&tree->spare, entry->parts.n);
	for (size_t i = 0; i < entry->parts.n; i++) {
		const struct walk_part *part = &entry->parts.v[i];
		const struct walk *walk = &tree->profile->walks.v[part->walk];
		struct walker *walker = &tree->walkers.v[i];

		*walker = (struct walker){ walk->frames + part->from,
					   walk->frames + walk->length,
					   { walk->period, walk->count },
					   NO_NODE };
		__builtin_prefetch(walker->at);
		totals_add(&root->all, walker->amount);
	}
	look_ahead(tree, tree->walkers.v, entry->parts.n);
	grow(tree, root, tree->walkers.v, entry->parts.n);
	return root;
}

void calltree_free(struct calltree *tree)
{
	arena_free(&tree->arena);
	vec_free(&tree->walkers);
	vec_free(&tree->spare);
	free(tree->fork_of_node);
	free(tree->node_of_frame);
}
