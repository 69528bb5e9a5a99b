// SPDX-License-Identifier: GPL-2.0
/* The browser's turns between the stream's batches, and what all its pages have. */
#include "format/event-choice.h"
#include "views/report/report.h"
#include "views/report/title.h"
#include "views/tui/names.h"
#include "views/tui/parts.h"

static const char *const common_help[] = {
	"T          Whole C++ names, or fold the templates of those that do not fit",
	"? h F1     This help          Ctrl-C  Leave",
	NULL,
};

static const char *const live_help[] = {
	"z          Forget all at each update, or let the counts decay",
	"f          Freeze the counts, or go on",
	"K U        Hide or show the kernel's samples, or those of user space",
	NULL,
};

void browser_say(struct browser *browser, const char *format, ...)
{
	va_list args;

	browser->message.n = 0;
	va_start(args, format);
	text_vprintf(&browser->message, format, args);
	va_end(args);
}

void browser_tell(struct browser *browser, const char *title, char *text)
{
	dialog_open(&browser->dialog, DIALOG_TEXT, title);
	dialog_add(&browser->dialog, K_NONE, text);
}

void browser_ask(struct browser *browser, const char *title, const char *hint,
		 void (*answer)(struct browser *browser, const char *text))
{
	dialog_open(&browser->dialog, DIALOG_PROMPT, title);
	if (hint)
		dialog_add(&browser->dialog, K_NONE, xstrdup(hint));
	browser->answer = answer;
}

void keep_answer(char **to, const char *text)
{
	free(*to);
	*to = *text ? xstrdup(text) : NULL;
}

void browser_put_name(const struct browser *browser, struct strip *strip, enum ink ink,
		      const char *name, int width)
{
	if (browser->shows_whole_names)
		strip_put(strip, ink, name);
	else
		strip_put_folded(strip, ink, name, width);
}

void browser_forget(struct browser *browser)
{
	table_page.forget(browser);
	flame_page.forget(browser);
	code_page.forget(browser);
}

static bool is_offered(const struct browser *browser, const struct hist *hist)
{
	bool meant = false, has_samples = false;

	vec_for_each(member, &hist->members) {
		meant |= event_is_meant(&browser->stream->rec.events, (*member)->event,
					browser->options.event);
		has_samples |= (*member)->all.count;
	}
	return meant && has_samples;
}

/* The first from @index on, in steps of @step, and round again. */
static struct hist *find_hist(const struct browser *browser, const struct hists *hists,
			      size_t index, int step)
{
	for (size_t i = 0; i < hists->n; i++, index += hists->n + step) {
		if (is_offered(browser, &hists->v[index % hists->n]))
			return &hists->v[index % hists->n];
	}
	return NULL;
}

struct hist *browser_hist(struct browser *browser, struct sheet *sheet)
{
	struct error err;

	if (!sheet->is_built && sheet_build(sheet, feed_tally(&browser->feed), &err))
		browser_say(browser, "%s", err.text);
	return find_hist(browser, &sheet->hists, browser->event, 1);
}

void browser_switch_event(struct browser *browser, struct sheet *sheet, int step)
{
	const struct hist *now = browser_hist(browser, sheet), *next = NULL;

	if (now)
		next = find_hist(browser, &sheet->hists, now->event->index + sheet->hists.n + step,
				 step);
	if (!next || next == now)
		browser_say(browser, "No other event has samples");
	else
		browser->event = next->event->index;
	browser->table.is_listed = false;
	browser->flame.columns = 0;
}

void browser_draw_title(struct browser *browser, const struct sheet *sheet, const struct hist *hist)
{
	struct strip *line = canvas_line(&browser->canvas, 0);
	struct text *text = &browser->scratch.text;

	if (hist) {
		struct title title = title_of_hist(&sheet->view, hist);

		text_title(text, &title);
		vec_free(&title.shown);
	} else {
		text_puts(text, browser->feed.has_ended ? "No samples" : "No samples yet");
	}
	strip_take(line, INK_BAR, text);
	strip_fit(line, INK_BAR, browser->canvas.columns);
}

