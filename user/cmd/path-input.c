// SPDX-License-Identifier: GPL-2.0
#include "cmd/path-input.h"

#include "cmd/message.h"
#include "cmd/progress.h"

/* A record has room for fewer calls than this. */
#define WHOLE_STACK 8192

int path_parse_split(void *target, const char *value, bool negated, struct error *err)
{
	static const char *const keys[] = { [SPLIT_COMM] = "comm",
					    [SPLIT_PID] = "pid",
					    [SPLIT_TID] = "tid",
					    [SPLIT_NONE] = "none" };

	for (enum path_split split = 0; split < ARRAY_SIZE(keys); split++) {
		if (!strcmp(negated ? "none" : value, keys[split])) {
			*(enum path_split *)target = split;
			return 0;
		}
	}
	return fail(err, "'%s' is not one of comm, pid, tid and none", value);
}

int path_parse_max_stack(void *target, const char *value, bool negated, struct error *err)
{
	char *end = NULL;
	long depth = negated ? WHOLE_STACK : strtol(value, &end, 10);

	if (depth < 1 || (end && *end))
		return fail(err, "'%s' is not a number above 0", value);
	*(u32 *)target = min(depth, WHOLE_STACK);
	return 0;
}

static void notice_unnamed(const struct paths *paths)
{
	struct symbols *symbols = paths->tally.stream->symbols;
	u64 samples = 0, unnamed = 0;

	vec_for_each(row, &paths->tally.rows) {
		struct location at = tally_location(*row);

		if ((*row)->key.event != paths->event->index || (paths->options.off_cpu && !at.ip))
			continue;
		samples += (*row)->count;
		unnamed += describe(symbols, &at, 0).symbol ? 0 : (*row)->count;
	}
	message_unnamed(unnamed, samples);
}

int path_input_open(struct path_input *in)
{
	struct paths *paths = &in->paths;
	int status;

	in->options.max_stack = in->options.max_stack ?: WHOLE_STACK;
	in->options.off_cpu = in->input.off_cpu;
	if (in->options.off_cpu && in->options.event)
		usage_error("%s finds its events itself; leave out -e",
			    time_view_option(in->input.time_view));
	in->input.options.exited = EXITED_SET_ASIDE;
	in->input.no_pager = true;
	status = input_open(&in->input);
	if (status)
		return status;
	if (paths_read(paths, &in->input.stream, &in->options, &in->err) ||
	    stream_has_failed(&in->input.stream))
		return path_input_close(in);
	progress_stop();
	if (paths->other_events && !in->options.event && !in->input.quiet)
		notice("showing %s; -e chooses another event, and evlist names them",
		       event_name(paths->event));
	if (!in->input.quiet)
		notice_unnamed(paths);
	return 0;
}

int path_input_close(struct path_input *in)
{
	paths_free(&in->paths);
	return input_close(&in->input, &in->err);
}
