/* SPDX-License-Identifier: GPL-2.0 */
/* Buffered output to a descriptor. Append to ->text, and call sink_drain() between items. */
#ifndef PERFX_BASE_SINK_H
#define PERFX_BASE_SINK_H

#include "base/hash.h"
#include "base/text.h"

#define SINK_BATCH (128 << 10)

struct sink {
	struct text text;
	int fd;
	int errnum; /* why writing failed (EPIPE: the reader left); later output is dropped */
	bool terminal; /* control characters other than newline and tab are escaped */
	bool colour;
	void (*before_output)(void); /* if set, called once */
};

enum colour {
	COLOUR_RESET,
	COLOUR_RED,
	COLOUR_GREEN,
	COLOUR_BLUE,
};

/* For a caller that writes through a copy of the sink. */
void sink_begin(struct sink *sink);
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
/* Escapes what a sink must take for layout: newlines and tabs. A new string goes in @strings. */
const char *escape_layout(struct interner *strings, const char *name);

#endif
