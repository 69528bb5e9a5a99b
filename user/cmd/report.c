// SPDX-License-Identifier: GPL-2.0
/* perfx-read report and dump. */
#include "cmd/commands.h"
#include "cmd/input.h"
#include "cmd/message.h"
#include "format/features.h"
#include "output/dump.h"

struct report_command {
	struct input input;
	struct header_options header;
	bool show_header, dump, stats, tasks, mmaps, skip_empty, stdio, children, inlines;
	const char *graph;
};

static bool shows_branches(const struct recording *rec)
{
	return feature_present(rec, FEATURE_BRANCH_STACK) &&
	       !events_have(&rec->events, PERF_SAMPLE_STACK_USER);
}

static int run(struct report_command *cmd, int argc, char **argv)
{
	static const struct usage usage = { .synopsis = "perfx-read report [OPTION]...",
					    .summary = "Shows where the samples fell." };
	struct session *session = &cmd->input.session;
	const struct opt options[] = {
		INPUT_OPTIONS(&cmd->input),
		SYMBOL_OPTIONS(&cmd->input),
		FILTER_OPTIONS(&cmd->input, 'd'),
		OPT_BOOL('D', "dump-raw-trace", &cmd->dump, "print every record in full"),
		OPT_BOOL(0, "disable-order", &cmd->input.options.file_order,
			 "take records in file order"),
		OPT_BOOL(0, "stats", &cmd->stats, "count the records of each type"),
		OPT_BOOL(0, "skip-empty", &cmd->skip_empty,
			 "leave out events without samples (the default)"),
		OPT_BOOL(0, "tasks", &cmd->tasks, "list the tasks"),
		OPT_BOOL(0, "mmaps", &cmd->mmaps, "list the tasks with their maps"),
		OPT_BOOL(0, "header", &cmd->show_header, "show the header first"),
		OPT_BOOL(0, "header-only", &cmd->header.only, "show the header alone"),
		OPT_BOOL('I', "show-info", &cmd->header.full, "show the header in full"),
		OPT_BOOL(0, "children", &cmd->children, "add callees' samples to their callers"),
		OPT_BOOL(0, "inline", &cmd->inlines, "show inlined functions"),
		OPT_STRING('g', "call-graph", &cmd->graph, "STYLE", "how to show stacks"),
		OPT_END(),
	};
	int status;

	cmd->skip_empty = true;
	options_parse(argc, argv, options, &usage);
	cmd->input.options.keep_threads = true;
	cmd->input.options.file_order |= cmd->stats;
	status = input_open(&cmd->input);
	if (status)
		return status;
	if (cmd->dump)
		print_order_warning(session);
	if (cmd->show_header || cmd->header.only)
		print_header(session, &cmd->header);
	else if (!cmd->stats && !cmd->tasks && !cmd->mmaps)
		text_puts(
			&session->out.text,
			"# To display the perf.data header info, please use --header/--header-only options.\n#\n");
	if (cmd->header.only)
		return input_close(&cmd->input, NULL);
	if (cmd->tasks || cmd->mmaps)
		print_tasks(session, cmd->mmaps);
	else if (cmd->stats)
		print_stats(session, cmd->skip_empty);
	else
		print_dump(session, &(struct dump_options){ cmd->skip_empty,
							    shows_branches(&session->rec) });
	return input_close(&cmd->input, NULL);
}

int cmd_report(int argc, char **argv)
{
	struct report_command cmd = {};

	return run(&cmd, argc, argv);
}

int cmd_dump(int argc, char **argv)
{
	struct report_command cmd = { .dump = true };

	return run(&cmd, argc, argv);
}
