// SPDX-License-Identifier: GPL-2.0
#include "views/tui/curses.h"

#define NCURSES_WIDECHAR 1
#define NCURSES_NOMACROS
#include <fcntl.h>
#include <ncurses.h>
#include <stdlib.h>
#include <termios.h>
#include <unistd.h>

#include "base/library.h"

#define QUOTE(word)    #word
#define LIBRARY(major) "libncursesw.so." QUOTE(major)
#define ESCAPE_WAIT_MS 50
#define OWN_COLOUR     (-1)
#define REDRAW_KEY     '\f'

static struct {
	typeof(newterm) *newterm;
	typeof(endwin) *endwin;
	typeof(delscreen) *delscreen;
	typeof(newwin) *newwin;
	typeof(cbreak) *cbreak;
	typeof(def_prog_mode) *def_prog_mode;
	typeof(noecho) *noecho;
	typeof(nonl) *nonl;
	typeof(keypad) *keypad;
	typeof(nodelay) *nodelay;
	typeof(curs_set) *curs_set;
	typeof(set_escdelay) *set_escdelay;
	typeof(typeahead) *typeahead;
	typeof(has_colors) *has_colors;
	typeof(start_color) *start_color;
	typeof(use_default_colors) *use_default_colors;
	typeof(init_pair) *init_pair;
	typeof(getmaxx) *getmaxx;
	typeof(getmaxy) *getmaxy;
	typeof(wmove) *wmove;
	typeof(wclrtoeol) *wclrtoeol;
	typeof(wattr_set) *wattr_set;
	typeof(waddnwstr) *waddnwstr;
	typeof(wrefresh) *wrefresh;
	typeof(clearok) *clearok;
	typeof(wget_wch) *wget_wch;
	typeof(tigetstr) *tigetstr;
	/* Their header defines a macro for each capability, with names such as "lines". */
	int (*setupterm)(const char *name, int fd, int *status);
	void *(*set_curterm)(void *terminal);
	int (*del_curterm)(void *terminal);
	struct text farewell;
	SCREEN *screen;
	WINDOW *window;
	FILE *keyboard;
	bool has_colour;
} curses;

static const struct look {
	attr_t plain, coloured;
	short front, back;
} looks[INKS] = {
	[INK_PLAIN] = { A_NORMAL, A_NORMAL, OWN_COLOUR, OWN_COLOUR },
	[INK_BAR] = { A_REVERSE, A_NORMAL, COLOR_WHITE, COLOR_BLUE },
	[INK_TITLE] = { A_BOLD, A_BOLD, OWN_COLOUR, OWN_COLOUR },
	[INK_CURSOR] = { A_REVERSE, A_REVERSE, OWN_COLOUR, OWN_COLOUR },
	[INK_HOT] = { A_BOLD, A_NORMAL, COLOR_RED, OWN_COLOUR },
	[INK_WARM] = { A_NORMAL, A_NORMAL, COLOR_GREEN, OWN_COLOUR },
	[INK_LABEL] = { A_NORMAL, A_NORMAL, COLOR_MAGENTA, OWN_COLOUR },
	[INK_SOURCE] = { A_NORMAL, A_NORMAL, COLOR_CYAN, OWN_COLOUR },
	[INK_BOX] = { A_UNDERLINE, A_NORMAL, COLOR_BLACK, COLOR_YELLOW },
	[INK_OTHER_BOX] = { A_UNDERLINE, A_NORMAL, COLOR_WHITE, COLOR_RED },
	[INK_KERNEL_BOX] = { A_UNDERLINE, A_NORMAL, COLOR_BLACK, COLOR_CYAN },
	[INK_FOUND_BOX] = { A_UNDERLINE | A_BOLD, A_BOLD, COLOR_WHITE, COLOR_MAGENTA },
};

static void note_farewell(void)
{
	static const char *const steps[] = { "sgr0", "rmkx", "cnorm", "rmcup" };

	for (size_t i = 0; i < ARRAY_SIZE(steps); i++) {
		const char *step = curses.tigetstr(steps[i]) ?: "";

		/* A delay may follow, as "$<2>". */
		text_put(&curses.farewell, step, strcspn(step, "$"));
	}
	text_string(&curses.farewell);
}

