/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Calls the handlers of a Python script that was written for perf. Once in a process, on one thread,
 * and after python_load().
 */
#ifndef PERFX_VIEWS_HANDLERS_HANDLERS_H
#define PERFX_VIEWS_HANDLERS_HANDLERS_H

#include "stream/stream.h"
#include "views/script/counts.h"

struct handler_options {
	const char *path;
	char *const *words; /* its arguments, and then NULL */
	u32 max_stack;
	bool hide_stacks, inlines, kernel_path;
	bool terminal; /* control characters in names are escaped */
};

struct handlers;

/* Runs the script itself, and trace_begin(). Fails only if that cannot be tried. */
struct handlers *handlers_start(struct stream *stream, const struct handler_options *options,
				struct error *err);
/* Whether it has raised or exited. Nothing is called after that. */
bool handlers_have_ended(const struct handlers *handlers);
void handlers_sample(struct handlers *handlers, const struct sample *sample);
/* Any other record, once it has been applied. */
void handlers_record(struct handlers *handlers, const struct record *record);
void handlers_counts(struct handlers *handlers, const struct count_round *round);
/* Writes what it has printed, and lets its threads run until the next call. */
void handlers_pause(struct handlers *handlers);
/* Calls trace_end() if @is_read, and frees all. Returns the exit status that the script asks for. */
int handlers_finish(struct handlers *handlers, bool is_read);

/* Appends a script with a handler for each of the recording's tracepoints. */
int text_starting_script(struct text *out, struct stream *stream, struct error *err);

#endif
