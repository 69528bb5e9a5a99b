// SPDX-License-Identifier: GPL-2.0
#include "cmd/report.h"

#include <stdio.h>

#include "cmd/message.h"
#include "cmd/settings.h"
#include "symbols/stacks.h"

#define DEFAULT_GRAPH "graph,0.5,caller,function,percent"

static int parse_graph(void *target, const char *value, bool negated, struct error *err)
{
	return graph_options_parse(target, negated ? "none" : value ?: DEFAULT_GRAPH, err);
}

/* Each holds one of the words of -g. */
static void take_graph_settings(struct graph_options *graph)
{
	static const char *const names[] = { "call-graph.print-type", "call-graph.order",
					     "call-graph.sort-key", "call-graph.threshold",
					     "call-graph.print-limit" };
	struct graph_options one;
	struct error err = {};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		const char *value = setting_text(names[i]);
		bool is_limit = ends_with(names[i], "limit");

		one = *graph;
		if (value && graph_options_parse(&one, value, &err))
			setting_refuse(names[i], err.text);
		if (value && is_limit)
			graph->limit = (unsigned long)one.threshold;
		else
			*graph = one;
	}
}

int parse_percent_limit(void *view, const char *value, bool negated __maybe_unused,
			struct error *err)
{
	return view_set_percent_limit(view, value, err);
}

int parse_percentage(void *relative, const char *value, bool negated __maybe_unused,
		     struct error *err)
{
	*(bool *)relative = !strcmp(value, "relative");
	if (!*(bool *)relative && strcmp(value, "absolute") != 0)
		return fail(err, "'%s' is neither relative nor absolute", value);
	return 0;
}

static int parse_quantum(void *target, const char *value, bool negated __maybe_unused,
			 struct error *err)
{
	static const struct {
		const char *name;
		u64 size;
	} units[] = { { "", 1 },
		      { "ns", 1 },
		      { "us", NSEC_PER_USEC },
		      { "ms", NSEC_PER_MSEC },
		      { "s", NSEC_PER_SEC } };
	char *end;
	u64 count = strtoull(value, &end, 0);

	end += strspn(end, " ");
	for (size_t i = 0; count && value[0] != '-' && i < ARRAY_SIZE(units); i++) {
		if (!strcmp(end, units[i].name) &&
		    !__builtin_mul_overflow(count, units[i].size, (u64 *)target))
			return 0;
	}
	return fail(err, "'%s' is not a length of time, such as 10ms", value);
}

static int parse_pretty(void *raw, const char *value, bool negated __maybe_unused,
			struct error *err)
{
	*(bool *)raw = !strcmp(value, "raw");
	if (!*(bool *)raw && strcmp(value, "normal") != 0)
		return fail(err, "'%s' is neither normal nor raw", value);
	return 0;
}

int parse_colour(void *target, const char *value, bool negated, struct error *err)
{
	struct input *input = target;

	if (negated || (value && !strcmp(value, "never")))
		input->colour = COLOUR_NEVER;
	else if (!value || !strcmp(value, "always"))
		input->colour = COLOUR_ALWAYS;
	else if (!strcmp(value, "auto"))
		input->colour = COLOUR_AUTO;
	else
		return fail(err, "'%s' is not always, never or auto", value);
	return 0;
}

static void print_keys(bool all)
{
	struct field_table table;

	field_table_init(&table);
	puts("\nKeys:");
	vec_for_each(field, &table) {
		if ((*field)->help && (all || field_is_comparable(*field)))
			printf("  %-28s%s\n", (*field)->name, (*field)->help);
	}
	field_table_free(&table);
}

void print_fields(void)
{
	print_keys(true);
	printf("  %-28s%s\n", "FIELD, EVENT.FIELD", "a field of a tracepoint or driver event");
}

void print_comparable_keys(void)
{
	print_keys(false);
}

