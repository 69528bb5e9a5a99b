// SPDX-License-Identifier: GPL-2.0
/* perfx-read flamegraph. */
#include <strings.h>

#include "base/file.h"
#include "cmd/commands.h"
#include "cmd/message.h"
#include "cmd/path-input.h"
#include "cmd/result-file.h"
#include "diagnose/notices.h"
#include "views/page/flame.h"

struct flame_command {
	struct path_input in; /* holds the options; each recording is read through a copy */
	const char *output, *format, *old_path, *title;
	bool inverted, svg;
	struct result_file file;
	struct fold fold;
	/* For a page. */
	struct breakdown breakdown;
	struct notices notices;
	bool is_incomplete;
	/* Of the new recording. */
	char *event, *default_title;
	bool measures_time;
};

static void choose_format(struct flame_command *cmd)
{
	const char *format = cmd->format;

	if (format && strcasecmp(format, "html") != 0 && strcasecmp(format, "svg") != 0)
		usage_error("unknown format '%s'; --format takes html or svg", format);
	cmd->svg = format ? !strcasecmp(format, "svg") :
			    cmd->output && has_extension(cmd->output, ".svg");
	if (!cmd->output)
		cmd->output = cmd->svg ? "flamegraph.svg" : "flamegraph.html";
	if (!format && (has_extension(cmd->output, ".png") || has_extension(cmd->output, ".pdf")))
		usage_error("cannot make %s; name an .html or .svg file", cmd->output);
}

static bool shows_several_events(const struct paths *paths)
{
	vec_for_each(row, &paths->tally.rows) {
		if ((*row)->key.event != paths->event->index)
			return paths->options.all_events;
	}
	return false;
}

static void note_event(struct flame_command *cmd, const struct paths *paths)
{
	const enum time_view view = cmd->in.input.time_view;
	const char *subject = view == TIME_WALL ? "Wall time" :
			      view		? "Off-CPU time" :
						  event_name(paths->event);
	const char *path = paths->tally.stream->rec.path;

	if (!strcmp(path, "-"))
		path = "standard input";
	/* A page names the event in its menu. */
	if (shows_several_events(paths))
		subject = "Events";
	cmd->event = xstrdup(event_name(paths->event));
	cmd->measures_time = paths_measure_time(paths);
	cmd->default_title = cmd->old_path ?
				     xasprintf("%s from %s to %s", subject, cmd->old_path, path) :
				     xasprintf("%s in %s", subject, path);
}

/* Whoever is sent the page has not seen standard error. */
static void note_faults(struct flame_command *cmd, struct input *input)
{
	struct stream *stream = &input->stream;
	struct notices lines = {};

	notices_of_damage(&lines, &stream->rec);
	notices_of_stream(&lines, stream);
	if (input->waits)
		off_cpu_notices(input->waits, &lines);
	vec_for_each(line, &lines.lines.items) {
		if (cmd->old_path)
			notices_add(&cmd->notices, "%s: %s", stream->rec.path,
				    (const char *)line->key);
		else
			notices_add(&cmd->notices, "%s", (const char *)line->key);
	}
	interner_free(&lines.lines);
	cmd->is_incomplete |= recording_is_damaged(&stream->rec) || stream_lost(stream);
}

/* Nor has that reader seen the command line. */
static void note_filters(struct flame_command *cmd)
{
	const struct filter_options *given = &cmd->in.input.options.filters;
	const char *const filters[][2] = {
		{ "time", given->time },       { "cpu", given->cpus },	  { "pid", given->pids },
		{ "tid", given->tids },	       { "comms", given->comms }, { "dsos", given->dsos },
		{ "symbols", given->symbols },
	};

	for (size_t i = 0; i < ARRAY_SIZE(filters); i++) {
		if (filters[i][1])
			notices_add(&cmd->notices, "only the samples that pass --%s %s",
				    filters[i][0], filters[i][1]);
	}
	for (size_t i = 0; i < given->fields.n; i++)
		notices_add(&cmd->notices, "only the samples that pass --filter %s",
			    given->fields.v[i]);
	if (cmd->in.options.max_stack)
		notices_add(&cmd->notices,
			    "stacks are cut to their innermost %u calls by --max-stack",
			    cmd->in.options.max_stack);
}

