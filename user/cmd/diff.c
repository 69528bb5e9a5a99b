// SPDX-License-Identifier: GPL-2.0
/* perfx-read diff. */
#include <math.h>

#include "base/list.h"
#include "cmd/commands.h"
#include "cmd/message.h"
#include "cmd/report.h"
#include "views/diff/diff.h"
#include "views/report/table.h"

struct diff_command {
	struct input common;
	struct field_table fields;
	struct view view;
	struct extractor extractor;
	struct diff_options options;
	const char *defaults[2];
	size_t count;
	bool streams, comparison_given;
	struct blocks *blocks; /* by recording */
	struct gate gate;
};

struct side {
	struct input input;
	struct tally tally;
};

static int parse_weights(s64 *weights, const char *text, struct error *err)
{
	struct list words = {};
	bool good;

	list_split(&words, text, LIST_OF_WORDS);
	good = words.n == 2;
	for (size_t i = 0; good && i < words.n; i++) {
		char *end;

		weights[i] = strtoll(words.v[i].text, &end, 10);
		good = weights[i] && !*end;
	}
	list_free(&words);
	return good ? 0 : fail(err, "wdiff needs two weights other than 0, as in wdiff:1,2");
}

static int parse_comparison(void *target, const char *value, bool negated __maybe_unused,
			    struct error *err)
{
	static const char *const names[] = { "delta", "delta-abs", "ratio", "wdiff", "cycles" };
	struct diff_options *options = target;
	const char *weights = starts_with(value, "wdiff:") ? value + strlen("wdiff:") : NULL;

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		if (strcmp(weights ? "wdiff" : value, names[i]) != 0)
			continue;
		options->comparison = i;
		return i == COMPARE_WEIGHTED ?
			       parse_weights(options->weights, weights ?: "1,1", err) :
			       0;
	}
	return fail(err,
		    "'%s' is not supported; give delta, delta-abs, ratio, wdiff:W1,W2 or cycles",
		    value);
}

static int parse_limit(void *target, const char *value, bool negated, struct error *err)
{
	double *limit = target;
	char *end;

	if (negated) {
		*limit = -1;
		return 0;
	}
	*limit = strtod(value, &end);
	if (end == value || end[*end == '%'] || !(*limit >= 0) || isinf(*limit))
		return fail(err, "'%s' is not a percentage, such as 10 or 2.5", value);
	return 0;
}

static void check_gate(const struct diff_command *cmd)
{
	const struct diff_options *options = &cmd->options;

	if ((options->json || cmd->gate.limit >= 0) &&
	    (cmd->streams || options->comparison == COMPARE_CYCLES))
		usage_error("--json and --fail-above exclude --stream and -c cycles");
	if (options->json && (cmd->common.dumps || cmd->view.separator || options->show_formula))
		usage_error("--json excludes -D, -F and -t");
}

static void settle_streams(struct diff_command *cmd)
{
	const struct diff_options *options = &cmd->options;

	if (cmd->count > 2 || cmd->view.sort || cmd->view.separator || cmd->comparison_given ||
	    options->baseline_only || options->show_period || options->show_formula)
		usage_error(
			"--stream compares two recordings in no table, so it excludes -b, -c, -F, -p, -s and -t");
	cmd->options.comparison = COMPARE_DELTA_ABS;
	cmd->view.branch_history = true;
	cmd->view.graph = (struct graph_options){ .mode = GRAPH_FLAT, .key = GRAPH_BY_SRCLINE };
}

static void check_comparison(const struct diff_options *options)
{
	if (options->show_spread && options->comparison != COMPARE_CYCLES)
		usage_error("--cycles-hist needs -c cycles");
	if (options->show_formula && options->comparison == COMPARE_CYCLES)
		usage_error("-c cycles has no formula to show");
}

