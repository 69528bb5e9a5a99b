/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The terminal, while the browser has it. The browser's thread also reads the recording and its
 * binaries, and can be away for long. Then a thread of the screen's says so, and lets the user leave.
 */
#ifndef PERFX_VIEWS_TUI_SCREEN_H
#define PERFX_VIEWS_TUI_SCREEN_H

#include "views/tui/curses.h"

struct screen;

/* After curses_load(). The screen's thread calls @leave, which must end the process. */
struct screen *screen_open(int keyboard, bool colour, struct hook leave, struct error *err);
void screen_close(struct screen *screen);

/* Empties @canvas, and gives it the window's size. */
void screen_prepare(struct screen *screen, struct canvas *canvas);
void screen_show(struct screen *screen, const struct canvas *canvas);
/*
 * Waits for a key, as poll() would for @timeout_ms. Gives K_NONE after that, and once @input can be
 * read, unless that is -1.
 */
int screen_wait(struct screen *screen, int input, int timeout_ms, bool *has_input);

#endif
