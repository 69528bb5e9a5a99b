/* SPDX-License-Identifier: GPL-2.0 */
/* What flamegraph and export share: their options, and reading a recording into call paths. */
#ifndef PERFX_CMD_PATH_INPUT_H
#define PERFX_CMD_PATH_INPUT_H

#include "cmd/input.h"
#include "aggregate/paths.h"

struct path_input {
	struct input input;
	struct path_options options;
	struct paths paths;
	struct error err; /* for input_close() */
};

int path_parse_split(void *target, const char *value, bool negated, struct error *err);
int path_parse_max_stack(void *target, const char *value, bool negated, struct error *err);

#define PATH_OPTIONS(in)                                                                           \
	INPUT_OPTIONS(&(in)->input),                                                               \
		OPT_STRING('e', "event", &(in)->options.event, "EVENT",                            \
			   "the event to show (default: the first with samples)"),                 \
		OPT_BOOL('n', "count-samples", &(in)->options.count_samples,                       \
			 "weigh each sample as 1, not by its period"),                             \
		OPT_CALL(0, "split", REQUIRED, path_parse_split, &(in)->options.split, "KEY",      \
			 "keep apart by comm (default), pid, tid or none"),                        \
		OPT_CALL(0, "max-stack", REQUIRED, path_parse_max_stack, &(in)->options.max_stack, \
			 "N", "keep the innermost N calls (default: all)"),                        \
		OPT_BOOL(0, "no-inline", &(in)->options.no_inline,                                 \
			 "read no debug data: no inlined functions or lines"),                     \
		OPT_BOOL('q', "quiet", &(in)->input.quiet, "print errors only"),                   \
		FILTER_OPTIONS(&(in)->input, 'd'), SYMBOL_OPTIONS(&(in)->input),                   \
		GUEST_OPTIONS(&(in)->input)

/* Fills in ->paths and returns 0, or prints why not, closes, and returns the exit status. */
int path_input_open(struct path_input *in);
int path_input_close(struct path_input *in);

#endif