int curses_load(struct error *err)
{
	static const struct import imports[] = {
		IMPORT(&curses, newterm),     IMPORT(&curses, endwin),
		IMPORT(&curses, delscreen),   IMPORT(&curses, newwin),
		IMPORT(&curses, cbreak),      IMPORT(&curses, def_prog_mode),
		IMPORT(&curses, noecho),      IMPORT(&curses, nonl),
		IMPORT(&curses, keypad),      IMPORT(&curses, nodelay),
		IMPORT(&curses, curs_set),    IMPORT(&curses, set_escdelay),
		IMPORT(&curses, typeahead),   IMPORT(&curses, has_colors),
		IMPORT(&curses, start_color), IMPORT(&curses, use_default_colors),
		IMPORT(&curses, init_pair),   IMPORT(&curses, getmaxx),
		IMPORT(&curses, getmaxy),     IMPORT(&curses, wmove),
		IMPORT(&curses, wclrtoeol),   IMPORT(&curses, wattr_set),
		IMPORT(&curses, waddnwstr),   IMPORT(&curses, wrefresh),
		IMPORT(&curses, clearok),     IMPORT(&curses, wget_wch),
		IMPORT(&curses, tigetstr),    IMPORT(&curses, setupterm),
		IMPORT(&curses, set_curterm), IMPORT(&curses, del_curterm),
	};
	int status;

	if (library_load(LIBRARY(NCURSES_VERSION_MAJOR), imports, ARRAY_SIZE(imports), err)) {
		error_append(err, "; install ncurses");
		return -1;
	}
	if (curses.setupterm(NULL, STDOUT_FILENO, &status) != OK || !curses.tigetstr("cup"))
		return fail(err, "TERM is '%s', which is unknown here or cannot move its cursor",
			    getenv("TERM") ?: "");
	note_farewell();
	curses.del_curterm(curses.set_curterm(NULL));
	return 0;
}

const char *curses_farewell(void)
{
	return curses.farewell.v;
}

static void start_colours(void)
{
	curses.has_colour = curses.has_colors() && curses.start_color() == OK &&
			    curses.use_default_colors() == OK;
	for (short ink = 1; curses.has_colour && ink < INKS; ink++)
		curses.init_pair(ink, looks[ink].front, looks[ink].back);
}

/* Raw mode would take Ctrl-Z too. */
static void take_interrupt_as_key(int keyboard)
{
	struct termios modes;

	if (tcgetattr(keyboard, &modes))
		return;
	modes.c_cc[VINTR] = _POSIX_VDISABLE;
	tcsetattr(keyboard, TCSANOW, &modes);
	curses.def_prog_mode();
}

int curses_start(int keyboard, bool colour, struct error *err)
{
	curses.keyboard = fdopen(fcntl(keyboard, F_DUPFD_CLOEXEC, 0), "r");
	curses.screen = curses.keyboard ? curses.newterm(NULL, stdout, curses.keyboard) : NULL;
	curses.window = curses.screen ? curses.newwin(0, 0, 0, 0) : NULL;
	if (!curses.window) {
		error_set_errno(err, "cannot use the terminal");
		curses_stop();
		return -1;
	}
	curses.cbreak();
	take_interrupt_as_key(keyboard);
	curses.noecho();
	curses.nonl();
	curses.curs_set(0);
	curses.typeahead(-1);
	curses.set_escdelay(ESCAPE_WAIT_MS);
	curses.keypad(curses.window, true);
	curses.nodelay(curses.window, true);
	if (colour)
		start_colours();
	return 0;
}

void curses_stop(void)
{
	if (curses.screen) {
		curses.endwin();
		curses.delscreen(curses.screen);
	}
	if (curses.keyboard)
		fclose(curses.keyboard);
}

void curses_size(int *rows, int *columns)
{
	*rows = curses.getmaxy(curses.window);
	*columns = curses.getmaxx(curses.window);
}

void curses_put(int row, const struct strip *strip)
{
	int left = curses.getmaxx(curses.window);

	if (curses.wmove(curses.window, row, 0) != OK)
		return;
	curses.wclrtoeol(curses.window);
	vec_for_each(glyph, strip) {
		const struct look *look = &looks[glyph->ink];

		/* After the last column, the cursor is on the next line. */
		if (glyph->width > left || !left)
			break;
		left -= glyph->width;
		curses.wattr_set(curses.window, curses.has_colour ? look->coloured : look->plain,
				 (short)(curses.has_colour ? glyph->ink : 0), NULL);
		curses.waddnwstr(curses.window, &glyph->character, 1);
	}
}

void curses_show(void)
{
	curses.wrefresh(curses.window);
}

static int function_key(wint_t code)
{
	static const struct {
		wint_t code;
		enum key key;
	} keys[] = {
		{ KEY_UP, K_UP },	  { KEY_DOWN, K_DOWN },
		{ KEY_LEFT, K_LEFT },	  { KEY_RIGHT, K_RIGHT },
		{ KEY_PPAGE, K_PAGE_UP }, { KEY_NPAGE, K_PAGE_DOWN },
		{ KEY_HOME, K_HOME },	  { KEY_END, K_END },
		{ KEY_BTAB, K_BACK_TAB }, { KEY_BACKSPACE, K_BACKSPACE },
		{ KEY_ENTER, K_ENTER },	  { KEY_F(1), K_F1 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++) {
		if (keys[i].code == code)
			return keys[i].key;
	}
	return K_REDRAW;
}

int curses_key(void)
{
	wint_t code;
	const int kind = curses.wget_wch(curses.window, &code);

	if (kind == ERR)
		return K_NONE;
	if (kind == KEY_CODE_YES)
		return function_key(code);
	if (code == REDRAW_KEY) {
		curses.clearok(curses.window, true);
		return K_REDRAW;
	}
	return code == '\n' ? K_ENTER : code == '\b' ? K_BACKSPACE : (int)code;
}
