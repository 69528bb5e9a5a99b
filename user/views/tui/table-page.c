// SPDX-License-Identifier: GPL-2.0
/* The table's keys. */
#include "fields/frame.h"
#include "views/tui/parts.h"

static const char *const help[] = {
	"Enter m    What can be done with this line",
	"a          Annotate this function",
	"+ e        Expand or collapse its call chains: one level, or all",
	"E C        Expand or collapse those of every row",
	"t d k      Zoom into this thread, this binary or the kernel; or out again",
	"/          Filter symbols by name",
	"Esc        Zoom out",
	"Tab        Switch events; Shift-Tab goes back",
	"s o        Sort by other keys          0-9  Sort by that event of a group",
	"I          Flip call chains between callers and callees",
	"c          Add callees' samples to their callers, or do not",
	"g          Flame graph",
	"F          Percentages of all samples, or of those that are shown",
	"L          Set a percent limit         H    Show or hide the titles",
	"Arrows, PgUp, PgDn, Space, Home and End move.   q  Leave",
	NULL,
};

static void forget(struct browser *browser)
{
	struct table_state *table = &browser->table;

	outline_forget(&table->outline);
	sheet_clear(&table->sheet);
	table->hist = NULL;
	table->is_listed = false;
}

static const struct outline_line *chosen_line(const struct table_state *table)
{
	return table->scroller.count ? &table->outline.lines.v[table->scroller.cursor] : NULL;
}

static void refocus(struct browser *browser, const struct field *field)
{
	browser->table.is_listed = false;
	if (!sheet_zooms_by_row(&browser->table.sheet, field))
		forget(browser);
	flame_page.forget(browser);
	code_page.forget(browser);
}

static bool zoom_out(struct browser *browser, enum filtered kind)
{
	const struct field *field = focus_leave(&browser->focus, kind);

	if (field)
		refocus(browser, field);
	return field;
}

static void zoom_in(struct browser *browser, struct zoom zoom)
{
	vec_push(&browser->focus.zooms, zoom);
	refocus(browser, zoom.field);
}

/* These two give a zoom without a field if the line has none. The caller frees its label. */
static struct zoom thread_of(const struct browser *browser, const struct outline_line *line)
{
	const struct column *tid = line ? table_line_key(browser, line, "pid") : NULL;
	const struct column *key = tid ?: line ? table_line_key(browser, line, "comm") : NULL;
	union value value;

	if (!key)
		return (struct zoom){};
	value = line->entry->values[key->slot];
	return (struct zoom){ key->field, value,
			      tid ? xasprintf("%s(%lld)", line->entry->hit.thread->comm,
					      value.number) :
				    xstrdup(value.name) };
}

static struct zoom zoom_of_dso(struct browser *browser, const struct dso *dso)
{
	const char *name =
		frame_dso_name(&(struct frame){ .at.dso = dso }, browser->extractor.style);

	return (struct zoom){ field_named("dso"),
			      { .name = extractor_share(&browser->extractor, name) },
			      xstrdup(name ?: "[unknown]") };
}

static struct zoom binary_of_line(struct browser *browser, const struct outline_line *line)
{
	const struct frame *frame = line ? table_line_frame(browser, line) : NULL;

	if (!frame && line && table_line_key(browser, line, "dso"))
		frame = &line->entry->hit.frame;
	return frame ? zoom_of_dso(browser, frame->at.dso) : (struct zoom){};
}

/* That of the first sample in its image: a part of it has the same name. */
static struct zoom kernel_zoom(struct browser *browser)
{
	const struct dso *image = kernel_dso(&browser->stream->machine.kernel);

	return image ? zoom_of_dso(browser, image) : (struct zoom){};
}

static void toggle_zoom(struct browser *browser, int key, const struct outline_line *line)
{
	struct zoom zoom;

	if (zoom_out(browser, key == 't' ? FILTERED_THREAD : FILTERED_DSO))
		return;
	zoom = key == 't' ? thread_of(browser, line) :
	       key == 'd' ? binary_of_line(browser, line) :
			    kernel_zoom(browser);
	if (zoom.field)
		zoom_in(browser, zoom);
	else if (key == 'k')
		browser_say(browser, "The recording does not map the kernel");
	else
		browser_say(browser, "This line is not of one %s; s sorts by %s",
			    key == 't' ? "thread" : "binary", key == 't' ? "comm or pid" : "dso");
}

