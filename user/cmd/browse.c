// SPDX-License-Identifier: GPL-2.0
#include "cmd/browse.h"

#include <fcntl.h>
#include <locale.h>
#include <stdio.h>
#include <unistd.h>

#include "cmd/guard.h"
#include "cmd/message.h"
#include "cmd/settings.h"

static bool is_preferred;

void prefer_browser(void)
{
	is_preferred = true;
}

static bool is_usual(const char *command)
{
	char *setting = xasprintf("tui.%s", command);
	const bool is_on = is_preferred && setting_is_on(setting, true);

	free(setting);
	return is_on;
}

static int check_terminal(struct error *err)
{
	if (!isatty(STDOUT_FILENO))
		return fail(err, "standard output is not a terminal");
	return curses_load(err);
}

bool wants_browser(const struct interface *interface, const char *command, const char *text_option)
{
	const bool is_asked = interface->tui || (interface->stdio_given && !interface->stdio);
	struct error err;

	text_option = interface->stdio ? "--stdio" : text_option;
	/* perf takes the two together, and prints text. */
	if (is_asked && text_option && !is_preferred)
		usage_error("--tui cannot be used with %s, which prints text", text_option);
	if (is_asked && text_option)
		notice("--tui has no effect with %s", text_option);
	if (text_option || (!is_asked && (interface->tui_given || !is_usual(command))))
		return false;
	if (!check_terminal(&err))
		return true;
	if (is_asked && !is_preferred)
		usage_error("--tui: %s; --stdio prints text", err.text);
	if (is_asked)
		notice("--tui has no effect: %s", err.text);
	return false;
}

/* The browser's thread may be in the middle of anything, so nothing can be told. */
static void leave_at_once(void *context __maybe_unused)
{
	guard_release();
	_exit(EXIT_COMPLETE);
}

struct browsing {
	struct input *input;
	struct screen *screen;
};

static void leave_while_reading(void *context)
{
	const struct browsing *browsing = context;

	screen_close(browsing->screen);
	guard_release();
	input_abandon(browsing->input, NULL);
}

/* Standard input may be the recording. Standard output is the terminal, and mostly open to read. */
static int open_keyboard(void)
{
	int fd = isatty(STDIN_FILENO) ? -1 : open("/dev/tty", O_RDONLY | O_CLOEXEC);

	if (fd >= 0)
		return fd;
	return fcntl(isatty(STDIN_FILENO) ? STDIN_FILENO : STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
}

void run_browser(struct input *input, const struct browser_options *options, struct error *err)
{
	const struct recording *rec = &input->stream.rec;
	const int keyboard = open_keyboard();
	struct browser_options own = *options;
	struct browsing browsing = { .input = input };
	u64 samples = 0;

	setlocale(LC_CTYPE, "");
	guard_messages();
	guard_terminal(keyboard, curses_farewell());
	browsing.screen = screen_open(keyboard, input->out.colour,
				      (struct hook){ .call = leave_at_once }, err);
	own.leave = (struct hook){ leave_while_reading, &browsing };
	if (browsing.screen) {
		browse(browsing.screen, &input->stream, &own, &samples, err);
		screen_close(browsing.screen);
	}
	guard_release();
	close(keyboard);
	if (!samples && !input->quiet && !error_is_set(err) && !error_is_set(&rec->failure))
		notice("%s no samples%s",
		       options->feed.interval ? "there were" : "the recording has",
		       rec->counts[PERF_RECORD_SAMPLE] ? " that the options select" : "");
}
