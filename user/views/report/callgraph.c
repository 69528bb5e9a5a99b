// SPDX-License-Identifier: GPL-2.0
#include "views/report/callgraph.h"

#include "views/report/cell.h"

#define MARGIN		  12
#define DISTINCT_LEVELS	  32
#define STEM_MARK	  "---"
#define STEP		  11 /* one level: a bar or a space, then ten spaces */
#define FLAT_VALUE_MARGIN 11
#define FLAT_MARGIN	  16
#define LABEL_MAX	  1023

struct graph {
	struct sink *out;
	const struct profile *profile;
	const struct graph_options *options;
	int margin;
	/* For each level that is open, whether a line runs down from it to a later branch. */
	VEC(bool) continues;
};

void text_whole_graph_label(struct text *text, const struct graph_frame *shown)
{
	const struct frame *frame = &shown->frame;

	if (!frame->name) {
		text_puts(text, frame->at.ip ? "0x" : "");
		text_hex(text, frame->at.ip, 0);
		return;
	}
	text_puts(text, frame->name);
	if (shown->srcline) {
		text_putc(text, ' ');
		text_puts(text, shown->srcline);
	}
	if (frame->inlined)
		text_puts(text, " (inlined)");
}

void text_graph_label(struct text *text, const struct graph_frame *shown)
{
	size_t start = text->n;

	text_whole_graph_label(text, shown);
	text->n = min(text->n, start + LABEL_MAX);
}

static void put_label(const struct graph *graph, u32 id)
{
	struct text *text = &graph->out->text;
	size_t start = text->n;

	text_graph_label(text, &graph->profile->frames.v[id]);
	sink_escape(graph->out, text, start);
}

static void put_value(const struct graph *graph, struct totals value, u64 total)
{
	double percent = total ? value.period * 100.0 / total : 0;
	struct text *text = &graph->out->text;
	bool coloured;

	if (graph->options->value != GRAPH_PERCENT) {
		text_u64(text, graph->options->value == GRAPH_COUNT ? value.count : value.period,
			 0);
		return;
	}
	coloured = cell_colour(graph->out, percent);
	cell_decimal(text, percent, 0);
	text_putc(text, '%');
	if (coloured)
		sink_colour(graph->out, COLOUR_RESET);
}

/* In perf's graphs, columns that are 32 levels apart all look as the innermost of them does. */
static bool has_line(const struct graph *graph, size_t level)
{
	size_t below = graph->continues.n - 1 - level;

	return graph->continues.v[level + below - below % DISTINCT_LEVELS];
}

/* The start of a line: the margin, and a column for each open level. */
static void put_levels(const struct graph *graph)
{
	struct text *text = &graph->out->text;
	size_t start = text->n + graph->margin;

	text_repeat(text, ' ', graph->margin + (int)graph->continues.n * STEP);
	for (size_t level = 0; level < graph->continues.n; level++) {
		if (has_line(graph, level))
			text->v[start + level * STEP] = '|';
	}
}

/* The same, with the innermost column turned into the fork to a branch. */
static void put_fork(const struct graph *graph, struct totals value, u64 total)
{
	struct text *text = &graph->out->text;

	put_levels(graph);
	text->n -= STEP - 1;
	text_puts(text, "--");
	put_value(graph, value, total);
	text_puts(text, "--");
}

/* Frames that follow each other without a fork, one on each line. The first line is begun. */
static void put_stretch(const struct graph *graph, const u32 *frames, size_t count,
			const struct branch_counts *counts)
{
	for (size_t i = 0; i < count; i++) {
		if (i)
			put_levels(graph);
		put_label(graph, frames[i]);
		if (counts)
			text_branch_counts(&graph->out->text, &counts[i]);
		text_putc(&graph->out->text, '\n');
	}
}

static size_t within_limit(const struct graph *graph, size_t count)
{
	return min_t(size_t, count, graph->options->limit ?: SIZE_MAX);
}

/* What a fractal's branches leave of the whole that they share. Other graphs do not show that. */
static struct totals left_over(const struct graph *graph, const struct call_node *node, u64 total)
{
	struct totals rest = { total, node->all.count - node->own.count };

	if (graph->options->mode != GRAPH_FRACTAL || !node->child_count)
		return (struct totals){};
	for (size_t i = 0; i < within_limit(graph, node->child_count); i++) {
		rest.period -= node->children[i].all.period;
		rest.count -= node->children[i].all.count;
	}
	return rest;
}

/* Opens a level under @node, whose branches show their shares of @total. */
static void put_level(struct graph *graph, const struct call_node *node, u64 total)
{
	bool is_fractal = graph->options->mode == GRAPH_FRACTAL;
	struct totals rest = left_over(graph, node, total);
	size_t level = graph->continues.n;

	vec_push(&graph->continues, true);
	for (size_t i = 0; i < within_limit(graph, node->child_count) && sink_drain(graph->out);
	     i++) {
		const struct call_node *branch = &node->children[i];

		put_levels(graph);
		text_putc(&graph->out->text, '\n');
		graph->continues.v[level] = i + 1 < node->child_count || rest.period;
		put_fork(graph, branch->all, total);
		put_stretch(graph, branch->frames, branch->length, branch->counts);
		put_level(graph, branch,
			  is_fractal ? branch->all.period - branch->own.period : total);
	}
	if (rest.period && rest.period != total &&
	    (rest.count || graph->options->value != GRAPH_COUNT)) {
		graph->continues.v[level] = false;
		put_fork(graph, rest, total);
		text_puts(&graph->out->text, "[...]\n");
	}
	graph->continues.n = level;
}