static void parse(struct diff_command *cmd, int argc, char **argv)
{
	static const struct usage usage = {
		.synopsis = "perfx-read diff [OPTION]... [OLD] [NEW]...",
		.summary =
			"Compares recordings with the first (default: perf.data.old and perf.data).",
		.examples =
			"  perfx-read diff before.data after.data    what gained or lost the most\n"
			"  perfx-read diff -c ratio -p a.data b.data periods, and their ratio\n"
			"  perfx-read diff --fail-above 10 a.data b.data   a gate for CI\n",
		.print_more = print_comparable_keys,
		.takes_words = true,
	};

	struct filter_options *filters = &cmd->common.options.filters;
	const struct opt options[] = {
		OPT_CALL('c', "compute", REQUIRED, parse_comparison, &cmd->options, "HOW",
			 "delta, delta-abs (the default), ratio, wdiff:W1,W2 or cycles",
			 .given = &cmd->comparison_given, .setting = "diff.compute"),
		OPT_BOOL('F', "formula", &cmd->options.show_formula, "add how that was worked out"),
		OPT_BOOL(0, "cycles-hist", &cmd->options.show_spread,
			 "with -c cycles, add how evenly a block's runs differ"),
		OPT_BOOL(0, "stream", &cmd->streams, "compare the hottest branch histories"),
		OPT_BOOL('b', "baseline-only", &cmd->options.baseline_only,
			 "only rows that the baseline shares with another"),
		OPT_BOOL('p', "period", &cmd->options.show_period, "add the periods"),
		OPT_INT('o', "order", &cmd->options.order, "N",
			"sort by recording N; 0 is the baseline (default: 1)",
			.setting = "diff.order"),
		OPT_BOOL(0, "json", &cmd->options.json, "for another program"),
		OPT_CALL(
			0, "fail-above", REQUIRED, parse_limit, &cmd->gate.limit, "PERCENT",
			"exit with 4 if the total or a row has grown by that share of the old total"),
		TABLE_OPTIONS(&cmd->view),
		OPT_STRING('d', "dsos", &filters->dsos, "LIST", "only these binaries"),
		OPT_STRING('C', "comms", &filters->comms, "LIST", "only these commands"),
		OPT_STRING('S', "symbols", &filters->symbols, "LIST", "only these symbols"),
		OPT_STRING(0, "pid", &filters->pids, "LIST", "only these processes"),
		OPT_STRING(0, "tid", &filters->tids, "LIST", "only these threads"),
		OPT_STRING(0, "cpu", &filters->cpus, "LIST", "only these CPUs"),
		OPT_STRING(0, "time", &filters->time, "RANGES",
			   "only these parts of each, such as 10%-40%"),
		OPT_BOOL('f', "force", &cmd->common.force,
			 "read a file of another owner (always on)"),
		SYMBOL_OPTIONS(&cmd->common),
		OPT_BOOL('D', "dump-raw-trace", &cmd->common.dumps, "first, every record in full"),
		OPT_ALWAYS('m', "modules", "name the code of modules (always on)"),
		OPT_END(),
	};
	struct error err = {};
	size_t words = options_parse(argc, argv, options, &usage);

	cmd->defaults[0] = "perf.data.old";
	cmd->defaults[1] = words ? argv[0] : "perf.data";
	cmd->count = max_t(size_t, words, ARRAY_SIZE(cmd->defaults));
	cmd->options.paths = words > 1 ? (const char *const *)argv : cmd->defaults;
	if (cmd->options.order < 0 || (size_t)cmd->options.order >= cmd->count)
		usage_error("--order must be from 0 to %zu", cmd->count - 1);
	if (cmd->streams)
		settle_streams(cmd);
	check_comparison(&cmd->options);
	check_gate(cmd);
	cmd->common.dumps_places = true;
	cmd->view.filters = filters_given(filters);
	field_table_init(&cmd->fields);
	if (view_build(&cmd->view, &cmd->fields, NULL, &err))
		usage_error("%s", err.text);
	for (size_t i = 0; i < cmd->view.keys.n; i++) {
		if (!field_is_comparable(cmd->view.keys.v[i].field))
			usage_error("diff cannot sort by %s", cmd->view.keys.v[i].field->name);
	}
	table_hide_columns(&cmd->view, filters, NULL);
}

static int read_side(struct diff_command *cmd, struct side *side, size_t index,
		     struct profile *profile, struct error *err)
{
	const struct consumer watcher = { &cmd->blocks[index], .samples = blocks_add };
	const bool of_cycles = cmd->options.comparison == COMPARE_CYCLES;
	struct tally_options counting = { .max_stack = DEFAULT_MAX_STACK,
					  .watcher = of_cycles ? &watcher : NULL };
	struct stream *stream = &side->input.stream;
	struct hists hists;
	int status;

