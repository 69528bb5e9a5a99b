/* SPDX-License-Identifier: GPL-2.0 */
/* The one user of ncurses, which is loaded when first needed. For one thread at a time. */
#ifndef PERFX_VIEWS_TUI_CURSES_H
#define PERFX_VIEWS_TUI_CURSES_H

#include "base/error.h"
#include "views/tui/canvas.h"

/* Any other key is its character. */
enum key {
	K_NONE,
	K_INTERRUPT = '\003', /* Ctrl-C, which raises no signal */
	K_TAB = '\t',
	K_ENTER = '\r',
	K_ESCAPE = '\033',
	K_BACKSPACE = '\177',
	K_UP = 0x200000,
	K_DOWN,
	K_LEFT,
	K_RIGHT,
	K_PAGE_UP,
	K_PAGE_DOWN,
	K_HOME,
	K_END,
	K_BACK_TAB,
	K_F1,
	K_REDRAW, /* the window has another size, or has been wiped */
};

/* Fails if the library is missing, or the terminal of standard output cannot show a screen. */
int curses_load(struct error *err);
/* What leaves the screen, for a signal handler to write. */
const char *curses_farewell(void);
/* Keys are read from a copy of @keyboard. */
int curses_start(int keyboard, bool colour, struct error *err);
void curses_stop(void);

void curses_size(int *rows, int *columns);
void curses_put(int row, const struct strip *strip);
/* Shows what has been put. */
void curses_show(void);
/* It does not wait. */
int curses_key(void);

#endif
