// SPDX-License-Identifier: GPL-2.0
/* perfx-read annotate. */
#include "cmd/commands.h"
#include "cmd/message.h"
#include "cmd/report.h"
#include "format/event-choice.h"
#include "views/annotate/annotate.h"

struct annotate_command {
	struct input input;
	struct interface interface;
	struct code_options code;
	struct annotate_options options;
	struct view view; /* of the browser's table */
	bool short_form, json, shows_samples, shows_period;
};

static void read_options(struct annotate_command *cmd, int argc, char **argv)
{
	static const struct usage usage = {
		.synopsis = "perfx-read annotate [OPTION]... [SYMBOL]",
		.summary =
			"Shows the instructions and source lines of each sampled function, with their\n"
			"shares of its samples.",
		.examples =
			"  perfx-read annotate parse              one function, by instruction\n"
			"  perfx-read annotate --by-line parse    the same by source line\n"
			"  perfx-read annotate --percent-limit 5  each function that has 5% or more\n"
			"  perfx-read annotate --tui              in the browser\n",
		.takes_words = true,
	};
	struct annotate_options *options = &cmd->options;
	struct annotate_style *style = &cmd->code.style;
	const struct opt table[] = {
		INPUT_OPTIONS(&cmd->input),
		OPT_STRING('s', "symbol", &options->symbol, "NAME",
			   "only the functions of this name"),
		INTERFACE_OPTIONS(&cmd->interface),
		OPT_BOOL(0, "stdio2", &cmd->short_form, "print text, in the browser's layout"),
		OPT_BOOL(0, "json", &cmd->json, "print JSON"),
		OPT_BOOL(0, "by-line", &style->by_line,
			 "by source line; inlined code counts for its callers' lines too"),
		OPT_BOOL('l', "print-line", &options->summarises_lines,
			 "add the lines of the hot instructions"),
		OPT_BOOL('P', "full-paths", &style->full_paths, "show files with their folders"),
		OPT_BOOL('n', "show-nr-samples", &cmd->shows_samples,
			 "numbers of samples, in place of shares"),
		OPT_BOOL(0, "show-total-period", &cmd->shows_period, "sums of periods, likewise"),
		CODE_OPTIONS(&cmd->code),
		OPT_CALL(0, "percent-limit", REQUIRED, parse_percent_limit, &cmd->view, "PERCENT",
			 "leave out smaller functions"),
		OPT_BOOL(0, "group", &options->group,
			 "show events side by side, as one group if none was recorded",
			 .given = &options->force_group),
		OPT_BOOL(0, "skip-empty", &options->skip_empty,
			 "leave out a group's events that have no samples"),
		OPT_STRING('e', "event", &options->event, "NAME", "only this event"),
		FILTER_OPTIONS(&cmd->input, 'd'),
		SYMBOL_OPTIONS(&cmd->input),
		GUEST_OPTIONS(&cmd->input),
		OPT_CALL(0, "stdio-color", OPTIONAL, parse_colour, &cmd->input, "WHEN",
			 "always, never or auto"),
		OPT_BOOL('v', "verbose", &options->verbose, "list the sampled offsets first"),
		OPT_BOOL('q', "quiet", &cmd->input.quiet, "no notices"),
		OPT_ALWAYS('m', "modules", "name the code of modules (always on)"),
		OPT_ALWAYS(0, "skip-missing", "go on after code that cannot be shown (always on)"),
		DECODING_OPTIONS(&cmd->input),
		OPT_REFUSED("D:dump-raw-trace gtk data-type type-stat insn-stat"),
		OPT_END(),
	};
	const int words = options_parse(argc, argv, table, &usage);

	if (words > !options->symbol)
		usage_error(
			"unexpected argument '%s'; name one function, and the recording with -i",
			argv[words - 1]);
	options->symbol = words ? argv[0] : options->symbol;
}

static void check_options(const struct annotate_command *cmd)
{
	const struct annotate_options *options = &cmd->options;
	const bool by_line = cmd->code.style.by_line;

	code_options_check(&cmd->code);
	if (cmd->shows_samples && cmd->shows_period)
		usage_error("-n and --show-total-period exclude each other; give one");
	if (cmd->json && (cmd->short_form || cmd->shows_samples || cmd->shows_period ||
			  options->summarises_lines || options->verbose))
		usage_error(
			"--json has all amounts and lines; leave out --stdio2, -n, --show-total-period, -l and -v");
	if (by_line && (cmd->short_form || options->summarises_lines || options->verbose ||
			cmd->code.style.with_bytes))
		usage_error(
			"--by-line shows no instructions; leave out --stdio2, -l, -v and --asm-raw");
}

