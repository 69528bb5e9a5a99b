/* SPDX-License-Identifier: GPL-2.0 */
/* What a screen is to show. Any bytes may go in: only characters that are safe to show come out. */
#ifndef PERFX_VIEWS_TUI_CANVAS_H
#define PERFX_VIEWS_TUI_CANVAS_H

#include <wchar.h>

#include "base/text.h"

enum ink {
	INK_PLAIN,
	INK_BAR,
	INK_TITLE,
	INK_CURSOR,
	INK_HOT,
	INK_WARM,
	INK_LABEL,
	INK_SOURCE,
	INK_BOX, /* the boxes of a flame graph */
	INK_OTHER_BOX,
	INK_KERNEL_BOX,
	INK_FOUND_BOX,
	INKS,
};

/* One line. A zeroed one is empty. */
struct strip {
	struct glyph {
		wchar_t character;
		u8 width; /* 0 if it joins the one before */
		u8 ink;
	} * v;
	size_t n, cap;
	int width;
};

void strip_put(struct strip *strip, enum ink ink, const char *text);
/* The same for all of @text, which is emptied. */
void strip_take(struct strip *strip, enum ink ink, struct text *text);
/* As strip_put(), but a tab is layout. */
void strip_put_source(struct strip *strip, enum ink ink, const char *text);
/* Pads or cuts it to @width columns. */
void strip_fit(struct strip *strip, enum ink ink, int width);
/* Removes @count columns, from column @from on. */
void strip_scroll(struct strip *strip, int from, int count);
void strip_paint(struct strip *strip, enum ink ink);
/* How many columns @text would take. */
int columns_of(const char *text);
bool terminal_is_ascii(void);

static inline enum ink ink_of_percent(double percent)
{
	return percent >= 5 ? INK_HOT : percent > 0.5 ? INK_WARM : INK_PLAIN;
}

struct canvas {
	VEC(struct strip) lines;
	int rows, columns;
	struct strip beyond; /* stands for the lines that a small window lacks */
	bool q_leaves;
};

/* Makes it empty. */
void canvas_reset(struct canvas *canvas, int rows, int columns);
struct strip *canvas_line(struct canvas *canvas, int row);
/* Lays @strip over a line, from @column on. */
void canvas_paste(struct canvas *canvas, int row, int column, const struct strip *strip);
void canvas_free(struct canvas *canvas);

#endif
