// SPDX-License-Identifier: GPL-2.0
/* The table's lines. */
#include "views/report/callgraph.h"
#include "views/report/table.h"
#include "views/tui/parts.h"

#define INDENT		2
#define GAP		2
#define WHOLE_TEXT	(1 << 16) /* a width at which no key cuts its text */
#define KEY_WIDTH_LEAST 8 /* to which a column may be narrowed */
#define LAST_KEY_SHARE	0.5 /* of the room for keys, if it needs that much */
#define NAME_ROOM_LEAST 24 /* deep in a tree, the indentation stops for this */

struct painter {
	struct browser *browser;
	const struct view *view;
	const struct hist *hist;
	struct text *text;
	struct columns columns; /* those that start a row: in a hierarchy, the amounts */
	int widths[COLUMNS_MAX];
};

static void find_chosen(struct table_state *table)
{
	struct scroller *scroller = &table->scroller;

	for (size_t i = 0; table->chosen && i < table->outline.lines.n; i++) {
		if (table->outline.lines.v[i].id == table->chosen) {
			scroller->top = i - min(i, scroller->cursor - scroller->top);
			scroller->cursor = i;
			return;
		}
	}
	if (table->outline.lines.n)
		scroller->cursor = 0;
}

void table_prepare(struct browser *browser)
{
	struct table_state *table = &browser->table;
	struct hist *hist;

	if (table->is_listed)
		return;
	hist = browser_hist(browser, &table->sheet);
	if (hist && hist != table->hist)
		table->widths = cell_widths(&table->sheet.profile, hist);
	table->hist = hist;
	table->outline.lines.n = 0;
	if (hist && table->sheet.view.relative)
		sheet_total(&table->sheet, hist);
	if (hist)
		outline_list(&table->outline, &table->sheet, hist);
	find_chosen(table);
	table->is_listed = true;
}

const struct column *table_line_key(const struct browser *browser, const struct outline_line *line,
				    const char *name)
{
	const struct view *view = &browser->table.sheet.view;
	const struct field *field = field_named(name);
	struct columns level;
	u32 depth = 0;

	for (const struct entry *entry = line->entry; entry->parent; entry = entry->parent) {
		view_level(view, browser->table.hist->event, depth++, &level);
		if (columns_find(&level, field))
			return columns_find(&view->keys, field);
	}
	return NULL;
}

static const struct graph_frame *graph_frame_of(const struct browser *browser,
						const struct outline_line *line)
{
	return &browser->table.sheet.profile.frames.v[line->node->frames[line->step]];
}

const struct frame *table_line_frame(const struct browser *browser, const struct outline_line *line)
{
	if (line->node)
		return &graph_frame_of(browser, line)->frame;
	if (table_line_key(browser, line, "symbol") || table_line_key(browser, line, "symoff") ||
	    table_line_key(browser, line, "srcline") || table_line_key(browser, line, "symbol_to"))
		return &line->entry->hit.frame;
	return NULL;
}

static int amounts_width(const struct painter *p, const struct column *column)
{
	int width = 0;

	vec_for_each(member, &p->hist->members) {
		if (table_shows_member(p->view, *member))
			width += column->width ?: column->field->width;
	}
	return max_t(int, width, strlen(cell_title(p->view, column->field)));
}

/* Narrows the widest keys, unless -w has set them, until the last has its share of the window. */
static void share_room(struct painter *p)
{
	const size_t last = p->columns.n - 1;
	int room = p->browser->canvas.columns - 1, used = 0;

	for (size_t i = 0; i < last; i++) {
		if (field_is_key(p->columns.v[i].field))
			used += p->widths[i] + GAP;
		else
			room -= p->widths[i] + GAP;
	}
	for (room -= min(p->widths[last], (int)(room * LAST_KEY_SHARE)); used > room; used--) {
		int *widest = NULL;

		for (size_t i = 0; i < last; i++) {
			if (field_is_key(p->columns.v[i].field) && !p->columns.v[i].width &&
			    p->widths[i] > (widest ? *widest : KEY_WIDTH_LEAST))
				widest = &p->widths[i];
		}
		if (!widest)
			break;
		--*widest;
	}
}

/* A key would pad and cut its text by bytes, so a name is asked for whole. It lasts until the next. */
static const char *key_text(const struct painter *p, const struct column *column,
			    const struct entry *entry)
{
	const struct cell cell = entry_cell(entry, column);
	const bool is_name = cell.field->kind == FIELD_NAME && cell.field->text;
	const char *text;

	cell_text(p->text, cell, is_name ? WHOLE_TEXT : p->browser->table.widths.of[column->slot]);
	while (p->text->n && p->text->v[p->text->n - 1] == ' ')
		p->text->n--;
	text = text_string(p->text);
	p->text->n = 0;
	return text;
}

/* The table's widths are in bytes, and a byte that is escaped takes several columns. */
static int key_width(const struct painter *p, const struct column *column)
{
	const struct table_state *table = &p->browser->table;
	int width = table->widths.of[column->slot];

	for (size_t i = table->scroller.top; i < scroller_end(&table->scroller); i++)
		width = max(width,
			    columns_of(key_text(p, column, table->outline.lines.v[i].entry)));
	return width;
}

static void choose_columns(struct painter *p)
{
	for (const struct column *column = p->view->shown.v;
	     column < p->view->shown.v + p->view->shown.n; column++) {
		const bool is_key = field_is_key(column->field);

		if ((is_key && p->view->hierarchy) || column->hidden ||
		    !field_applies(column->field, p->hist->event))
			continue;
		p->widths[p->columns.n] =
			is_key ? column->width ?: key_width(p, column) : amounts_width(p, column);
		p->columns.v[p->columns.n++] = *column;
	}
	if (p->columns.n && !p->browser->shows_whole_names)
		share_room(p);
}