static int fold_recording(struct flame_command *cmd, enum fold_side side)
{
	struct path_input in = cmd->in;
	int status;

	in.options.in_detail = !cmd->svg;
	in.options.all_events = !cmd->svg && !in.options.event;
	if (side == FOLD_OLD) {
		in.input.options.path = cmd->old_path;
		if (!in.options.event && !in.input.off_cpu)
			in.options.event = cmd->event;
	}
	status = path_input_open(&in);
	if (status)
		return status == EXIT_DAMAGED ? EXIT_UNUSABLE : status;
	if (side == FOLD_NEW)
		note_event(cmd, &in.paths);
	if (cmd->svg) {
		paths_fold(&in.paths, &cmd->fold, side, cmd->inverted ? FOLDING_INVERTED : 0);
	} else {
		breakdown_add(&cmd->breakdown, &in.paths, &cmd->fold, side);
		note_faults(cmd, &in.input);
	}
	return path_input_close(&in);
}

static int write_graph(struct flame_command *cmd)
{
	struct flame flame = {
		.fold = &cmd->fold,
		.title = cmd->title ?: cmd->default_title,
		.unit = cmd->measures_time ? NULL : cmd->event,
		.compares = cmd->old_path,
		.inverted = cmd->inverted,
		.breakdown = &cmd->breakdown,
		.notices = &cmd->notices,
		.is_incomplete = cmd->is_incomplete,
		.counts_samples = cmd->in.options.count_samples,
	};
	struct error err = {};

	if (cmd->in.options.count_samples)
		flame.unit = "samples";
	fold_finish(&cmd->fold);
	if (!cmd->svg) {
		breakdown_finish(&cmd->breakdown, &cmd->fold);
		note_filters(cmd);
	}
	if (result_open(&cmd->file, &err)) {
		message_error(NULL, &err);
		return EXIT_UNUSABLE;
	}
	if (cmd->svg)
		flame_svg(&cmd->file.sink, &flame);
	else
		flame_html(&cmd->file.sink, &flame);
	if (result_close(&cmd->file, EXIT_COMPLETE))
		return EXIT_UNUSABLE;
	if (!cmd->in.input.quiet && strcmp(cmd->output, "-") != 0)
		message("wrote %s", cmd->output);
	return EXIT_COMPLETE;
}

/* A damaged recording still gives a graph of what was intact. */
static int make_graph(struct flame_command *cmd)
{
	int status = fold_recording(cmd, FOLD_NEW);

	if (status != EXIT_UNUSABLE && cmd->old_path)
		status = fold_recording(cmd, FOLD_OLD) ?: status;
	return status == EXIT_UNUSABLE ? status : write_graph(cmd) ?: status;
}

int cmd_flamegraph(int argc, char **argv)
{
	static const struct usage usage = {
		.synopsis = "perfx-read flamegraph [OPTION]...",
		.summary = "Draws a recording's stacks, as a self-contained page or a picture.",
		.examples = "  perfx-read flamegraph -o cpu.html\n"
			    "  perfx-read flamegraph --wall -o wall.svg\n"
			    "  perfx-read flamegraph --diff perf.data.old -o change.html\n",
	};
	struct flame_command cmd = {};
	struct error err = {};
	const struct opt options[] = {
		OPT_STRING('o', "output", &cmd.output, "FILE",
			   "where to write; - is standard output (default: flamegraph.html)"),
		OPT_STRING(0, "format", &cmd.format, "FORMAT",
			   "html or svg (default: svg for *.svg)"),
		OPT_STRING(0, "diff", &cmd.old_path, "OLD",
			   "colour by the change since recording OLD"),
		OPT_BOOL(0, "inverted", &cmd.inverted, "start from the innermost functions"),
		OPT_STRING(0, "title", &cmd.title, "TEXT", "the heading"),
		PATH_OPTIONS(&cmd.in),
		OPT_END(),
	};
	const struct symbol_options *symbols = &cmd.in.input.options.symbols;
	int status;

	options_parse(argc, argv, options, &usage);
	choose_format(&cmd);
	if (cmd.old_path && !cmd.in.input.quiet &&
	    (cmd.in.options.split == SPLIT_PID || cmd.in.options.split == SPLIT_TID))
		message("a task whose id differs between the recordings shows as new; --split comm matches by name");
	cmd.file.name = cmd.output;
	if (result_spare(&cmd.file, input_path(&cmd.in.input), symbols, &err) ||
	    (cmd.old_path && result_spare(&cmd.file, cmd.old_path, symbols, &err)))
		usage_error("%s", err.text);
	/* Ids differ from run to run. */
	cmd.breakdown.by_name = cmd.old_path;
	status = make_graph(&cmd);
	breakdown_free(&cmd.breakdown);
	interner_free(&cmd.notices.lines);
	fold_free(&cmd.fold);
	free(cmd.event);
	free(cmd.default_title);
	return status;
}
