// SPDX-License-Identifier: GPL-2.0
#include "views/tui/dialog.h"

#include <limits.h>
#include <stdlib.h>
#include <wctype.h>

#include "views/tui/names.h"

#define BORDER	     2 /* columns on each side */
#define WIDTH_MAX    100
#define PROMPT_WIDTH 60
#define WIPE_KEY     '\025' /* Ctrl-U */

struct strips {
	struct strip *v;
	size_t n, cap;
};

void dialog_free(struct dialog *dialog)
{
	vec_for_each(item, &dialog->items)
		free(item->text);
	vec_free(&dialog->items);
	text_free(&dialog->input);
}

void dialog_open(struct dialog *dialog, enum dialog_kind kind, const char *title)
{
	dialog_free(dialog);
	*dialog = (struct dialog){ .kind = kind, .title = title };
}

void dialog_add(struct dialog *dialog, int key, char *text)
{
	vec_push(&dialog->items, ((struct dialog_item){ text, key }));
}

/* At blanks, or where there are none at the edge. */
static void add_wrapped(struct strips *lines, const char *text, int width)
{
	struct strip whole = {};
	size_t first = 0;

	strip_put(&whole, INK_PLAIN, text);
	do {
		struct strip *line = vec_add(lines);
		size_t end = first, blank = 0;
		int used = 0;

		for (; end < whole.n && (end == first || used + whole.v[end].width <= width);
		     end++) {
			used += whole.v[end].width;
			blank = whole.v[end].character == L' ' ? end + 1 : blank;
		}
		for (end = end < whole.n && blank ? blank : end; first < end; first++) {
			vec_push(line, whole.v[first]);
			line->width += whole.v[first].width;
		}
	} while (first < whole.n);
	vec_free(&whole);
}

static void lay_out(const struct dialog *dialog, struct strips *lines, int width)
{
	vec_for_each(item, &dialog->items) {
		if (dialog->kind == DIALOG_MENU)
			strip_put_folded(vec_add(lines), INK_PLAIN, item->text, width);
		else
			add_wrapped(lines, item->text, width);
	}
}

static void add_input(struct dialog *dialog, struct strips *lines, int width)
{
	struct strip *line = vec_add(lines);

	strip_put(line, INK_PLAIN, "> ");
	strip_put(line, INK_TITLE, text_string(&dialog->input));
	strip_put(line, INK_CURSOR, " ");
	strip_scroll(line, 0, max(line->width - width, 0));
}

static void draw_edge(struct canvas *canvas, int row, int column, int width, const char *words)
{
	struct strip edge = {};

	strip_fit(&edge, INK_BAR, BORDER);
	strip_put(&edge, INK_BAR, words);
	strip_fit(&edge, INK_BAR, width + 2 * BORDER);
	canvas_paste(canvas, row, column, &edge);
	vec_free(&edge);
}

static const char *hint_of(const struct dialog *dialog, size_t hidden)
{
	if (dialog->kind != DIALOG_TEXT)
		return "Enter takes it, Esc does not";
	return hidden ? "Down shows more; Esc closes this" : "Esc closes this";
}

void dialog_draw(struct dialog *dialog, struct canvas *canvas)
{
	const int most = max(min(canvas->columns - 2 * BORDER, WIDTH_MAX), 1);
	struct scroller *scroller = &dialog->scroller;
	int width = dialog->kind == DIALOG_PROMPT ? PROMPT_WIDTH : PROMPT_WIDTH * 2 / 3;
	int height, top, left;
	struct strips lines = {};

	lay_out(dialog, &lines, most);
	vec_for_each(line, &lines)
		width = max(width, line->width);
	width = min(width, most);
	if (dialog->kind == DIALOG_PROMPT)
		add_input(dialog, &lines, width);
	height = min_t(int, lines.n, max(canvas->rows - 2, 1));
	/* A text has no cursor, so each step moves all of it. */
	if (dialog->kind == DIALOG_TEXT)
		scroller_fit(scroller, lines.n - height + 1, 1);
	else
		scroller_fit(scroller, lines.n, height);
	if (dialog->kind == DIALOG_PROMPT)
		scroller->top = lines.n - height;
	top = max((canvas->rows - height - 2) / 2, 0);
	left = max((canvas->columns - width) / 2 - BORDER, 0);
	draw_edge(canvas, top, left, width, dialog->title);
	for (int i = 0; i < height; i++) {
		struct strip *line = &lines.v[scroller->top + i], blank = {};

		strip_fit(line, INK_PLAIN, width);
		if (dialog->kind == DIALOG_MENU && scroller->top + i == scroller->cursor)
			strip_paint(line, INK_CURSOR);
		strip_fit(&blank, INK_BAR, 1);
		strip_fit(&blank, INK_PLAIN, width + 2 * BORDER - 1);
		strip_fit(&blank, INK_BAR, width + 2 * BORDER);
		canvas_paste(canvas, top + 1 + i, left, &blank);
		canvas_paste(canvas, top + 1 + i, left + BORDER, line);
		vec_free(&blank);
	}
	draw_edge(canvas, top + 1 + height, left, width,
		  hint_of(dialog, lines.n - height - scroller->top));
	vec_for_each(line, &lines)
		vec_free(line);
	vec_free(&lines);
}

static void edit(struct text *input, int key)
{
	char bytes[MB_LEN_MAX];
	mbstate_t state = {};
	size_t size;

	if (key == WIPE_KEY)
		input->n = 0;
	while (key == K_BACKSPACE && input->n && (input->v[--input->n] & 0xc0) == 0x80)
		;
	size = key < K_UP && iswprint(key) ? wcrtomb(bytes, key, &state) : 0;
	if (size <= sizeof(bytes))
		text_put(input, bytes, size);
}

int dialog_take_key(struct dialog *dialog, int key)
{
	const enum dialog_kind kind = dialog->kind;

	if (kind == DIALOG_PROMPT && key != K_ENTER && key != K_ESCAPE) {
		edit(&dialog->input, key);
		return K_NONE;
	}
	if ((kind == DIALOG_MENU || dialog->scroller.count > 1) &&
	    scroller_take_key(&dialog->scroller, key))
		return K_NONE;
	dialog->kind = DIALOG_NONE;
	if (kind == DIALOG_MENU && (key == K_ENTER || key == K_RIGHT))
		return dialog->items.v[dialog->scroller.cursor].key;
	vec_for_each(item, &dialog->items) {
		if (kind == DIALOG_MENU && item->key == key)
			return key;
	}
	return kind == DIALOG_PROMPT && key == K_ENTER ? K_ENTER : K_NONE;
}