static void take_filter(struct browser *browser, const char *text)
{
	keep_answer(&browser->focus.text, text);
	refocus(browser, field_named("symbol"));
}

/* The view may point to @wanted->sort, which must last. */
static int change_view(struct browser *browser, const struct view *wanted)
{
	struct sheet *sheet = &browser->table.sheet;
	const struct view *old = xmemdup(&sheet->view, sizeof(sheet->view));
	const struct tally *tally = &browser->feed.counting;
	struct error err;
	int ret;

	forget(browser);
	sheet->view = *wanted;
	ret = view_build(&sheet->view, browser->options.fields, &browser->stream->rec.events, &err) ?:
		      sheet_check(&sheet->view, tally, &err);
	if (ret) {
		sheet->view = *old;
		browser_tell(browser, "Cannot sort", xstrdup(err.text));
	}
	free((void *)old);
	return ret;
}

static void take_sort(struct browser *browser, const char *text)
{
	struct view view = browser->table.sheet.view;
	char *sort = NULL;

	keep_answer(&sort, text + strspn(text, " "));
	view.sort = sort ?: browser->options.view->sort;
	view.fields = sort ? NULL : browser->options.view->fields;
	view.widths = sort ? NULL : browser->options.view->widths;
	view.exact_keys = true;
	if (!change_view(browser, &view))
		swap(sort, browser->table.sort);
	free(sort);
	browser->table.chosen = 0;
}

static void take_limit(struct browser *browser, const char *text)
{
	struct view *view = &browser->table.sheet.view;
	struct error err;

	if (view_set_percent_limit(view, *text ? text : "0", &err))
		browser_say(browser, "%s", err.text);
	outline_forget(&browser->table.outline);
	browser->table.is_listed = false;
}

static void say_direction(struct browser *browser, const struct view *view)
{
	if (!view->graph.callers_first)
		browser_say(browser, "Call chains show the callers of each row");
	else if (view->children)
		browser_say(browser, "Call chains show the callees of each row");
	else
		browser_say(browser, "Call chains run from the outermost caller to each row");
}

static void change_stacks(struct browser *browser, int key)
{
	struct view view = browser->table.sheet.view;

	if (!(browser->feed.counting.options.needs & NEEDS_STACK) ||
	    !events_have(&browser->stream->rec.events, PERF_SAMPLE_CALLCHAIN)) {
		browser_say(browser, "There are no call chains; record with -g");
		return;
	}
	if (key == 'c' && (view.hierarchy || view.memory)) {
		browser_say(browser, "This table cannot add callees to their callers");
		return;
	}
	view.graph.callers_first ^= key == 'I';
	view.children ^= key == 'c';
	if (!change_view(browser, &view))
		say_direction(browser, &view);
}

static void sort_by_member(struct browser *browser, int index)
{
	struct table_state *table = &browser->table;

	if (!table->hist || (size_t)index >= table->hist->members.n) {
		browser_say(browser, "This table has no event %d; they count from 0", index);
		return;
	}
	table->sheet.view.group_sort_index = index;
	rows_sort(table->hist->root, &table->sheet.profile, table->hist->members.n);
	table->is_listed = false;
}

/* The frames that follow the first of a branch open and close with it. */
static void toggle_line(struct browser *browser, const struct outline_line *line, bool wholly)
{
	struct table_state *table = &browser->table;

	while (line && line->node && (wholly || line->step))
		line--;
	if (!line || line->mark == ' ') {
		browser_say(browser, "There is nothing to expand here");
		return;
	}
	outline_set(&table->outline, line->id,
		    line->mark == '-' ? CLOSED :
		    wholly	      ? OPENED_WHOLLY :
					OPENED);
	table->chosen = line->id;
	table->is_listed = false;
}

static void toggle_all(struct table_state *table, const struct outline_line *line, bool open)
{
	while (line && line->node)
		line--;
	table->chosen = line ? line->id : 0;
	outline_set_all(&table->outline, open);
	table->is_listed = false;
}

static void offer_zoom(struct browser *browser, int key, struct zoom zoom)
{
	const enum filtered kind = key == 't' ? FILTERED_THREAD : FILTERED_DSO;
	const char *way = "into", *label = zoom.label;

	vec_for_each(old, &browser->focus.zooms) {
		if (old->field->filter == kind) {
			way = "out of";
			label = old->label;
		}
	}
	if (label)
		dialog_add(&browser->dialog, key,
			   xasprintf("Zoom %s %s %s", way, label, key == 't' ? "thread" : "DSO"));
	free(zoom.label);
}

