// SPDX-License-Identifier: GPL-2.0
/* A flame graph that hangs from its root, with a box for whatever is at least one column wide. */
#include "views/report/callgraph.h"
#include "views/tui/names.h"
#include "views/tui/parts.h"

#define ROOT	   0
#define FIRST_ROW  1
#define OTHER_ROWS 3 /* the title, the words for the chosen box, and the last line */

static const char *const help[] = {
	"Arrows     Choose a box: its neighbours, its caller, its widest callee",
	"Enter      Zoom into it",
	"Esc        Zoom out, and at last go back to the table",
	"a          Annotate its function",
	"/          Mark the boxes whose names contain a text",
	"I          Start from the sampled functions, or from the outermost callers",
	"Tab        Switch events; Shift-Tab goes back",
	"g q        Back to the table",
	NULL,
};

static void forget_boxes(struct flame_state *flame)
{
	flame->boxes.n = 0;
	flame->columns = 0;
	calltree_free(&flame->tree);
	flame->tree = (struct calltree){};
}

static void forget(struct browser *browser)
{
	forget_boxes(&browser->flame);
	sheet_clear(&browser->flame.sheet);
}

void flame_free(struct flame_state *flame)
{
	vec_free(&flame->boxes);
	vec_free(&flame->zooms);
	free(flame->text);
}

/* A row for each command, whose call tree runs the way that the graph does. */
static void set_view(struct browser *browser)
{
	const struct view *table = &browser->table.sheet.view;
	struct flame_state *flame = &browser->flame;
	struct error err;

	forget(browser);
	flame->sheet = (struct sheet){ .focus = &browser->focus, .zooms_by_sample = true };
	flame->sheet.view = (struct view){ .sort = "comm",
					   .graph.callers_first = !flame->is_inverted,
					   .ignore_callees = table->ignore_callees,
					   .filters = table->filters,
					   .filters_exactly = true,
					   .inlines = table->inlines,
					   .hide_unresolved = table->hide_unresolved,
					   .memory = table->memory,
					   .exact_keys = true };
	view_build(&flame->sheet.view, browser->options.fields, NULL, &err);
	flame->zooms.n = 0;
}

void flame_open(struct browser *browser)
{
	if ((browser->feed.counting.options.needs & (NEEDS_STACK | NEEDS_BRANCH)) != NEEDS_STACK ||
	    !events_have(&browser->stream->rec.events, PERF_SAMPLE_CALLCHAIN)) {
		browser_say(browser, "A flame graph needs call chains; record with -g");
		return;
	}
	if (!browser->flame.sheet.focus)
		set_view(browser);
	browser->page = &flame_page;
}

static size_t add_box(struct flame_state *flame, size_t parent, struct box box)
{
	box.parent = parent;
	box.depth = flame->boxes.v[parent].depth + 1;
	box.id = hash_mix(flame->boxes.v[parent].id, box.id);
	vec_push(&flame->boxes, box);
	return flame->boxes.n - 1;
}

static void add_branches(struct flame_state *flame, size_t parent, const struct call_node *node)
{
	u64 start = flame->boxes.v[parent].start;

	for (size_t i = 0; i < node->child_count; i++) {
		const struct call_node *branch = &node->children[i];
		size_t last = parent;

		for (u32 k = 0; k < branch->length; k++) {
			const struct graph_frame *frame =
				&flame->sheet.profile.frames.v[branch->frames[k]];

			last = add_box(flame, last,
				       (struct box){ frame, NULL, graph_frame_id(frame), start,
						     .period = branch->all.period });
		}
		add_branches(flame, last, branch);
		start += branch->all.period;
	}
}

static size_t find_box(const struct flame_state *flame, u64 id)
{
	for (size_t i = 0; i < flame->boxes.n; i++) {
		if (flame->boxes.v[i].id == id)
			return i;
	}
	return ROOT;
}

static size_t zoomed_box(const struct flame_state *flame)
{
	return flame->zooms.n ? find_box(flame, flame->zooms.v[flame->zooms.n - 1].id) : ROOT;
}

