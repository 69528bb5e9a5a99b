/* SPDX-License-Identifier: GPL-2.0 */
/* Buffered output to a descriptor. Append to ->text, and call sink_drain() between items. */
#ifndef PERFX_BASE_SINK_H
#define PERFX_BASE_SINK_H

#include "base/text.h"

#define SINK_BATCH (128 << 10)

struct sink {
	struct text text;
	int fd;
	int errnum; /* why writing failed (EPIPE: the reader left); later output is dropped */
	bool terminal; /* control characters other than newline and tab are escaped */
	bool colour;
	size_t holds; /* if set, nothing is written, and the sink takes no more than this */
	void (*before_output)(void); /* if set, called once */
};

enum colour {
	COLOUR_RESET,
	COLOUR_RED,
	COLOUR_GREEN,
	COLOUR_BLUE,
	COLOUR_ON_RED,
};

/* Both return false once there is no point in producing more. */
bool sink_flush(struct sink *sink);

static inline bool sink_drain(struct sink *sink)
{
	return likely(sink->text.n < SINK_BATCH) ? !sink->errnum : sink_flush(sink);
}

/* Changes the colour, on a sink that has colours; the mark takes two bytes of ->text. */
void sink_colour(struct sink *sink, enum colour colour);
/* How many bytes from @start of ->text on will show. */
size_t sink_shown_since(const struct sink *sink, size_t start);
/* Appends @size bytes in the form that is safe to show on a terminal. */
void text_escape_controls(struct text *text, const char *data, size_t size);
void text_escape_layout(struct text *text, size_t start);

/*
 * A sink takes newlines and tabs for layout. So a view that has appended a name to @text, from
 * @start on, calls this to have those in it escaped on a terminal too.
 */
static inline void sink_escape(const struct sink *sink, struct text *text, size_t start)
{
	if (unlikely(sink->terminal))
		text_escape_layout(text, start);
}

/* Appends a name in that way. */
static inline void sink_put_name(const struct sink *sink, struct text *text, const char *name)
{
	size_t start = text->n;

	text_puts(text, name);
	sink_escape(sink, text, start);
}

#endif