static void open_menu(struct browser *browser, const struct outline_line *line)
{
	const struct frame *frame = line ? table_line_frame(browser, line) : NULL;
	struct dialog *menu = &browser->dialog;

	dialog_open(menu, DIALOG_MENU, "Actions");
	if (frame && frame->name)
		dialog_add(menu, 'a', xasprintf("Annotate %s", frame->name));
	offer_zoom(browser, 't', thread_of(browser, line));
	offer_zoom(browser, 'd', binary_of_line(browser, line));
	if (line && line->mark != ' ')
		dialog_add(menu, '+', xstrdup(line->mark == '+' ? "Expand one level" : "Collapse"));
	dialog_add(menu, 'g', xstrdup("Flame graph"));
	dialog_add(menu, 's', xstrdup("Sort by other keys"));
	dialog_add(menu, 'Q', xstrdup("Exit"));
}

static void annotate(struct browser *browser, const struct outline_line *line)
{
	const struct frame *frame = line ? table_line_frame(browser, line) : NULL;

	if (frame)
		code_open(browser, browser->table.hist, frame);
	else
		browser_say(browser, "This line is not of one function; s sorts by symbol");
}

static void step_back(struct browser *browser, int key)
{
	if (key == K_LEFT && browser->table.shift)
		browser->table.shift -= SHIFT_STEP;
	else if (zoom_out(browser, 0))
		return;
	else if (browser->focus.text)
		take_filter(browser, "");
	else
		browser_say(browser, "There is nothing to zoom out of; q leaves");
}

static bool take_view_key(struct browser *browser, int key)
{
	struct table_state *table = &browser->table;

	switch (key) {
	case '/':
		browser_ask(browser, "Filter symbols", "Part of a name; nothing shows all again.",
			    take_filter);
		return true;
	case 's':
	case 'o':
		browser_ask(
			browser, "Sort by",
			"Keys as for --sort, such as comm,dso or pid,symbol or srcline; nothing for the first order.",
			take_sort);
		return true;
	case 'L':
		browser_ask(browser, "Percent limit", "Smaller rows and branches are left out.",
			    take_limit);
		return true;
	case 'I':
	case 'c':
		change_stacks(browser, key);
		return true;
	case 'F':
		table->sheet.view.relative ^= true;
		table->is_listed = false;
		browser_say(browser, "Percentages are of %s",
			    table->sheet.view.relative ? "the rows that are shown" : "all samples");
		return true;
	case 'H':
		table->hides_titles ^= true;
		return true;
	case K_TAB:
	case K_BACK_TAB:
		browser_switch_event(browser, &table->sheet, key == K_TAB ? 1 : -1);
		table->chosen = 0;
		return true;
	case '0' ... '9':
		sort_by_member(browser, key - '0');
		return true;
	default:
		return false;
	}
}

static bool take_line_key(struct browser *browser, int key, const struct outline_line *line)
{
	switch (key) {
	case K_ENTER:
	case 'm':
		open_menu(browser, line);
		return true;
	case 'a':
		annotate(browser, line);
		return true;
	case '+':
	case 'e':
		toggle_line(browser, line, key == 'e');
		return true;
	case 'E':
	case 'C':
		toggle_all(&browser->table, line, key == 'E');
		return true;
	case 't':
	case 'd':
	case 'k':
		toggle_zoom(browser, key, line);
		return true;
	default:
		return false;
	}
}

/* While the rows change, the cursor stays with its line, but at the top it stays at the top. */
static bool take_key(struct browser *browser, int key)
{
	struct table_state *table = &browser->table;
	const bool has_moved = scroller_take_key(&table->scroller, key);
	const struct outline_line *line = chosen_line(table);
	const bool is_at_top = !table->scroller.cursor && key != K_ENTER && key != 'm';

	table->chosen = line && !is_at_top ? line->id : 0;
	if (key == 'q' || key == 'Q')
		browser->is_over = true;
	else if (key == 'g')
		flame_open(browser);
	else if (key == K_RIGHT)
		table->shift += SHIFT_STEP;
	else if (key == K_LEFT || key == K_ESCAPE)
		step_back(browser, key);
	else
		return has_moved || take_view_key(browser, key) ||
		       take_line_key(browser, key, line);
	return true;
}

const struct page table_page = {
	.draw = table_draw,
	.take_key = take_key,
	.forget = forget,
	.hint = "Enter menu  a annotate  + expand  / filter  q leave",
	.help = help,
};
