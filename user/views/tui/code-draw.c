// SPDX-License-Identifier: GPL-2.0
/* The lines of one function's code. */
#include "views/report/title.h"
#include "views/tui/parts.h"

#define FIRST_ROW 3

void code_gather(struct browser *browser)
{
	struct code_state *code = &browser->code;
	const struct tally *tally;

	if (code->has_hot)
		return;
	tally = feed_tally(&browser->feed);
	vec_for_each(row, &tally->rows) {
		if (focus_admits(&browser->focus, FILTERED_THREAD, tally, *row))
			hot_code_add(&code->hot, tally, *row);
	}
	hot_code_sort(&code->hot);
	code->has_hot = true;
}

double code_row_heat(const struct browser *browser, const struct annotated_row *row)
{
	return scale_peak(&browser->code.annotation.scale, row->with_inlined ?: row->amounts,
			  browser->options.style.percent);
}

static size_t first_row(const struct browser *browser, u64 place)
{
	const struct annotation *annotation = &browser->code.annotation;
	size_t found = 0;

	for (size_t i = 0; i < annotation->rows.n; i++) {
		const struct annotated_row *row = &annotation->rows.v[i];

		if (place != NO_PLACE && row->kind == ROW_INSTRUCTION &&
		    row_place(annotation, row) >= place)
			return i;
		if (code_row_heat(browser, row) >
		    code_row_heat(browser, &annotation->rows.v[found]))
			found = i;
	}
	return found;
}

int code_prepare(struct browser *browser, struct error *err)
{
	const struct annotate_style *style = &browser->options.style;
	struct annotator *annotator = browser->options.annotator;
	struct code_state *code = &browser->code;
	const struct visit *visit = &code->visits.v[code->visits.n - 1];
	struct annotation *annotation = &code->annotation;

	if (annotation->function)
		return 0;
	code_gather(browser);
	annotation->function =
		hot_code_function(&code->hot, browser->stream->symbols, &visit->frame);
	annotation->scale =
		scale_of(&code->hot, annotation->function, &code->columns, &annotation->arena);
	if (style->by_line)
		annotate_lines(annotator, annotation, style->with_source);
	else if (annotate_instructions(annotator, annotation, style->with_source, err))
		return -1;
	if (!code->is_placed) {
		scroller_fit(&code->scroller, annotation->rows.n,
			     browser->canvas.rows - FIRST_ROW - 1);
		scroller_jump(&code->scroller, first_row(browser, visit->place));
	}
	code->is_placed = true;
	return 0;
}

void code_row_text(const struct browser *browser, const struct annotated_row *row, struct text *out)
{
	const struct annotate_style *style = &browser->options.style;

	(style->by_line ? text_line_row : text_short_row)(out, &browser->code.annotation, row,
							  style);
}

static void put_amounts(struct browser *browser, struct strip *line, const struct totals *amounts)
{
	const struct annotate_style *style = &browser->options.style;
	const struct scale *scale = &browser->code.annotation.scale;
	struct text *text = &browser->scratch.text;

	for (size_t i = 0; i < scale_columns(scale); i++) {
		const int end = line->width + amount_width(style) + 1;

		if (amounts)
			strip_take(line,
				   ink_of_percent(text_amount(text, scale, amounts, i, style)),
				   text);
		strip_fit(line, INK_PLAIN, max(end, line->width + 1));
	}
}

/* The line from the jump under the cursor to where it goes. */
static const char *arrow_at(const struct browser *browser, size_t index)
{
	const struct annotate_style *style = &browser->options.style;
	const size_t from = browser->code.scroller.cursor;
	const struct annotated_row *jump = &browser->code.annotation.rows.v[from];
	const size_t to = jump->jumps_to;

	if (!style->arrows || jump->kind != ROW_INSTRUCTION || to == NO_ROW ||
	    index < min(from, to) || index > max(from, to))
		return "  ";
	if (index == to)
		return style->is_ascii ? "+>" : to < from ? "┌→" : "└→";
	if (index == from)
		return style->is_ascii ? "+-" : to < from ? "└─" : "┌─";
	return style->is_ascii ? "| " : "│ ";
}