static void put_state(const struct browser *browser, struct text *text)
{
	const struct recording *rec = &browser->stream->rec;
	const struct feed *feed = &browser->feed;

	if (feed->options.interval) {
		text_puts(text, feed->has_ended ? "ended  " : feed->is_frozen ? "frozen  " : "");
		text_puts(text, feed->options.zeroes ? "[z]  " : "");
		text_printf(text, "lost: %llu/%llu  ", feed->last.lost, feed->lost);
		return;
	}
	if (!feed->has_ended && rec->file_size)
		text_printf(text, "Reading %llu%%  ",
			    min(rec->bytes_read, rec->file_size - 1) * 100 / rec->file_size);
	else if (!feed->has_ended)
		text_printf(text, "Reading, %llu MB  ", rec->bytes_read >> 20);
	if (feed->lost)
		text_printf(text, "lost: %llu  ", feed->lost);
	text_puts(text, recording_is_damaged(rec) ? "damaged  " : "");
}

static void put_focus(const struct focus *focus, struct text *text)
{
	vec_for_each(zoom, &focus->zooms)
		text_printf(text, "%s: %s  ",
			    zoom->field->filter == FILTERED_DSO ? "DSO" : "Thread", zoom->label);
	if (focus->text)
		text_printf(text, "Filter: %s  ", focus->text);
	text_puts(text, focus->hides_kernel ? "No kernel  " : "");
	text_puts(text, focus->hides_user ? "No user space  " : "");
}

static void draw_last_line(struct browser *browser)
{
	struct canvas *canvas = &browser->canvas;
	struct strip *line = canvas_line(canvas, canvas->rows - 1);
	struct text *text = &browser->scratch.text;
	struct strip state = {};

	put_state(browser, text);
	text_puts(text, "? help");
	strip_put(&state, INK_BAR, " ");
	strip_take(&state, INK_BAR, text);
	if (browser->message.n)
		text_put(text, browser->message.v, browser->message.n);
	else
		put_focus(&browser->focus, text);
	text_puts(text, text->n ? "" : browser->page->hint);
	strip_fit(line, INK_BAR, 0);
	strip_take(line, INK_BAR, text);
	strip_fit(line, INK_BAR, canvas->columns);
	canvas_paste(canvas, canvas->rows - 1, max(canvas->columns - state.width, 0), &state);
	vec_free(&state);
}

static void draw(struct browser *browser)
{
	const struct page *page;

	/* One that has nothing left to show gives way to another. */
	do {
		page = browser->page;
		screen_prepare(browser->screen, &browser->canvas);
		page->draw(browser);
	} while (page != browser->page);
	draw_last_line(browser);
	if (browser->dialog.kind)
		dialog_draw(&browser->dialog, &browser->canvas);
	browser->canvas.q_leaves = page == &table_page && !browser->dialog.kind;
	screen_show(browser->screen, &browser->canvas);
}

static void add_help(struct dialog *dialog, const char *const *lines)
{
	for (; *lines; lines++)
		dialog_add(dialog, K_NONE, xstrdup(*lines));
}

static bool take_live_key(struct browser *browser, int key)
{
	struct focus *focus = &browser->focus;

	browser->feed.options.zeroes ^= key == 'z';
	browser->feed.is_frozen ^= key == 'f';
	focus->hides_kernel ^= key == 'K';
	focus->hides_user ^= key == 'U';
	if (key == 'K' || key == 'U')
		browser_forget(browser);
	return key == 'z' || key == 'f' || key == 'K' || key == 'U';
}

static void take_key(struct browser *browser, int key)
{
	const bool is_live = browser->feed.options.interval;
	const enum dialog_kind asked = browser->dialog.kind;

	browser->message.n = 0;
	if (key == K_INTERRUPT) {
		browser->is_over = true;
		return;
	}
	if (asked)
		key = dialog_take_key(&browser->dialog, key);
	if (asked == DIALOG_PROMPT && key == K_ENTER) {
		char *answer = xstrdup(text_string(&browser->dialog.input));

		browser->answer(browser, answer);
		free(answer);
	} else if (key == '?' || key == 'h' || key == K_F1) {
		dialog_open(&browser->dialog, DIALOG_TEXT, "Help");
		add_help(&browser->dialog, browser->page->help);
		if (is_live && browser->page != &code_page)
			add_help(&browser->dialog, live_help);
		add_help(&browser->dialog, common_help);
	} else if (key == 'T') {
		browser->shows_whole_names ^= true;
	} else if (key && !browser->page->take_key(browser, key) &&
		   !(is_live && take_live_key(browser, key))) {
		browser_say(browser, "That key does nothing here");
	}
}