static void put_amounts(const struct painter *p, struct strip *line, const struct column *column,
			const struct entry *entry)
{
	for (u32 i = 0; i < p->hist->members.n; i++) {
		const struct hist *member = p->hist->members.v[i];
		double percent;

		if (!table_shows_member(p->view, member))
			continue;
		percent = cell_amount(&p->browser->scratch, p->view, column, entry_member(entry, i),
				      hist_totals(member, p->view)->period);
		strip_take(line, ink_of_percent(percent), p->text);
	}
}

static void put_key(const struct painter *p, struct strip *line, const struct column *column,
		    const struct entry *entry, int width)
{
	browser_put_name(p->browser, line, INK_PLAIN, key_text(p, column, entry), width);
}

static int room_after(const struct painter *p, const struct strip *line)
{
	return p->browser->canvas.columns + p->browser->table.shift - line->width;
}

static void put_levels(const struct painter *p, struct strip *line,
		       const struct outline_line *shown)
{
	struct columns level;

	view_level(p->view, p->hist->event, shown->depth, &level);
	strip_fit(line, INK_PLAIN, line->width + (int)shown->depth * INDENT);
	for (size_t i = 0; i < level.n; i++) {
		put_key(p, line, &level.v[i], shown->entry, room_after(p, line));
		strip_fit(line, INK_PLAIN, line->width + GAP);
	}
}

static void put_row(const struct painter *p, struct strip *line, const struct outline_line *shown)
{
	strip_put(line, INK_PLAIN, (char[]){ shown->mark, '\0' });
	for (size_t i = 0; i < p->columns.n; i++) {
		const struct column *column = &p->columns.v[i];
		const bool is_last = i + 1 == p->columns.n;
		const int end = line->width + p->widths[i];

		if (field_is_key(column->field))
			put_key(p, line, column, shown->entry,
				is_last ? room_after(p, line) : p->widths[i]);
		else
			put_amounts(p, line, column, shown->entry);
		if (!is_last && field_is_key(column->field))
			strip_fit(line, INK_PLAIN, end);
		strip_fit(line, INK_PLAIN, max(line->width, end) + GAP);
	}
	if (p->view->hierarchy)
		put_levels(p, line, shown);
}

static void put_call(const struct painter *p, struct strip *line, const struct outline_line *shown)
{
	const struct totals *all = &shown->node->all;
	const double percent = shown->whole ? 100.0 * all->period / shown->whole : 0;
	const int deepest = p->browser->canvas.columns + p->browser->table.shift - NAME_ROOM_LEAST;

	strip_fit(line, INK_PLAIN, min_t(int, shown->depth *INDENT, max(deepest, INDENT)));
	text_printf(p->text, " %c ", shown->mark);
	strip_take(line, INK_PLAIN, p->text);
	if (p->view->graph.value == GRAPH_PERCENT)
		text_printf(p->text, "%.2f%% ", percent);
	else
		text_printf(p->text, "%llu ",
			    p->view->graph.value == GRAPH_COUNT ? all->count : all->period);
	if (shown->step)
		memset(p->text->v, ' ', p->text->n);
	strip_take(line, ink_of_percent(percent), p->text);
	text_whole_graph_label(p->text, graph_frame_of(p->browser, shown));
	browser_put_name(p->browser, line, INK_PLAIN, text_string(p->text), room_after(p, line));
	p->text->n = 0;
}

static void put_titles(const struct painter *p, struct strip *line)
{
	struct columns level;

	strip_fit(line, INK_TITLE, 1);
	for (size_t i = 0; i < p->columns.n; i++) {
		const struct field *field = p->columns.v[i].field;

		text_fit(p->text, cell_title(p->view, field),
			 field_is_key(field) && !field->title_on_right ? -p->widths[i] :
									 p->widths[i]);
		text_repeat(p->text, ' ', GAP);
	}
	for (u32 depth = 0;
	     p->view->hierarchy && view_level(p->view, p->hist->event, depth, &level); depth++) {
		for (size_t i = 0; i < level.n; i++)
			text_printf(p->text, "%s%s",
				    i	  ? "+" :
				    depth ? " / " :
					    "",
				    level.v[i].field->title);
	}
	strip_take(line, INK_TITLE, p->text);
	strip_scroll(line, 1, p->browser->table.shift);
}

void table_draw(struct browser *browser)
{
	struct table_state *table = &browser->table;
	struct painter p = { browser, &table->sheet.view, .text = &browser->scratch.text };
	struct canvas *canvas = &browser->canvas;
	struct scroller *scroller = &table->scroller;
	const int first = table->hides_titles ? 1 : 2;

	table_prepare(browser);
	p.hist = table->hist;
	browser_draw_title(browser, &table->sheet, p.hist);
	scroller_fit(scroller, table->outline.lines.n, canvas->rows - first - 1);
	if (!p.hist)
		return;
	choose_columns(&p);
	if (!table->hides_titles)
		put_titles(&p, canvas_line(canvas, 1));
	if (!scroller->count)
		strip_put(canvas_line(canvas, first), INK_PLAIN, " No row is left to show");
	for (size_t i = scroller->top; i < scroller_end(scroller); i++) {
		struct strip *line = canvas_line(canvas, first + (int)(i - scroller->top));
		const struct outline_line *shown = &table->outline.lines.v[i];

		(shown->node ? put_call : put_row)(&p, line, shown);
		strip_scroll(line, 1, table->shift);
		strip_fit(line, INK_PLAIN, canvas->columns);
		if (i == scroller->cursor)
			strip_paint(line, INK_CURSOR);
	}
}
