// SPDX-License-Identifier: GPL-2.0
#include "base/sink.h"

#include <errno.h>

#include "base/file.h"
#include "base/utf8.h"

/* No name holds a NUL, so a name cannot forge a colour change. */
#define COLOUR_MARK '\0'

static const char *const colour_codes[] = {
	[COLOUR_RESET] = "\033[m",  [COLOUR_RED] = "\033[31m",	  [COLOUR_GREEN] = "\033[32m",
	[COLOUR_BLUE] = "\033[34m", [COLOUR_ON_RED] = "\033[41m",
};

void sink_colour(struct sink *sink, enum colour colour)
{
	if (!sink->colour)
		return;
	text_putc(&sink->text, COLOUR_MARK);
	text_putc(&sink->text, (char)colour);
}

size_t sink_shown_since(const struct sink *sink, size_t start)
{
	size_t shown = sink->text.n - start;

	for (size_t i = start; sink->colour && i < sink->text.n; i++) {
		if (sink->text.v[i] == COLOUR_MARK) {
			shown -= 2;
			i++;
		}
	}
	return shown;
}

void text_escape_controls(struct text *text, const char *data, size_t size)
{
	const u8 *bytes = (const u8 *)data;

	for (size_t i = 0, len; i < size; i += len) {
		u8 c = bytes[i];

		len = c < 0x80 ? 1 : utf8_length(bytes + i, size - i) ?: 1;
		/* U+0080 to U+009F are controls too, and so are those bytes by themselves. */
		if (c == 0xc2 && len == 2 && bytes[i + 1] < 0xa0)
			text_printf(text, "\\xc2\\x%02x", bytes[i + 1]);
		else if ((c < ' ' && c != '\n' && c != '\t') || (c >= 0x7f && c < 0xa0))
			text_printf(text, "\\x%02x", c);
		else
			text_put(text, bytes + i, len);
	}
}

void text_escape_layout(struct text *text, size_t start)
{
	char *name;

	start += strcspn(text_string(text) + start, "\n\t");
	if (start == text->n)
		return;
	name = xstrdup(text->v + start);
	text->n = start;
	for (const char *at = name; *at; at++)
		text_printf(text, strchr("\n\t", *at) ? "\\x%02x" : "%c", *at);
	free(name);
}

static void render(struct sink *sink)
{
	const char *at = sink->text.v, *end = at + sink->text.n;
	struct text shown = {};

	while (at < end) {
		size_t plain = sink->colour ? strnlen(at, end - at) : (size_t)(end - at);

		if (sink->terminal)
			text_escape_controls(&shown, at, plain);
		else
			text_put(&shown, at, plain);
		at += plain;
		if (at == end || ++at == end)
			break;
		if ((u8)*at < ARRAY_SIZE(colour_codes))
			text_puts(&shown, colour_codes[(u8)*at++]);
	}
	text_free(&sink->text);
	sink->text = shown;
}

bool sink_flush(struct sink *sink)
{
	if (sink->holds)
		return sink->text.n < sink->holds;
	if (sink->text.n && !sink->errnum) {
		if (sink->before_output)
			sink->before_output();
		sink->before_output = NULL;
		if (sink->terminal || sink->colour)
			render(sink);
		if (write_all(sink->fd, sink->text.v, sink->text.n))
			sink->errnum = errno;
	}
	sink->text.n = 0;
	return !sink->errnum;
}