static void put_row(struct browser *browser, struct strip *line, size_t index)
{
	const struct annotate_style *style = &browser->options.style;
	const struct annotation *annotation = &browser->code.annotation;
	const struct annotated_row *row = &annotation->rows.v[index];
	struct text *text = &browser->scratch.text;
	int fixed;

	if (style->by_line)
		put_amounts(browser, line, row->with_inlined);
	put_amounts(browser, line, row->amounts);
	if (!style->by_line) {
		strip_put(line, INK_LABEL, arrow_at(browser, index));
		text_short_label(text, annotation, row, style);
		strip_take(line, INK_LABEL, text);
	}
	fixed = line->width;
	code_row_text(browser, row, text);
	if (row->kind == ROW_SOURCE)
		strip_put_source(line, style->by_line ? INK_PLAIN : INK_SOURCE, text_string(text));
	else if (row->kind == ROW_HEADING || row->instruction.aim)
		browser_put_name(browser, line, row->kind == ROW_HEADING ? INK_SOURCE : INK_PLAIN,
				 text_string(text),
				 browser->canvas.columns + browser->code.shift - fixed);
	else
		strip_put(line, INK_PLAIN, text_string(text));
	text->n = 0;
	strip_scroll(line, fixed, browser->code.shift);
}

static void draw_headings(struct browser *browser)
{
	const struct annotate_style *style = &browser->options.style;
	const struct annotation *annotation = &browser->code.annotation;
	const struct frame *frame = &annotation->function->frame;
	const struct scale *scale = &annotation->scale;
	const int width = (int)scale_columns(scale) * (amount_width(style) + 1);
	struct canvas *canvas = &browser->canvas;
	struct text *text = &browser->scratch.text;
	struct strip *line = canvas_line(canvas, 0);

	text_printf(text, "  %s", frame->at.dso->short_name);
	browser_put_name(browser, line, INK_BAR, frame->name, canvas->columns - (int)text->n);
	strip_take(line, INK_BAR, text);
	strip_fit(line, INK_BAR, canvas->columns);
	for (size_t i = 0; i < scale_columns(scale); i++)
		text_printf(text, "%llu samples of %s, ", scale->local[i].count,
			    event_name(scale->columns->events.v[i]));
	text_printf(text, "percent: %s", percent_type_name(style->percent));
	strip_take(canvas_line(canvas, 1), INK_PLAIN, text);
	if (style->by_line)
		text_printf(text, "%*s %*s   Line", width - 1, "Total", width - 1, "Self");
	else
		text_pad(text, amount_title(style), amount_width(style));
	strip_take(canvas_line(canvas, 2), INK_TITLE, text);
	if (annotation->code.is_unchecked)
		strip_put(canvas_line(canvas, 2), INK_HOT,
			  "   No build id: this may be another build");
	if (annotation->problem)
		strip_put(canvas_line(canvas, 2), INK_WARM, "   w: a notice about source");
}

void code_draw(struct browser *browser)
{
	struct code_state *code = &browser->code;
	struct scroller *scroller = &code->scroller;
	struct canvas *canvas = &browser->canvas;
	struct error err;

	if (code_prepare(browser, &err)) {
		browser_tell(browser, "Cannot annotate", xstrdup(err.text));
		code_go_back(browser);
		if (browser->page == &code_page)
			code_draw(browser);
		return;
	}
	draw_headings(browser);
	scroller_fit(scroller, code->annotation.rows.n, canvas->rows - FIRST_ROW - 1);
	for (size_t i = scroller->top; i < scroller_end(scroller); i++) {
		struct strip *line = canvas_line(canvas, FIRST_ROW + (int)(i - scroller->top));

		put_row(browser, line, i);
		strip_fit(line, INK_PLAIN, canvas->columns);
		if (i == scroller->cursor)
			strip_paint(line, INK_CURSOR);
	}
}
