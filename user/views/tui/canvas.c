// SPDX-License-Identifier: GPL-2.0
#include "views/tui/canvas.h"

#include <stdio.h>
#include <stdlib.h>

#define TAB_WIDTH 4
#define WIDTH_MAX (1 << 20)

static void add_glyph(struct strip *strip, struct glyph glyph)
{
	vec_push(strip, glyph);
	strip->width += glyph.width;
}

/* These have no width, and hide text or turn its direction. */
static bool is_invisible(wchar_t character)
{
	return character == 0x061c || (character >= 0x200b && character <= 0x206f) ||
	       character == 0xfeff;
}

/* Returns how many bytes it has taken. */
static size_t put_character(struct strip *strip, enum ink ink, const char *text)
{
	mbstate_t state = {};
	wchar_t character;
	const size_t size = mbrtowc(&character, text, MB_CUR_MAX, &state);
	const int width = size <= MB_CUR_MAX ? wcwidth(character) : -1;
	char escaped[sizeof("\\xff")];

	if (width > 0 || (!width && strip->n && !is_invisible(character))) {
		add_glyph(strip, (struct glyph){ character, width, ink });
		return size;
	}
	snprintf(escaped, sizeof(escaped), "\\x%02x", (u8)*text);
	for (const char *at = escaped; *at; at++)
		add_glyph(strip, (struct glyph){ (u8)*at, 1, ink });
	return 1;
}

void strip_put(struct strip *strip, enum ink ink, const char *text)
{
	while (*text && strip->width < WIDTH_MAX)
		text += put_character(strip, ink, text);
}

void strip_take(struct strip *strip, enum ink ink, struct text *text)
{
	strip_put(strip, ink, text_string(text));
	text->n = 0;
}

void strip_put_source(struct strip *strip, enum ink ink, const char *text)
{
	const int start = strip->width;

	while (*text && strip->width < WIDTH_MAX) {
		if (*text != '\t') {
			text += put_character(strip, ink, text);
			continue;
		}
		strip_fit(strip, ink, start + ALIGN(strip->width - start + 1, TAB_WIDTH));
		text++;
	}
}

void strip_fit(struct strip *strip, enum ink ink, int width)
{
	while (strip->n && strip->width > width)
		strip->width -= strip->v[--strip->n].width;
	while (strip->width < width)
		add_glyph(strip, (struct glyph){ L' ', 1, ink });
}

/* Appends the columns of @from that start at @column. Half a wide character becomes a blank. */
static void append_from(struct strip *to, const struct strip *from, int column)
{
	const int start = to->width;
	int at = 0;

	vec_for_each(glyph, from) {
		if (at >= column + !glyph->width) {
			strip_fit(to, glyph->ink, start + at - column);
			add_glyph(to, *glyph);
		}
		at += glyph->width;
	}
}

static struct strip strip_start(const struct strip *strip, int width)
{
	struct strip start = {};

	append_from(&start, strip, 0);
	strip_fit(&start, INK_PLAIN, width);
	return start;
}

void strip_scroll(struct strip *strip, int from, int count)
{
	struct strip rest;

	if (!count)
		return;
	rest = strip_start(strip, from);
	append_from(&rest, strip, from + count);
	vec_free(strip);
	*strip = rest;
}

void strip_paint(struct strip *strip, enum ink ink)
{
	vec_for_each(glyph, strip)
		glyph->ink = ink;
}

int columns_of(const char *text)
{
	struct strip strip = {};

	strip_put(&strip, INK_PLAIN, text);
	free(strip.v);
	return strip.width;
}

bool terminal_is_ascii(void)
{
	return columns_of("→") != 1;
}

void canvas_reset(struct canvas *canvas, int rows, int columns)
{
	canvas->rows = rows;
	canvas->columns = columns;
	vec_extend(&canvas->lines, rows);
	vec_for_each(line, &canvas->lines) {
		line->n = 0;
		line->width = 0;
	}
}

struct strip *canvas_line(struct canvas *canvas, int row)
{
	if (row >= 0 && row < canvas->rows)
		return &canvas->lines.v[row];
	strip_fit(&canvas->beyond, INK_PLAIN, 0);
	return &canvas->beyond;
}

void canvas_paste(struct canvas *canvas, int row, int column, const struct strip *strip)
{
	struct strip *line = canvas_line(canvas, row), joined = strip_start(line, column);

	append_from(&joined, strip, 0);
	append_from(&joined, line, joined.width);
	vec_free(line);
	*line = joined;
}

void canvas_free(struct canvas *canvas)
{
	vec_for_each(line, &canvas->lines)
		vec_free(line);
	vec_free(&canvas->lines);
	vec_free(&canvas->beyond);
}
