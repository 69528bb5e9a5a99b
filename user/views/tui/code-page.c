// SPDX-License-Identifier: GPL-2.0
/* The keys of one function's code, and the way from one function to another. */
#include "diagnose/causes.h"
#include "symbols/srcline.h"
#include "views/annotate/annotate.h"
#include "views/report/table.h"
#include "views/tui/parts.h"

static const char *const help[] = {
	"Enter      Follow this jump or call; on a return, go back. So does Right",
	"Esc Left   Go back                     q    Back to the table",
	"H          Go to the hottest line",
	"Tab        Go to the next hottest; Shift-Tab goes back",
	"< >        The function before or after this one, by heat",
	"v          By source line, or by instruction",
	"e          Switch events",
	"/ n N      Search; go to the next match, or the one before",
	"s k        Show or hide the source, or its line numbers",
	"l w        Where this line is in the source; why source is missing",
	"t          Percentages, periods or samples",
	"p b        Percent of the function or of all; by period or by samples",
	"o f O      Addresses or offsets; addresses in memory; more offsets",
	"j J        Arrows for jumps; how many jumps lead to each line",
	"[ ]        Move sideways. Up, Down, PgUp, PgDn, Space, Home and End move",
	NULL,
};

static void forget_annotation(struct code_state *code)
{
	annotation_free(&code->annotation);
	code->annotation = (struct annotation){};
}

static void forget(struct browser *browser)
{
	forget_annotation(&browser->code);
	hot_code_free(&browser->code.hot);
	browser->code.has_hot = false;
}

void code_free(struct code_state *code)
{
	vec_free(&code->visits);
	event_columns_free(&code->columns);
	free(code->text);
}

static const struct annotated_row *chosen_row(const struct code_state *code)
{
	return code->annotation.rows.n ? &code->annotation.rows.v[code->scroller.cursor] : NULL;
}

/* Notes where the cursor is, and has the page made again. */
static void leave_annotation(struct code_state *code)
{
	const struct annotation *annotation = &code->annotation;
	size_t at = code->scroller.cursor;

	while (at < annotation->rows.n && annotation->rows.v[at].kind != ROW_INSTRUCTION)
		at++;
	if (code->visits.n && annotation->function)
		code->visits.v[code->visits.n - 1].place =
			at < annotation->rows.n ? row_place(annotation, &annotation->rows.v[at]) :
						  NO_PLACE;
	forget_annotation(code);
	code->is_placed = false;
}

static void visit(struct code_state *code, struct frame frame, u64 place)
{
	leave_annotation(code);
	vec_push(&code->visits, ((struct visit){ frame, place }));
	code->shift = 0;
}

void code_go_back(struct browser *browser)
{
	struct code_state *code = &browser->code;

	leave_annotation(code);
	if (--code->visits.n)
		return;
	browser->page = code->from ?: &table_page;
}

static void take_columns(struct browser *browser, const struct hist *hist)
{
	struct code_state *code = &browser->code;

	leave_annotation(code);
	event_columns_free(&code->columns);
	vec_for_each(member, &hist->members) {
		if (table_shows_member(&browser->table.sheet.view, *member))
			event_columns_add(&code->columns, (*member)->event);
	}
}

static void tell_unnamed(struct browser *browser, const struct dso *dso)
{
	struct text cause = {};
	const char *remedy = describe_cause(browser->stream->symbols, dso, &cause);

	browser_tell(browser, "Cannot annotate an address without a function",
		     xasprintf("%s; remedy: %s", text_string(&cause), remedy));
	text_free(&cause);
}

void code_open(struct browser *browser, const struct hist *hist, const struct frame *frame)
{
	struct code_state *code = &browser->code;

	if (browser->table.sheet.view.branches) {
		browser_say(browser, "These rows count branches; start with --no-branch-stack");
	} else if (!frame->symbol) {
		tell_unnamed(browser, frame->at.dso);
	} else if (hist) {
		take_columns(browser, hist);
		code->visits.n = 0;
		visit(code, *frame, NO_PLACE);
		code->from = browser->page;
		browser->page = &code_page;
	}
}