static void make_boxes(struct flame_state *flame, const struct hist *hist, int columns)
{
	const u64 whole = hist->unfiltered.period;
	const u64 shown = flame->zooms.n ? flame->zooms.v[flame->zooms.n - 1].period : whole;
	const u64 least = max(min(shown, whole) / max(columns, 1), 1ULL);
	u64 start = 0;

	forget_boxes(flame);
	flame->columns = columns;
	flame->tree.profile = &flame->sheet.profile;
	vec_push(&flame->boxes, ((struct box){ .name = "all", .id = 1, .period = whole }));
	vec_for_each(row, &hist->root->children) {
		const struct entry *entry = *row;
		const struct box box = { NULL, entry->values->name, entry->values->word, start,
					 .period = entry->amounts.period };

		if (entry->filtered || box.period < least)
			continue;
		add_branches(flame, add_box(flame, ROOT, box),
			     calltree_grow(&flame->tree, entry, least));
		start += box.period;
	}
}

struct extent {
	int from, to; /* equal for a box that is not shown */
};

/* A caller of the box that is zoomed into is as wide as that. */
static struct extent extent_of(const struct flame_state *flame, const struct box *zoomed,
			       const struct box *box)
{
	const u64 from = max(box->start, zoomed->start);
	const u64 to = min(box->start + box->period, zoomed->start + zoomed->period);
	const double scale = (double)flame->columns / (double)zoomed->period;

	if (from >= to)
		return (struct extent){};
	return (struct extent){ (int)((double)(from - zoomed->start) * scale + 0.5),
				(int)((double)(to - zoomed->start) * scale + 0.5) };
}

static bool is_shown(const struct flame_state *flame, const struct box *zoomed,
		     const struct box *box)
{
	const struct extent extent = extent_of(flame, zoomed, box);

	return extent.to > extent.from;
}

static size_t chosen_box(const struct flame_state *flame, const struct box *zoomed)
{
	const size_t chosen = find_box(flame, flame->chosen);

	return is_shown(flame, zoomed, &flame->boxes.v[chosen]) ? chosen :
								  (size_t)(zoomed - flame->boxes.v);
}

static const char *name_of(struct browser *browser, const struct box *box)
{
	struct text *text = &browser->scratch.text;
	const char *name;

	if (!box->frame)
		return box->name;
	text_whole_graph_label(text, box->frame);
	name = text_string(text);
	text->n = 0;
	return name;
}

static enum ink ink_of(const struct flame_state *flame, const struct box *box, const char *name)
{
	if (flame->text && strstr(name, flame->text))
		return INK_FOUND_BOX;
	if (!box->frame)
		return INK_BAR;
	if (box->frame->frame.at.cpumode == PERF_RECORD_MISC_KERNEL)
		return INK_KERNEL_BOX;
	return hash_bytes(name, strlen(name)) % 2 ? INK_BOX : INK_OTHER_BOX;
}

/* The boxes of one depth come from left to right. */
static void put_box(struct browser *browser, struct strip *line, const struct box *box,
		    struct extent extent, bool is_chosen)
{
	const char *name = name_of(browser, box);
	const enum ink ink = is_chosen ? INK_CURSOR : ink_of(&browser->flame, box, name);

	strip_fit(line, INK_PLAIN, extent.from);
	strip_put(line, ink, is_chosen ? ">" : "|");
	strip_put_shortest(line, ink, name, extent.to - line->width);
	strip_fit(line, ink, extent.to);
}

static void describe_box(struct browser *browser, struct strip *line, const struct hist *hist,
			 const struct box *box)
{
	const struct dso *dso = box->frame ? box->frame->frame.at.dso : NULL;
	struct text *text = &browser->scratch.text;

	text_printf(text, "%.2f%%  ",
		    hist->all.period ? 100.0 * box->period / hist->all.period : 0);
	if (dso)
		text_printf(text, "%s  ", dso->short_name);
	strip_fit(line, INK_PLAIN, 0);
	strip_take(line, INK_TITLE, text);
	browser_put_name(browser, line, INK_TITLE, name_of(browser, box),
			 browser->canvas.columns - line->width);
}