	side->input = cmd->common;
	side->input.options.path = cmd->options.paths[index];
	side->input.options.exited = EXITED_SET_ASIDE;
	side->input.quiet = cmd->view.quiet;
	side->input.no_pager = index;
	status = input_open(&side->input);
	if (status)
		return status;
	view_choose_keys(&cmd->view, &counting);
	cmd->blocks[index].stream = stream;
	tally_init(&side->tally, stream, &cmd->extractor, &counting);
	tally_read(&side->tally);
	profile_add(profile, &side->tally, &hists, err);
	if ((of_cycles || cmd->streams) &&
	    !events_have(&stream->rec.events, PERF_SAMPLE_BRANCH_STACK))
		error_set(err, "%s has no branch stacks; record with -b", stream->rec.path);
	vec_push(&cmd->gate.sides,
		 ((struct gate_side){ stream_lost(stream), stream->rec.counts[PERF_RECORD_SAMPLE],
				      .is_damaged = recording_is_damaged(&stream->rec) }));
	sink_flush(&side->input.out);
	return 0;
}

/* A gate must not pass what it could not compare, nor blame a change for what is missing. */
static int check_sides(const struct diff_command *cmd, int status)
{
	for (size_t i = 0; i < cmd->gate.sides.n; i++) {
		const struct gate_side *side = &cmd->gate.sides.v[i];

		if (i && !side->is_judged) {
			message("--fail-above: %s and %s have samples of no event in common",
				cmd->options.paths[0], cmd->options.paths[i]);
			return EXIT_UNUSABLE;
		}
		if (gate_side_is_lossy(side)) {
			message("--fail-above: %s has lost %llu records, too many to judge it by",
				cmd->options.paths[i], side->lost);
			status = EXIT_DAMAGED;
		}
	}
	return status;
}

static int tell_verdict(struct diff_command *cmd, int status)
{
	struct gate *gate = &cmd->gate;
	const bool has_grown = gate->findings.lines.items.n;

	if (!cmd->view.quiet)
		notices_tell(&gate->doubts, notice_line);
	vec_for_each(line, &gate->findings.lines.items)
		message("%s", (const char *)line->key);
	interner_free(&gate->doubts.lines);
	interner_free(&gate->findings.lines);
	if (gate->limit < 0 || status == EXIT_UNUSABLE)
		return status;
	return check_sides(cmd, status) ?: has_grown ? EXIT_GROWN : EXIT_COMPLETE;
}

int cmd_diff(int argc, char **argv)
{
	struct diff_command cmd = {
		.view = { .default_sort = "dso,symbol",
			  .graph.mode = GRAPH_NONE,
			  .exact_keys = true,
			  .keys_only = true },
		.options = { .comparison = COMPARE_DELTA_ABS, .order = 1, .gate = &cmd.gate },
		.gate.limit = -1,
		.extractor.style = &cmd.view.style,
	};
	struct profile profile = { .view = &cmd.view };
	struct error err = {};
	struct side *sides;
	size_t opened = 0;
	int status = 0;

	parse(&cmd, argc, argv);
	sides = xcalloc(cmd.count, sizeof(*sides));
	cmd.blocks = xcalloc(cmd.count, sizeof(*cmd.blocks));
	cmd.options.blocks = cmd.blocks;
	while (opened < cmd.count &&
	       !(status = read_side(&cmd, &sides[opened], opened, &profile, &err)))
		opened++;
	for (size_t i = 0; i < opened; i++)
		status = status ?: stream_has_failed(&sides[i].input.stream) ? EXIT_UNUSABLE : 0;
	if (!status && !error_is_set(&err) && cmd.streams)
		print_streams(&sides->input.out, &profile);
	else if (!status && !error_is_set(&err))
		print_diff(&sides->input.out, &profile, &cmd.options);
	profile_free(&profile);
	for (size_t i = 0; i < opened; i++) {
		int own;

		tally_free(&sides[i].tally);
		blocks_free(&cmd.blocks[i]);
		own = input_close(&sides[i].input, i ? NULL : &err);
		status = status == EXIT_UNUSABLE ? status : own ?: status;
	}
	free(sides);
	free(cmd.blocks);
	extractor_free(&cmd.extractor);
	field_table_free(&cmd.fields);
	status = tell_verdict(&cmd, status);
	vec_free(&cmd.gate.sides);
	return status;
}