static void update(struct browser *browser)
{
	browser_forget(browser);
	feed_update(&browser->feed);
}

/* Returns whether @input can be read. */
static bool take_turn(struct browser *browser, int input, bool waits)
{
	bool has_input;
	int key;

	if (!feed_wait_ms(&browser->feed)) {
		update(browser);
		draw(browser);
		feed_shown(&browser->feed);
	}
	key = screen_wait(browser->screen, input, waits ? feed_wait_ms(&browser->feed) : 0,
			  &has_input);
	if (key && key != K_REDRAW)
		take_key(browser, key);
	if (key && !browser->is_over)
		draw(browser);
	return has_input;
}

static void attend(void *context, int input)
{
	struct browser *browser = context;
	bool has_input;

	do {
		has_input = take_turn(browser, input, input >= 0);
		if (browser->is_over)
			hook_call(browser->options.leave);
	} while (input >= 0 && !has_input);
}

static void list_binaries(void *context, struct table *dsos)
{
	const struct browser *browser = context;

	vec_for_each(visit, &browser->code.visits)
		table_put(dsos, (uintptr_t)visit->frame.at.dso, visit);
}

static void browser_init(struct browser *browser)
{
	const struct browser_options *options = &browser->options;
	struct tally_options counting = { .max_stack = options->max_stack };
	struct sheet *sheet = &browser->table.sheet;
	struct feed_options feeding = options->feed;

	browser->page = &table_page;
	browser->extractor.style = &options->view->style;
	browser->focus.hides_kernel = options->hides_kernel;
	browser->focus.hides_user = options->hides_user;
	browser->options.style.is_ascii = terminal_is_ascii();
	keep_answer(&browser->focus.text, options->view->symbol_filter ?: "");
	*sheet = (struct sheet){ *options->view, .focus = &browser->focus };
	sheet->view.symbol_filter = NULL;
	view_choose_keys(options->view, &counting);
	sheet_add_keys(&counting);
	feeding.attend = attend;
	feeding.list_binaries = list_binaries;
	feeding.context = browser;
	feed_init(&browser->feed, browser->stream, &browser->extractor, &counting, &feeding);
}

static void browser_free(struct browser *browser)
{
	browser_forget(browser);
	outline_free(&browser->table.outline);
	free(browser->table.sort);
	flame_free(&browser->flame);
	code_free(&browser->code);
	focus_free(&browser->focus);
	feed_free(&browser->feed);
	extractor_free(&browser->extractor);
	canvas_free(&browser->canvas);
	dialog_free(&browser->dialog);
	text_free(&browser->message);
	text_free(&browser->scratch.text);
	free(browser);
}

static int finish_reading(struct browser *browser, u64 *samples, struct error *err)
{
	const struct browser_options *options = &browser->options;
	struct sheet *sheet = &browser->table.sheet;

	update(browser);
	if (stream_has_failed(browser->stream) ||
	    require_event(&browser->stream->rec, options->event, err) ||
	    sheet_build(sheet, feed_tally(&browser->feed), err))
		return -1;
	*samples = options->feed.interval ? browser->stream->samples : sheet->profile.samples;
	if (*samples && options->starts_in_code && browser->page == &table_page)
		return code_open_first(browser, err);
	return 0;
}

int browse(struct screen *screen, struct stream *stream, const struct browser_options *options,
	   u64 *samples, struct error *err)
{
	struct browser *browser = xmalloc(sizeof(*browser));
	int ret;

	*browser = (struct browser){ *options, screen, .stream = stream };
	*samples = 0;
	browser_init(browser);
	draw(browser);
	feed_run(&browser->feed);
	ret = finish_reading(browser, samples, err);
	if (!ret && *samples) {
		draw(browser);
		while (!browser->is_over)
			take_turn(browser, -1, true);
	}
	browser_free(browser);
	return ret;
}