/* Frames that all of a row's samples pass through need no share. What follows hangs from them. */
static void put_stem(struct graph *graph, const struct call_node *node, size_t first, size_t count)
{
	put_levels(graph);
	text_puts(&graph->out->text, "|\n");
	put_levels(graph);
	text_puts(&graph->out->text, STEM_MARK);
	graph->margin += strlen(STEM_MARK);
	put_stretch(graph, node->frames + first, count, node->counts ? node->counts + first : NULL);
}

static void put_tree(struct graph *graph, const struct call_node *root, u64 row_period, u64 total)
{
	bool has_stem = root->child_count == 1 && root->children->all.period == row_period;
	const struct call_node *top = has_stem ? root->children : root;
	/* A row that starts with its symbol has just named the first frame. */
	size_t named = graph->profile->view->starts_with_symbol;
	size_t stem = has_stem ? within_limit(graph, top->length - named) : 0;

	if (stem)
		put_stem(graph, top, named, stem);
	put_level(graph, top, graph->options->mode == GRAPH_FRACTAL ? row_period : total);
	if (stem || top->child_count)
		text_putc(&graph->out->text, '\n');
	vec_free(&graph->continues);
}

struct ends {
	const struct call_node **v;
	size_t n, cap;
};

static void find_ends(const struct call_node *node, u64 least, struct ends *ends)
{
	for (size_t i = 0; i < node->child_count; i++)
		find_ends(&node->children[i], least, ends);
	if (node->parent && node->own.period && node->own.period >= least)
		vec_push(ends, node);
}

static int order_ends(const void *a, const void *b, void *context __maybe_unused)
{
	u64 left = (*(const struct call_node *const *)a)->own.period;
	u64 right = (*(const struct call_node *const *)b)->own.period;

	return compare(right, left);
}

static void put_path(const struct graph *graph, const struct call_node *node)
{
	struct text *text = &graph->out->text;

	if (!node->parent)
		return;
	put_path(graph, node->parent);
	for (u32 i = 0; i < node->length; i++) {
		if (graph->options->mode == GRAPH_FLAT)
			text_repeat(text, ' ', FLAT_MARGIN);
		else if (i || node->parent->parent)
			text_puts(text, graph->profile->view->separator ?: ";");
		put_label(graph, node->frames[i]);
		if (graph->options->mode == GRAPH_FLAT)
			text_putc(text, '\n');
	}
}

static void put_paths(const struct graph *graph, const struct call_node *root, u64 least, u64 total)
{
	bool flat = graph->options->mode == GRAPH_FLAT;
	struct text *text = &graph->out->text;
	struct ends ends = {};

	find_ends(root, least, &ends);
	sort_stable(ends.v, ends.n, sizeof(*ends.v), order_ends, NULL);
	ends.n = min_t(size_t, ends.n, graph->options->limit ?: SIZE_MAX);
	for (size_t i = 0; i < ends.n && sink_drain(graph->out); i++) {
		text_repeat(text, ' ', flat ? FLAT_VALUE_MARGIN : 0);
		put_value(graph, flat ? ends.v[i]->all : ends.v[i]->own, total);
		text_putc(text, flat ? '\n' : ' ');
		put_path(graph, ends.v[i]);
		text_putc(text, '\n');
	}
	vec_free(&ends);
}

u64 callgraph_least(const struct hist *hist, const struct view *view)
{
	double least = hist_totals(hist, view)->period * (view->graph.threshold / 100);

	return least < 0x1p64 ? (u64)least : UINT64_MAX;
}

const struct call_node *callgraph_tree(struct calltree *tree, const struct hist *hist,
				       const struct entry *entry)
{
	return calltree_grow(tree, entry, callgraph_least(hist, tree->profile->view));
}

void print_callgraph(struct sink *out, struct calltree *tree, const struct hist *hist,
		     const struct entry *entry)
{
	const struct view *view = tree->profile->view;
	struct graph graph = { out, tree->profile, &view->graph, .margin = MARGIN };
	u64 total = view->hierarchy ? hist_totals(hist, view)->period : hist->all.period;
	const struct call_node *root;

	if (view->graph.mode == GRAPH_NONE || !entry->parts.n)
		return;
	root = callgraph_tree(tree, hist, entry);
	if (view->graph.mode == GRAPH_FLAT || view->graph.mode == GRAPH_FOLDED)
		put_paths(&graph, root, callgraph_least(hist, view), total);
	else
		put_tree(&graph, root,
			 view->children ? entry->amounts.with_children : entry->amounts.period,
			 total);
}