/* The @step'th from the one that is shown, or with 0 the first that is called @name. */
static const struct hot_function *find_function(struct browser *browser, int step, const char *name)
{
	struct code_state *code = &browser->code;
	const struct hot_function *found = NULL;
	struct ranking ranking = {};
	struct arena arena = {};

	code_gather(browser);
	hot_code_rank(&code->hot, &code->columns, &ranking, &arena);
	for (size_t i = 0; i < ranking.n && !found; i++) {
		const struct hot_function *function = ranking.v[i].function;

		if ((step ? function == code->annotation.function :
			    function_is_called(function, name)) &&
		    i + step < ranking.n)
			found = ranking.v[i + step].function;
	}
	vec_free(&ranking);
	arena_free(&arena);
	return found;
}

int code_open_first(struct browser *browser, struct error *err)
{
	struct table_state *table = &browser->table;
	const struct hot_function *function = NULL;

	for (size_t i = 0; i < table->sheet.hists.n && !function; i++) {
		if (i)
			browser_switch_event(browser, &table->sheet, 1);
		table_prepare(browser);
		if (!table->hist)
			break;
		take_columns(browser, table->hist);
		function = find_function(browser, 0, browser->options.symbol);
	}
	if (!function)
		return fail_no_function(&browser->code.hot, browser->options.symbol, err);
	code_open(browser, table->hist, &function->frame);
	browser->code.from = NULL;
	return 0;
}

static void step_function(struct browser *browser, int step)
{
	const struct hot_function *function = find_function(browser, step, NULL);

	if (function)
		visit(&browser->code, function->frame, NO_PLACE);
	else
		browser_say(browser, "No function with samples comes %s this one",
			    step < 0 ? "before" : "after");
}

static void follow(struct browser *browser, const struct annotated_row *row)
{
	const struct instruction *instruction = row ? &row->instruction : NULL;
	struct code_state *code = &browser->code;

	if (!row || row->kind != ROW_INSTRUCTION || instruction->flow == FLOW_ON)
		browser_say(browser, "This is no jump, call or return");
	else if (instruction->flow == FLOW_RETURN)
		code_go_back(browser);
	else if (row->jumps_to != NO_ROW)
		scroller_jump(&code->scroller, row->jumps_to);
	else if (instruction->target.frame.symbol && !instruction->target.frame.symbol->is_variable)
		visit(code, instruction->target.frame, instruction->target.beyond ?: (s64)NO_PLACE);
	else
		browser_say(browser, "The code does not say where in this binary that goes");
}

/* Equally hot rows go from the top down. */
static bool is_hotter(const struct browser *browser, size_t a, size_t b)
{
	const struct annotated_row *rows = browser->code.annotation.rows.v;
	const double x = code_row_heat(browser, &rows[a]), y = code_row_heat(browser, &rows[b]);

	return x > y || (!(x < y) && a < b);
}

/* The hottest of those that are cooler than @than, or @backwards the coolest of the hotter. */
static size_t next_hot(const struct browser *browser, size_t than, bool backwards)
{
	const struct annotation *annotation = &browser->code.annotation;
	size_t found = NO_ROW;

	for (size_t i = 0; i < annotation->rows.n; i++) {
		if (i != than && code_row_heat(browser, &annotation->rows.v[i]) > 0 &&
		    (than == NO_ROW || is_hotter(browser, i, than) == backwards) &&
		    (found == NO_ROW || is_hotter(browser, i, found) != backwards))
			found = i;
	}
	return found;
}

static void go_to_hot(struct browser *browser, int key)
{
	struct scroller *scroller = &browser->code.scroller;
	size_t row = key == 'H' ? NO_ROW : next_hot(browser, scroller->cursor, key == K_BACK_TAB);

	if (row == NO_ROW)
		row = next_hot(browser, NO_ROW, key == K_BACK_TAB);
	if (row == NO_ROW)
		browser_say(browser, "This function has no samples");
	else
		scroller_jump(scroller, row);
}

static void search(struct browser *browser, bool backwards)
{
	struct code_state *code = &browser->code;
	const size_t count = code->text ? code->annotation.rows.n : 0;
	struct text *text = &browser->scratch.text;

	for (size_t i = 1; i <= count; i++) {
		const size_t at = (code->scroller.cursor + (backwards ? count - i : i)) % count;
		bool matches;

		code_row_text(browser, &code->annotation.rows.v[at], text);
		matches = strstr(text_string(text), code->text);
		text->n = 0;
		if (matches) {
			scroller_jump(&code->scroller, at);
			return;
		}
	}
	browser_say(browser, "No line has '%s'", code->text ?: "");
}

