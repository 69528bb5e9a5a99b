/* SPDX-License-Identifier: GPL-2.0 */
/* A window over a page. It takes the keys one at a time, so that the page goes on changing. */
#ifndef PERFX_VIEWS_TUI_DIALOG_H
#define PERFX_VIEWS_TUI_DIALOG_H

#include "views/tui/curses.h"
#include "views/tui/scroller.h"

/* A zeroed one is closed. */
struct dialog {
	enum dialog_kind {
		DIALOG_NONE,
		DIALOG_TEXT,
		DIALOG_MENU,
		DIALOG_PROMPT,
	} kind;
	const char *title;
	VEC(struct dialog_item {
		char *text;
		int key; /* in a menu: the key that does the same */
	})
	items;
	struct scroller scroller;
	struct text input;
};

void dialog_open(struct dialog *dialog, enum dialog_kind kind, const char *title);
/* Takes over @text. Outside a menu, a long one is wrapped. */
void dialog_add(struct dialog *dialog, int key, char *text);
void dialog_draw(struct dialog *dialog, struct canvas *canvas);
/*
 * Returns the key of the item that was chosen, or K_ENTER for a prompt that was answered. That
 * closes it, but ->input stays until it is opened again.
 */
int dialog_take_key(struct dialog *dialog, int key);
void dialog_free(struct dialog *dialog);

#endif
