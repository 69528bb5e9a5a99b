/* SPDX-License-Identifier: GPL-2.0 */
/* A frame's source line in perf's words. */
#ifndef PERFX_SYMBOLS_SRCLINE_H
#define PERFX_SYMBOLS_SRCLINE_H

#include "base/text.h"
#include "symbols/symbols.h"

#define NO_SRCLINE "??:0"
#define STACKLESS  "(no stack)" /* for a stretch of time that has no address */

/* What stands in for a line that is not known. */
enum srcline_fallback {
	SRCLINE_OR_NOTHING, /* NO_SRCLINE */
	SRCLINE_OR_ADDRESS, /* "libc.so.6[1f40]" */
	SRCLINE_OR_OFFSET, /* "+12" in a symbol, and otherwise the address */
	SRCLINE_OR_SYMBOL, /* "name+12" in a symbol, and otherwise the address */
};

/* Appends "file.c:12". @frame must have been described with its line. */
void text_srcline(struct text *out, const struct frame *frame, enum srcline_fallback fallback);
/* The file alone, which must be known: its name, or its path if the options ask for that. */
void text_source_file(struct text *out, const struct frame *frame);
void text_source_path(struct text *out, const struct source_line *source);
/* The same, kept in @paths, and its line. NULL and 0 unless @source has a file. */
const char *intern_source_path(struct interner *paths, const struct source_line *source, u32 *line);

/*
 * Its name in a graph, which may be put in @scratch. Addresses without a symbol share one for each
 * binary, such as "[libfoo.so]", or they would shred the graph.
 */
const char *frame_label(const struct frame *frame, struct text *scratch);

#endif
