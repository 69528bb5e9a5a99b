/* SPDX-License-Identifier: GPL-2.0 */
/* What --header shows. */
#ifndef PERFX_VIEWS_HEADER_HEADER_H
#define PERFX_VIEWS_HEADER_HEADER_H

#include "base/sink.h"
#include "stream/stream.h"

struct header_view {
	bool full; /* -I */
	bool only; /* --header-only: nothing is read after it */
	/* Set by print_header(). */
	struct stream *stream;
	struct sink *out;
};

/*
 * Call before the first record is read. A pipe's features follow by themselves as the stream reads
 * them, so @view must last that long; with ->only, this reads that far.
 */
void print_header(struct stream *stream, struct sink *out, struct header_view *view);

#endif
