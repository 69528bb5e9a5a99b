// SPDX-License-Identifier: GPL-2.0
#include "views/tui/outline.h"

#include "views/report/callgraph.h"

struct lister {
	struct outline *outline;
	const struct sheet *sheet;
	const struct hist *hist;
};

u64 graph_frame_id(const struct graph_frame *shown)
{
	const struct frame *frame = &shown->frame;

	return hash_mix(hash_mix((uintptr_t)frame->name ?: frame->at.ip, (uintptr_t)frame->at.dso),
			(uintptr_t)shown->srcline);
}

void outline_set(struct outline *outline, u64 id, enum opening opening)
{
	table_put(&outline->openings, id, (void *)(uintptr_t)opening);
}

void outline_set_all(struct outline *outline, bool open)
{
	table_free(&outline->openings);
	outline->is_all_open = open;
}

static enum opening opening_of(const struct outline *outline, u64 id, enum opening otherwise)
{
	return (uintptr_t)table_get(&outline->openings, id) ?: otherwise;
}

static enum opening inherited(enum opening opening)
{
	return opening == OPENED_WHOLLY ? OPENED_WHOLLY : CLOSED;
}

static char mark_of(bool has_more, enum opening opening)
{
	return (char)(!has_more ? ' ' : opening == CLOSED ? '+' : '-');
}

/* A branch that is the only one needs no key press of its own. */
static void list_branches(struct lister *job, struct outline_line above,
			  const struct call_node *node, enum opening opening)
{
	const struct profile *profile = &job->sheet->profile;
	const enum opening usual =
		node->child_count == 1 && opening == OPENED ? OPENED : inherited(opening);

	for (size_t i = 0; i < node->child_count; i++) {
		const struct call_node *branch = &node->children[i];
		struct outline_line line = { above.entry, branch, .whole = above.whole,
					     .depth = above.depth + 1 };
		enum opening own;

		line.id = hash_mix(above.id, graph_frame_id(&profile->frames.v[*branch->frames]));
		own = opening_of(job->outline, line.id, usual);
		line.mark = mark_of(branch->length > 1 || branch->child_count, own);
		vec_push(&job->outline->lines, line);
		if (own == CLOSED)
			continue;
		line.mark = ' ';
		for (line.step = 1; line.step < branch->length; line.step++) {
			line.id = hash_mix(
				line.id,
				graph_frame_id(&profile->frames.v[branch->frames[line.step]]));
			vec_push(&job->outline->lines, line);
		}
		if (profile->view->graph.mode == GRAPH_FRACTAL)
			line.whole = branch->all.period - branch->own.period;
		list_branches(job, line, branch, own);
	}
}

static u64 row_period(const struct view *view, const struct entry *entry)
{
	return view->children ? entry->amounts.with_children : entry->amounts.period;
}

/* A row that is itself below the threshold has a tree only if the user opens that very row. */
static const struct call_node *tree_of(struct lister *job, const struct entry *entry)
{
	const struct view *view = &job->sheet->view;
	struct outline *outline = job->outline;
	const struct call_node *root = table_get(&outline->trees, (uintptr_t)entry);
	u64 least = callgraph_least(job->hist, view);

	if (root)
		return root;
	if (row_period(view, entry) < least)
		least = (u64)(row_period(view, entry) * min(view->graph.threshold / 100, 1.0));
	outline->tree.profile = &job->sheet->profile;
	root = calltree_grow(&outline->tree, entry, least);
	arena_absorb(&outline->arena, &outline->tree.arena);
	table_put(&outline->trees, (uintptr_t)entry, (void *)root);
	return root;
}

static u64 row_id(const struct columns *keys, const struct entry *entry, u64 id)
{
	for (size_t i = 0; i < keys->n; i++)
		id = hash_mix(id + 1, cell_hash(entry_cell(entry, &keys->v[i])));
	return id;
}

static void list_rows(struct lister *job, const struct entry *parent, u64 id, u32 depth,
		      enum opening usual)
{
	const struct view *view = &job->sheet->view;
	const u64 least = callgraph_least(job->hist, view);
	struct columns level;

	view_level(view, job->hist->event, depth, &level);
	for (size_t i = 0; i < parent->children.n; i++) {
		const struct entry *entry = entry_child(parent, i);
		const bool has_tree = view->graph.mode != GRAPH_NONE && entry->parts.n &&
				      (entry->longest_part || view->hierarchy);
		struct outline_line line = { entry, .depth = depth };
		enum opening own;

		if (!sheet_passes(job->sheet, entry) || !entry_is_shown(entry, job->hist, view))
			continue;
		line.id = row_id(&level, entry, id);
		own = opening_of(job->outline, line.id,
				 has_tree && row_period(view, entry) < least ? CLOSED : usual);
		line.mark = mark_of(has_tree || entry->children.n, own);
		line.whole = view->graph.mode == GRAPH_FRACTAL ?
				     row_period(view, entry) :
				     hist_totals(job->hist, view)->period;
		vec_push(&job->outline->lines, line);
		if (line.mark == '-' && entry->children.n)
			list_rows(job, entry, line.id, depth + 1, inherited(own));
		else if (line.mark == '-')
			list_branches(job, line, tree_of(job, entry), own);
	}
}

void outline_list(struct outline *outline, const struct sheet *sheet, const struct hist *hist)
{
	struct lister job = { outline, sheet, .hist = hist };

	outline->lines.n = 0;
	list_rows(&job, hist->root, 0, 0, outline->is_all_open ? OPENED_WHOLLY : CLOSED);
}

void outline_forget(struct outline *outline)
{
	outline->lines.n = 0;
	calltree_free(&outline->tree);
	outline->tree = (struct calltree){};
	table_free(&outline->trees);
	arena_free(&outline->arena);
}

void outline_free(struct outline *outline)
{
	outline_forget(outline);
	vec_free(&outline->lines);
	table_free(&outline->openings);
}