static void check_options(const struct report_command *cmd)
{
	const struct view *view = &cmd->view;

	if (view->hierarchy && view->fields)
		usage_error("--hierarchy and --fields cannot be used together");
	if (cmd->stats && (cmd->tasks || cmd->mmaps))
		usage_error("--stats cannot be used with --tasks or --mmaps");
	if (cmd->dump && (cmd->stats || cmd->tasks || cmd->mmaps))
		usage_error("-D cannot be used with --stats, --tasks or --mmaps");
	if (cmd->json && (cmd->dump || cmd->stats || cmd->tasks || cmd->mmaps || cmd->show_header ||
			  cmd->header.only))
		usage_error("--json is for the histogram; script --json lists the samples");
	if (cmd->input.off_cpu && (cmd->dump || cmd->stats || cmd->tasks || cmd->mmaps ||
				   view->branches || (view->force_group && view->group)))
		usage_error("%s cannot be used with -D, --stats, --tasks, --mmaps, -b or --group",
			    time_view_option(cmd->input.time_view));
	if (cmd->json && (cmd->threads || cmd->total_cycles))
		usage_error("--json cannot be used with -T or --total-cycles");
	if (cmd->input.off_cpu && (view->memory || view->branch_history || cmd->total_cycles))
		usage_error("%s cannot be used with --mem-mode, --branch-history or --total-cycles",
			    time_view_option(cmd->input.time_view));
	if (cmd->input.off_cpu && cmd->event)
		usage_error("%s finds its events itself; leave out -e",
			    time_view_option(cmd->input.time_view));
	if (view->separator && !*view->separator)
		usage_error("-t needs a separator that is not empty");
	if (view->separator && view->separator[0] == '.')
		usage_error("-t cannot be '.', which stands for the separator inside a name");
	if (cmd->max_stack < 0 || view->group_sort_index < 0)
		usage_error("--%s cannot be negative",
			    cmd->max_stack < 0 ? "max-stack" : "group-sort-idx");
}

/* perf accepts these without a histogram, so scripts that pass them must go on working. */
static void notice_idle_options(const struct report_command *cmd)
{
	const struct filter_options *filters = &cmd->input.options.filters;
	bool lists = cmd->stats || cmd->tasks || cmd->mmaps || cmd->header.only;
	const struct view *view = &cmd->view;
	const struct {
		const char *name;
		bool idle;
	} options[] = {
		{ "--time", filters->time && lists },
		{ "--cpu", filters->cpus && lists },
		{ "--filter", filters->fields.n },
		{ "--event", cmd->event },
		{ "--pid", filters->pids },
		{ "--tid", filters->tids },
		{ "--comms", filters->comms },
		{ "--dsos", filters->dsos },
		{ "--symbols", filters->symbols },
		{ "--symbol-filter", view->symbol_filter },
		{ "--hide-unresolved", view->hide_unresolved },
		{ "--sort", view->sort },
		{ "--fields", view->fields },
		{ "--hierarchy", view->hierarchy },
		{ "--show-nr-samples", view->show_samples },
		{ "--show-total-period", view->show_period },
		{ "--show-cpu-utilization", view->show_modes },
		{ "--field-separator", view->separator },
		{ "--column-widths", view->widths },
		{ "--percent-limit", view->percent_limit > 0 },
		{ "--percentage", view->relative },
		{ "--time-quantum", cmd->view.style.time_quantum != DEFAULT_TIME_QUANTUM },
		{ "--ns", view->style.nanoseconds },
		{ "--raw-trace", view->style.raw_trace },
		{ "--verbose", view->style.verbose },
		{ "--children", cmd->children_given && view->children },
		{ "--call-graph", cmd->graph_given && view->graph.mode != GRAPH_NONE },
		{ "--inverted", view->graph.callers_first && !cmd->graph_given },
		{ "--max-stack", cmd->max_stack != DEFAULT_MAX_STACK },
		{ "--ignore-callees", view->ignore_callees },
		{ "--parent", view->parent },
		{ "--exclude-other", view->exclude_other },
		{ "--group", view->force_group && view->group },
		{ "--socket-filter", filters->has_socket },
		{ "--switch-on", filters->switching.on && lists },
		{ "--switch-off", filters->switching.off && lists },
		{ "--threads", cmd->threads },
		{ "--mem-mode", view->memory },
		{ "--branch-history", view->branch_history },
		{ "--total-cycles", cmd->total_cycles },
		{ "--show-ref-call-graph", view->borrows_stacks },
		{ "--group-sort-idx", view->group_sort_index },
	};

	if (view->quiet || !(lists || cmd->dump))
		return;
	for (size_t i = 0; i < ARRAY_SIZE(options); i++) {
		if (options[i].idle)
			notice("%s has no effect here; it is for report's histogram",
			       options[i].name);
	}
}