static void take_text(struct browser *browser, const char *text)
{
	keep_answer(&browser->code.text, text);
	search(browser, false);
}

static void tell_place(struct browser *browser, const struct annotated_row *row)
{
	const struct annotation *annotation = &browser->code.annotation;
	const struct source_line *source = row ? &row->source : NULL;
	struct text place = {};

	if (row && row->kind == ROW_INSTRUCTION)
		source = annotation_source_at(browser->options.annotator, annotation,
					      annotation->function->frame.at.offset +
						      row_place(annotation, row));
	if (!source || !source->file) {
		browser_say(browser, "Its place in the source is not known");
		return;
	}
	dialog_open(&browser->dialog, DIALOG_TEXT, "In the source");
	for (; source && source->file;
	     source = browser->options.style.by_line ? NULL : source->caller) {
		text_source_path(&place, source);
		dialog_add(&browser->dialog, K_NONE,
			   xasprintf("%s:%u in %s", text_string(&place), source->line,
				     source->function ?: annotation->function->frame.name));
		place.n = 0;
	}
	text_free(&place);
}

static bool take_style_key(struct browser *browser, int key)
{
	struct annotate_style *style = &browser->options.style;
	const struct {
		int key;
		bool *flag;
	} switches[] = {
		{ 'v', &style->by_line },	  { 's', &style->with_source },
		{ 'k', &style->line_numbers },	  { 'p', &style->percent.global },
		{ 'b', &style->percent.by_hits }, { 'o', &style->uses_offsets },
		{ 'f', &style->in_memory },	  { 'j', &style->arrows },
		{ 'J', &style->arrivals },
	};
	bool is_known = key == 't' || key == 'O';

	if (key == 'v' || key == 's')
		leave_annotation(&browser->code);
	if (key == 't')
		style->amount = (style->amount + 1) % SHOWN_KINDS;
	if (key == 'O')
		style->offset_level = style->offset_level % OFFSETS_OF_ALL + 1;
	for (size_t i = 0; i < ARRAY_SIZE(switches); i++) {
		*switches[i].flag ^= key == switches[i].key;
		is_known |= key == switches[i].key;
	}
	return is_known;
}

static void switch_event(struct browser *browser)
{
	browser_switch_event(browser, &browser->table.sheet, 1);
	table_prepare(browser);
	if (browser->table.hist)
		take_columns(browser, browser->table.hist);
}

static bool take_way_key(struct browser *browser, int key)
{
	struct code_state *code = &browser->code;

	switch (key) {
	case K_ENTER:
	case K_RIGHT:
		follow(browser, chosen_row(code));
		return true;
	case K_ESCAPE:
	case K_LEFT:
		code_go_back(browser);
		return true;
	case 'q':
		browser->is_over = !code->from;
		browser->page = code->from ?: &table_page;
		return true;
	case 'H':
	case K_TAB:
	case K_BACK_TAB:
		go_to_hot(browser, key);
		return true;
	case '<':
	case '>':
		step_function(browser, key == '<' ? -1 : 1);
		return true;
	default:
		return scroller_take_key(&code->scroller, key);
	}
}

static bool take_key(struct browser *browser, int key)
{
	struct code_state *code = &browser->code;

	if (key == '/')
		browser_ask(browser, "Search", NULL, take_text);
	else if (key == 'n' || key == 'N')
		search(browser, key == 'N');
	else if (key == 'e')
		switch_event(browser);
	else if (key == 'l')
		tell_place(browser, chosen_row(code));
	else if (key == 'w' && code->annotation.problem)
		browser_tell(browser, "The source", xstrdup(code->annotation.problem));
	else if (key == '[' || key == ']')
		code->shift = max(code->shift + (key == ']' ? SHIFT_STEP : -SHIFT_STEP), 0);
	else
		return take_way_key(browser, key) || take_style_key(browser, key);
	return true;
}

const struct page code_page = {
	.draw = code_draw,
	.take_key = take_key,
	.forget = forget,
	.hint = "Enter follow  Tab next hottest  v by line  q back",
	.help = help,
};
