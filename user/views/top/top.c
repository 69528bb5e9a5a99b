// SPDX-License-Identifier: GPL-2.0
#include "views/top/top.h"

#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/file.h"
#include "views/report/report.h"
#include "views/report/table.h"
#include "views/report/title.h"
#include "views/tui/sheet.h"

#define HEADING_ROWS 5
#define USUAL_WINDOW ((struct winsize){ .ws_row = 25, .ws_col = 80 })
/* A line that is too long is cut by the terminal, so that the table stays in its window. */
#define BEGIN_PAGE "\033[H\033[2J\033[?7l"
#define END_PAGE   "\033[?7h"

struct top {
	struct top_options options;
	struct sink *out;
	struct extractor extractor;
	struct feed feed;
	struct focus focus;
	struct sheet sheet;
	struct error *err;
};

static void put_heading(struct top *top, const struct hist *hist, int columns)
{
	const struct feed_interval *last = &top->feed.last;
	struct text *text = &top->out->text;

	text_printf(text, "   PerfTop:%8.0f irqs/sec  kernel:%4.1f%%  lost: %llu/%llu",
		    (double)last->samples * NSEC_PER_SEC / max(last->ns, 1ULL),
		    last->samples ? 100.0 * last->kernel_samples / last->samples : 0, last->lost,
		    top->feed.lost);
	if (hist) {
		struct title title = title_of_hist(&top->sheet.view, hist);

		text_printf(text, " [%llu%s ", hist->event->attr.sample_period,
			    hist->event->attr.freq ? "Hz" : "");
		text_event_names(text, &title);
		text_puts(text, "],");
		vec_free(&title.shown);
	}
	text_printf(text, "  (%s)\n", top->options.scope);
	text_repeat(text, '-', columns - 1);
	text_puts(text, "\n\n");
}

static void keep_first_rows(struct entry *root, size_t count)
{
	size_t end = 0;

	while (end < root->children.n && count)
		count -= !root->children.v[end++]->filtered;
	root->children.n = end;
}

static void put_tables(struct top *top, struct winsize window)
{
	const struct sheet *sheet = &top->sheet;
	int tables = 0;

	vec_for_each(hist, &sheet->hists)
		tables += report_shows_hist(&sheet->view, hist);
	if (!tables)
		put_heading(top, NULL, window.ws_col);
	vec_for_each(hist, &sheet->hists) {
		if (!report_shows_hist(&sheet->view, hist))
			continue;
		put_heading(top, hist, window.ws_col);
		keep_first_rows(hist->root,
				top->options.rows ?: max(window.ws_row / tables - HEADING_ROWS, 1));
		print_table(top->out, &sheet->profile, hist, NULL);
		text_putc(&top->out->text, '\n');
	}
}

static void control_terminal(const struct sink *out, const char *codes)
{
	if (out->terminal)
		write_all(out->fd, codes, strlen(codes));
}

static void show(struct top *top)
{
	struct winsize window;

	if (ioctl(top->out->fd, TIOCGWINSZ, &window) || !window.ws_row || !window.ws_col)
		window = USUAL_WINDOW;
	feed_update(&top->feed);
	if (!sheet_build(&top->sheet, feed_tally(&top->feed), top->err)) {
		control_terminal(top->out, BEGIN_PAGE);
		put_tables(top, window);
		sink_flush(top->out);
		control_terminal(top->out, END_PAGE);
	}
	sheet_clear(&top->sheet);
	feed_shown(&top->feed);
}

static bool has_typed_q(int *keyboard)
{
	char keys[64];
	const ssize_t count = read(*keyboard, keys, sizeof(keys));

	if (count <= 0)
		*keyboard = -1;
	return count > 0 && memchr(keys, 'q', count);
}

static void attend(void *context, int input)
{
	struct top *top = context;
	struct pollfd polled[] = { { input, .events = POLLIN }, { .events = POLLIN } };

	do {
		if (!feed_wait_ms(&top->feed))
			show(top);
		polled[1].fd = top->options.keyboard;
		if (top->out->errnum || error_is_set(top->err) ||
		    (poll(polled, ARRAY_SIZE(polled), input < 0 ? 0 : feed_wait_ms(&top->feed)) >
			     0 &&
		     polled[1].revents && has_typed_q(&top->options.keyboard)))
			hook_call(top->options.shown->leave);
	} while (input >= 0 && !polled->revents);
}

int print_top(struct sink *out, struct stream *stream, const struct top_options *options,
	      struct error *err)
{
	const struct browser_options *shown = options->shown;
	struct tally_options counting = { .max_stack = shown->max_stack };
	struct feed_options feeding = shown->feed;
	struct top *top = xmalloc(sizeof(*top));

	*top = (struct top){ *options, out, .extractor.style = &shown->view->style, .err = err };
	top->focus.hides_kernel = shown->hides_kernel;
	top->focus.hides_user = shown->hides_user;
	top->sheet = (struct sheet){ *shown->view, .focus = &top->focus };
	top->sheet.view.quiet = true;
	view_choose_keys(shown->view, &counting);
	feeding.attend = attend;
	feeding.context = top;
	feed_init(&top->feed, stream, &top->extractor, &counting, &feeding);
	feed_run(&top->feed);
	if (stream->samples)
		show(top);
	feed_free(&top->feed);
	extractor_free(&top->extractor);
	free(top);
	return error_is_set(err) ? -1 : 0;
}
