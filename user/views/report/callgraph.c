// SPDX-License-Identifier: GPL-2.0
#include "views/report/callgraph.h"

#include "views/report/cell.h"

#define MARGIN		  12
#define STEP		  11 /* one level: a bar or a space, then ten spaces */
#define FLAT_VALUE_MARGIN 11
#define FLAT_MARGIN	  16
#define LABEL_MAX	  1023

struct graph {
	struct sink *out;
	const struct profile *profile;
	const struct graph_options *options;
	int margin;
};

/* Which levels have a bar. As in perf, the levels beyond the 32nd repeat the first ones. */
static u32 bar(u32 level)
{
	return 1U << level % 32;
}

static void put_label(const struct graph *graph, u32 id)
{
	const struct site *site = &graph->profile->sites.v[id];
	struct text *text = &graph->out->text;
	size_t start = text->n;

	if (!site->place.name) {
		text_puts(text, site->ip ? "0x" : "");
		text_hex(text, site->ip, 0);
		return;
	}
	text_puts(text, site->place.name);
	if (graph->options->key != GRAPH_BY_FUNCTION && site->srcline) {
		text_putc(text, ' ');
		text_puts(text, site->srcline);
	}
	if (site->place.symbol->inlined)
		text_puts(text, " (inlined)");
	text->n = min(text->n, start + LABEL_MAX);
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

static void put_bars(const struct graph *graph, u32 depth, u32 bars)
{
	struct text *text = &graph->out->text;
	size_t start = text->n + graph->margin;

	text_repeat(text, ' ', graph->margin + (int)depth * STEP);
	for (u32 level = 0; level < depth; level++) {
		if (bars & bar(level))
			text->v[start + (size_t)level * STEP] = '|';
	}
}

static void put_fork(const struct graph *graph, u32 depth, u32 bars, struct totals value, u64 total)
{
	struct text *text = &graph->out->text;

	put_bars(graph, depth, bars);
	text->n -= STEP - 1;
	text_puts(text, "--");
	put_value(graph, value, total);
	text_puts(text, "--");
}

static void put_branches(const struct graph *graph, const struct call_node *node, u64 total,
			 u32 depth, u32 bars)
{
	bool fractal = graph->options->mode == GRAPH_FRACTAL;
	struct totals rest = { total, node->all.count - node->own.count };
	size_t count = min_t(size_t, node->child_count, graph->options->limit ?: SIZE_MAX);
	struct text *text = &graph->out->text;

	for (size_t i = 0; i < count && sink_drain(graph->out); i++) {
		const struct call_node *child = &node->children[i];

		rest.period -= child->all.period;
		rest.count -= child->all.count;
		put_bars(graph, depth, bars);
		text_putc(text, '\n');
		if (i + 1 == node->child_count && (!fractal || !rest.period))
			bars &= ~bar(depth - 1);
		for (u32 k = 0; k < child->length; k++) {
			if (k)
				put_bars(graph, depth, bars);
			else
				put_fork(graph, depth, bars, child->all, total);
			put_label(graph, child->sites[k]);
			text_putc(text, '\n');
		}
		put_branches(graph, child, fractal ? child->all.period - child->own.period : total,
			     depth + 1, bars | bar(depth));
	}
	if (!fractal || !rest.period || rest.period == total ||
	    (graph->options->value == GRAPH_COUNT && !rest.count))
		return;
	put_fork(graph, depth, bars & ~bar(depth - 1), rest, total);
	text_puts(text, "[...]\n");
}

/*
 * A stretch that every sample of the row passes through needs no percentage. Returns whether it
 * showed.
 */
static bool put_trunk(struct graph *graph, const struct call_node *trunk)
{
	/* The row itself has just named the first function. */
	u32 first = graph->profile->view->starts_with_symbol;
	u32 count = min_t(u64, trunk->length - first, graph->options->limit ?: UINT32_MAX);
	struct text *text = &graph->out->text;

	for (u32 i = 0; i < count; i++) {
		put_bars(graph, 0, 0);
		if (!i) {
			text_puts(text, "|\n");
			put_bars(graph, 0, 0);
			text_puts(text, "---");
			graph->margin += 3;
		}
		put_label(graph, trunk->sites[first + i]);
		text_putc(text, '\n');
	}
	return count;
}

static void put_tree(struct graph *graph, const struct call_node *node, u64 row_period, u64 total)
{
	bool shown = false;

	if (node->child_count == 1 && node->children->all.period == row_period) {
		node = node->children;
		shown = put_trunk(graph, node);
	}
	put_branches(graph, node, graph->options->mode == GRAPH_FRACTAL ? row_period : total, 1,
		     bar(0));
	if (shown || node->child_count)
		text_putc(&graph->out->text, '\n');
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
		put_label(graph, node->sites[i]);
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

static u64 least_shown(const struct hist *hist, const struct view *view)
{
	double least = hist_totals(hist, view)->period * (view->graph.threshold / 100);

	return least < 0x1p64 ? (u64)least : UINT64_MAX;
}

const struct call_node *callgraph_tree(struct calltree *tree, const struct hist *hist,
				       const struct entry *entry)
{
	return calltree_grow(tree, entry, least_shown(hist, tree->profile->view));
}

void print_callgraph(struct sink *out, struct calltree *tree, const struct hist *hist,
		     const struct entry *entry)
{
	const struct view *view = tree->profile->view;
	struct graph graph = { out, tree->profile, &view->graph, MARGIN };
	u64 total = view->hierarchy ? hist_totals(hist, view)->period : hist->all.period;
	const struct call_node *root;

	if (view->graph.mode == GRAPH_NONE || !entry->parts.n)
		return;
	root = callgraph_tree(tree, hist, entry);
	if (view->graph.mode == GRAPH_FLAT || view->graph.mode == GRAPH_FOLDED)
		put_paths(&graph, root, least_shown(hist, view), total);
	else
		put_tree(&graph, root, view->children ? entry->with_children : entry->period,
			 total);
}