static void draw(struct browser *browser)
{
	struct flame_state *flame = &browser->flame;
	const struct hist *hist = browser_hist(browser, &flame->sheet);
	struct canvas *canvas = &browser->canvas;
	const size_t height = max(canvas->rows - OTHER_ROWS, 1);
	const struct box *zoomed, *chosen;

	browser_draw_title(browser, &flame->sheet, hist);
	if (!hist)
		return;
	if (flame->columns != canvas->columns || !flame->boxes.n)
		make_boxes(flame, hist, canvas->columns);
	zoomed = &flame->boxes.v[zoomed_box(flame)];
	chosen = &flame->boxes.v[chosen_box(flame, zoomed)];
	flame->top = min_t(size_t, flame->top, chosen->depth);
	flame->top = max(flame->top, chosen->depth + 1 - min_t(size_t, chosen->depth + 1, height));
	vec_for_each(box, &flame->boxes) {
		if (box->depth - flame->top < height && is_shown(flame, zoomed, box))
			put_box(browser,
				canvas_line(canvas, FIRST_ROW + (int)(box->depth - flame->top)),
				box, extent_of(flame, zoomed, box), box == chosen);
	}
	describe_box(browser, canvas_line(canvas, canvas->rows - 2), hist, chosen);
}

/* The box that an arrow leads to from @from, or that one. */
static size_t neighbour(const struct flame_state *flame, const struct box *zoomed, size_t from,
			int key)
{
	const struct box *boxes = flame->boxes.v;
	const size_t step = key == K_LEFT ? SIZE_MAX : 1;

	if (key == K_UP)
		return boxes[from].parent;
	for (size_t i = from + step; i < flame->boxes.n; i += step) {
		if ((key == K_DOWN ? boxes[i].parent == from :
				     boxes[i].depth == boxes[from].depth) &&
		    is_shown(flame, zoomed, &boxes[i]))
			return i;
	}
	return from;
}

static bool take_box_key(struct browser *browser, int key)
{
	struct flame_state *flame = &browser->flame;
	const struct box *zoomed = &flame->boxes.v[zoomed_box(flame)];
	const size_t chosen = chosen_box(flame, zoomed);
	const struct box *box = &flame->boxes.v[chosen];

	if (key == K_UP || key == K_DOWN || key == K_LEFT || key == K_RIGHT) {
		flame->chosen = flame->boxes.v[neighbour(flame, zoomed, chosen, key)].id;
	} else if (key == K_ENTER && box != zoomed) {
		vec_push(&flame->zooms, ((struct flame_zoom){ box->id, box->period }));
		flame->top = box->depth - min(box->depth, 2U);
		flame->columns = 0;
	} else if (key == 'a' && box->frame) {
		table_prepare(browser);
		code_open(browser, browser->table.hist, &box->frame->frame);
	} else {
		return key == K_ENTER;
	}
	return true;
}

static void take_text(struct browser *browser, const char *text)
{
	keep_answer(&browser->flame.text, text);
}

static bool take_key(struct browser *browser, int key)
{
	struct flame_state *flame = &browser->flame;

	if (key == K_ESCAPE && flame->zooms.n) {
		flame->zooms.n--;
		flame->top = 0;
		flame->columns = 0;
	} else if (key == K_ESCAPE || key == 'g' || key == 'q') {
		browser->page = &table_page;
	} else if (key == '/') {
		browser_ask(browser, "Mark boxes", "Part of a name; nothing marks none.",
			    take_text);
	} else if (key == 'I') {
		flame->is_inverted ^= true;
		set_view(browser);
	} else if (key == K_TAB || key == K_BACK_TAB) {
		browser_switch_event(browser, &flame->sheet, key == K_TAB ? 1 : -1);
		flame->zooms.n = 0;
	} else {
		return flame->boxes.n && take_box_key(browser, key);
	}
	return true;
}

const struct page flame_page = {
	.draw = draw,
	.take_key = take_key,
	.forget = forget,
	.hint = "Arrows choose  Enter zoom  a annotate  q back",
	.help = help,
};