void report_parse(struct report_command *cmd, int argc, char **argv)
{
	static const struct usage usage = {
		.synopsis = "perfx-read report [OPTION]... [SYMBOL-FILTER]",
		.summary = "Shows where the samples fell, as \"perf report --stdio\" does.",
		.examples =
			"  perfx-read report --tui                        in the browser\n"
			"  perfx-read report --no-children -g none        the hottest functions\n"
			"  perfx-read report --sort comm,dso --hierarchy  by program, then by binary\n"
			"  perfx-read report --group --group-sort-idx 1   events side by side\n"
			"  perfx-read report --tasks                      who ran, and who forked whom\n",
		.print_more = print_fields,
		.takes_words = true,
	};
	struct view *view = &cmd->view;
	bool inverted = false, file_order = false;
	const struct opt options[] = {
		OPT_INCLUDE(cmd->own_options ?: (const struct opt[]){ OPT_END() }),
		INPUT_OPTIONS(&cmd->input),
		INTERFACE_OPTIONS(&cmd->interface),
		OPT_BOOL(0, "json", &cmd->json, "print the histogram as JSON"),
		TABLE_OPTIONS(view),
		OPT_STRING('F', "fields", &view->fields, "KEYS", "the columns, of the same keys"),
		OPT_BOOL('n', "show-nr-samples", &view->show_samples, "add the number of samples"),
		OPT_BOOL(0, "show-total-period", &view->show_period, "add the sum of periods"),
		OPT_BOOL(0, "show-cpu-utilization", &view->show_modes,
			 "add the kernel's and the user's share"),
		OPT_BOOL(0, "showcpuutilization", &view->show_modes, NULL),
		OPT_STRING('w', "column-widths", &view->widths, "LIST",
			   "fixed widths; 0 leaves one free"),
		OPT_BOOL('H', "hierarchy", &view->hierarchy, "nest the sort keys"),
		OPT_CALL(0, "percent-limit", REQUIRED, parse_percent_limit, view, "PERCENT",
			 "leave out smaller rows and branches", .setting = "report.percent-limit"),
		OPT_CALL(0, "time-quantum", REQUIRED, parse_quantum, &cmd->view.style.time_quantum,
			 "TIME", "the step of the time key (default: 100ms)"),
		OPT_BOOL(0, "ns", &view->style.nanoseconds, "show times to the nanosecond"),
		OPT_BOOL(0, "raw-trace", &view->style.raw_trace,
			 "show tracepoints as fields, without their own wording"),
		OPT_CALL(0, "stdio-color", OPTIONAL, parse_colour, &cmd->input, "WHEN",
			 "always, never or auto"),
		OPT_BOOL(0, "skip-empty", &view->skip_empty,
			 "leave out events without samples (the default)",
			 .setting = "report.skip-empty"),
		OPT_BOOL(
			0, "children", &view->children,
			"add callees' samples to their callers (the default; --no-children does not)",
			.given = &cmd->children_given, .setting = "report.children"),
		OPT_CALL('g', "call-graph", OPTIONAL, parse_graph, &view->graph, "STYLE",
			 "TYPE,THRESHOLD,LIMIT,ORDER,KEY,VALUE (default: " DEFAULT_GRAPH ")",
			 .given = &cmd->graph_given),
		OPT_BOOL('G', "inverted", &inverted, "show callers above callees"),
		OPT_INT(0, "max-stack", &cmd->max_stack, "N",
			"use at most N frames (default: 127)"),
		OPT_BOOL(0, "inline", &view->inlines, "show inlined functions (the default)"),
		OPT_STRING(0, "ignore-callees", &view->ignore_callees, "REGEX",
			   "charge what these functions call to themselves"),
		OPT_STRING('p', "parent", &view->parent, "REGEX",
			   "sort by the first caller that matches"),
		OPT_BOOL('x', "exclude-other", &view->exclude_other,
			 "leave out rows without such a caller"),
		OPT_BOOL(0, "group", &view->group,
			 "show events side by side, as one group if none was recorded",
			 .given = &view->force_group, .setting = "report.group"),
		OPT_INT(0, "group-sort-idx", &view->group_sort_index, "N",
			"sort each group by its event N, from 0"),
		OPT_BOOL('b', "branch-stack", &view->branches,
			 "count branches (the default where there are any)",
			 .given = &cmd->branches_given),
		OPT_BOOL(0, "branch-history", &view->branch_history,
			 "put the last branches into the call graphs"),
		OPT_BOOL(0, "total-cycles", &cmd->total_cycles,
			 "a row for each basic block, by the cycles of its branch"),
		OPT_BOOL(0, "mem-mode", &view->memory, "count memory accesses, by their cost"),
		OPT_BOOL(0, "show-ref-call-graph", &view->borrows_stacks,
			 "give a sample without a stack its thread's last"),
		OPT_INT(0, "socket-filter", &cmd->input.options.filters.socket, "N",
			"only the CPUs of this socket",
			.given = &cmd->input.options.filters.has_socket),
		SWITCH_OPTIONS(&cmd->input.options.filters.switching),
		OPT_STRING('e', "event", &cmd->event, "NAME", "only the table of this event"),
		FILTER_OPTIONS(&cmd->input, 'd'),
		OPT_STRING(0, "symbol-filter", &view->symbol_filter, "TEXT",
			   "only symbols that contain TEXT"),
		OPT_BOOL('U', "hide-unresolved", &view->hide_unresolved,
			 "only samples with a symbol"),
		SYMBOL_OPTIONS(&cmd->input),
		GUEST_OPTIONS(&cmd->input),
		OPT_BOOL('D', "dump-raw-trace", &cmd->dump, "print every record in full"),
		OPT_BOOL(0, "disable-order", &file_order, "take records in file order"),
		OPT_BOOL(0, "stats", &cmd->stats, "count the records of each type"),
		OPT_BOOL(0, "tasks", &cmd->tasks, "list the tasks"),
		OPT_BOOL(0, "mmaps", &cmd->mmaps, "list the tasks with their maps"),
		OPT_BOOL(0, "header", &cmd->show_header, "show the header first"),
		OPT_BOOL(0, "header-only", &cmd->header.only, "show the header alone"),
		OPT_BOOL('I', "show-info", &cmd->header.full, "show the header in full"),
		OPT_BOOL('T', "threads", &cmd->threads, "add each thread's counts; record with -s"),
		OPT_CALL(0, "pretty", REQUIRED, parse_pretty, &cmd->raw_threads, "STYLE",
			 "of those: normal, or raw for a line each"),
		OPT_ALWAYS('m', "modules", "name the code of modules (always on)"),
		DECODING_OPTIONS(&cmd->input),
		OPT_IDLE(0, "samples", REQUIRED, "N", "they are for perf's own browser"),
		CODE_OPTIONS(&cmd->code),
		OPT_REFUSED("gtk"),
		OPT_END(),
	};
	int words;

	cmd->max_stack = DEFAULT_MAX_STACK;

	*view = (struct view){ .style.time_quantum = DEFAULT_TIME_QUANTUM,
			       .graph.threshold = 0.5,
			       .children = true,
			       .inlines = true,
			       .group = true,
			       .skip_empty = true };
	take_graph_settings(&view->graph);
	code_options_init(&cmd->code);
	words = options_parse(argc, argv, options, cmd->own_usage ?: &usage);
	if (words > 1)
		usage_error("unexpected argument '%s'; -i names a recording", argv[1]);
	code_options_check(&cmd->code);
	cmd->input.options.filters.has_socket &= cmd->input.options.filters.socket >= 0;
	check_options(cmd);
	if (file_order || cmd->stats)
		cmd->input.options.order = ORDER_OF_FILE;
	/* With callers added in, the first rows would be the same entry points for every wait. */
	if (cmd->input.off_cpu) {
		view->children &= cmd->children_given;
		view->group = false;
	}
	view->symbol_filter = words ? argv[0] : view->symbol_filter;
	view->graph.callers_first |= inverted;
	notice_idle_options(cmd);
	view->graph.callers_first |= view->children && !view->graph.order_given;
	view->force_group &= view->group;
	if (view->branch_history) {
		view->graph.key = GRAPH_BY_ADDRESS;
		view->sort = view->sort ?: "srcline,symbol,dso";
	}
	if (cmd->raw_threads && !cmd->threads && !view->quiet)
		notice("--pretty has no effect without -T");
	if (cmd->header.full && !cmd->show_header && !cmd->header.only && !view->quiet)
		notice("-I has no effect without --header or --header-only");
	view->filters = filters_given(&cmd->input.options.filters);
	view->filters_exactly = cmd->json || cmd->input.off_cpu;
	view->exact_keys = cmd->json;
	view->waits = cmd->input.off_cpu;
	view->style.of_intervals = view->waits;
	cmd->input.quiet = view->quiet;
}