/* In the browser, a key gives them one. */
static void notice_idle_options(const struct annotate_command *cmd)
{
	const struct code_options *code = &cmd->code;

	if (cmd->input.quiet || cmd->input.has_screen)
		return;
	if (cmd->options.verbose && cmd->short_form)
		notice("-v has no effect with --stdio2");
	if (code->style.by_line && code->annotator.intel_syntax && code->any_given)
		notice("-M has no effect with --by-line");
	if (!code->style.with_source && code->annotator.sources.options.prefix)
		notice("--prefix has no effect with --no-source");
}

static void settle_options(struct annotate_command *cmd)
{
	struct annotate_options *options = &cmd->options;

	if (cmd->shows_samples || cmd->shows_period)
		cmd->code.style.amount = cmd->shows_samples ? SHOWN_SAMPLES : SHOWN_PERIOD;
	cmd->input.options.symbols.full_source_path |= cmd->code.style.full_paths;
	cmd->code.style.full_paths = cmd->input.options.symbols.full_source_path;
	options->style = cmd->code.style;
	options->form = cmd->json ? FORM_JSON : cmd->short_form ? FORM_SHORT : FORM_FULL;
	options->percent_limit = cmd->view.percent_limit;
	options->force_group &= options->group;
	options->notice = cmd->input.quiet ? NULL : notice_line;
}

static const char *text_option(const struct annotate_command *cmd)
{
	if (cmd->short_form || cmd->json)
		return cmd->json ? "--json" : "--stdio2";
	return cmd->options.summarises_lines ? "-l" : cmd->options.verbose ? "-v" : NULL;
}

static void print(struct annotate_command *cmd, struct error *err)
{
	const struct field_style style = {};
	struct extractor extractor = { .style = &style };
	struct stream *stream = &cmd->input.stream;
	struct tally tally;

	tally_init(&tally, stream, &extractor, &(struct tally_options){ .needs = NEEDS_OFFSET });
	tally_read(&tally);
	if (!stream_has_failed(stream) && !require_event(&stream->rec, cmd->options.event, err))
		print_annotations(&cmd->input.out, &tally, &cmd->code.annotator, &cmd->options,
				  err);
	tally_free(&tally);
	extractor_free(&extractor);
}

static void open_browser(struct annotate_command *cmd, struct error *err)
{
	struct view *view = &cmd->view;
	struct field_table fields;

	view->default_sort = "dso,symbol";
	view->style.time_quantum = DEFAULT_TIME_QUANTUM;
	view->graph.mode = GRAPH_NONE;
	view->group = cmd->options.group;
	view->force_group = cmd->options.force_group;
	view->skip_empty = cmd->options.skip_empty;
	view->filters = filters_given(&cmd->input.options.filters);
	view->filters_exactly = true;
	field_table_init(&fields);
	if (!view_build(view, &fields, NULL, err))
		run_browser(&cmd->input,
			    &(struct browser_options){ .view = view,
						       .fields = &fields,
						       .event = cmd->options.event,
						       .feed.first = FIRST_ROWS_AFTER,
						       .annotator = &cmd->code.annotator,
						       .style = cmd->code.style,
						       .starts_in_code = true,
						       .symbol = cmd->options.symbol },
			    err);
	field_table_free(&fields);
}

int cmd_annotate(int argc, char **argv)
{
	struct annotate_command cmd = { .options.group = true,
					.input.options.exited = EXITED_SET_ASIDE };
	struct error err = {};
	int status;

	code_options_init(&cmd.code);
	read_options(&cmd, argc, argv);
	check_options(&cmd);
	settle_options(&cmd);
	cmd.input.has_screen = wants_browser(&cmd.interface, "annotate", text_option(&cmd));
	notice_idle_options(&cmd);
	status = input_open(&cmd.input);
	if (status)
		return status;
	code_options_annotator(&cmd.code, &cmd.input);
	(cmd.input.has_screen ? open_browser : print)(&cmd, &err);
	annotator_free(&cmd.code.annotator);
	return input_close(&cmd.input, &err);
}
