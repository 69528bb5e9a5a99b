// SPDX-License-Identifier: GPL-2.0
/* perfx-read diff. */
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
};

struct side {
	struct input input;
	struct tally tally;
};

static int parse_comparison(void *target, const char *value, bool negated __maybe_unused,
			    struct error *err)
{
	static const char *const names[] = { "delta", "delta-abs", "ratio" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		if (!strcmp(value, names[i])) {
			*(enum comparison *)target = i;
			return 0;
		}
	}
	return fail(err, "'%s' is not supported; give delta, delta-abs or ratio", value);
}

static void parse(struct diff_command *cmd, int argc, char **argv)
{
	static const struct usage usage = {
		.synopsis = "perfx-read diff [OPTION]... [OLD] [NEW]...",
		.summary =
			"Compares recordings with the first (default: perf.data.old and perf.data).",
		.examples =
			"  perfx-read diff before.data after.data    what gained or lost the most\n"
			"  perfx-read diff -c ratio -p a.data b.data periods, and their ratio\n",
		.print_more = print_comparable_keys,
		.takes_words = true,
	};

	struct filter_options *filters = &cmd->common.options.filters;
	const struct opt options[] = {
		OPT_CALL('c', "compute", REQUIRED, parse_comparison, &cmd->options.comparison,
			 "HOW", "delta, delta-abs (the default) or ratio"),
		OPT_BOOL('b', "baseline-only", &cmd->options.baseline_only,
			 "only rows that the baseline shares with another"),
		OPT_BOOL('p', "period", &cmd->options.show_period, "add the periods"),
		OPT_INT('o', "order", &cmd->options.order, "N",
			"sort by recording N; 0 is the baseline (default: 1)"),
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
		OPT_REFUSED("F:formula cycles-hist D:dump-raw-trace m:modules stream"),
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
	struct tally_options counting = {};
	struct hists hists;
	int status;

	side->input = cmd->common;
	side->input.options.path = cmd->options.paths[index];
	side->input.options.exited = EXITED_KEPT;
	side->input.quiet = cmd->view.quiet;
	side->input.no_pager = index;
	status = input_open(&side->input);
	if (status)
		return status;
	view_choose_keys(&cmd->view, &counting);
	tally_init(&side->tally, &side->input.stream, &cmd->extractor, &counting);
	tally_read(&side->tally);
	profile_add(profile, &side->tally, &hists, err);
	return 0;
}

int cmd_diff(int argc, char **argv)
{
	struct diff_command cmd = {
		.view = { .default_sort = "dso,symbol",
			  .graph.mode = GRAPH_NONE,
			  .exact_keys = true,
			  .keys_only = true },
		.options = { .comparison = COMPARE_DELTA_ABS, .order = 1 },
		.extractor.style = &cmd.view.style,
	};
	struct profile profile = { .view = &cmd.view };
	struct error err = {};
	struct side *sides;
	size_t opened = 0;
	int status = 0;

	parse(&cmd, argc, argv);
	sides = xcalloc(cmd.count, sizeof(*sides));
	while (opened < cmd.count &&
	       !(status = read_side(&cmd, &sides[opened], opened, &profile, &err)))
		opened++;
	for (size_t i = 0; i < opened; i++)
		status = status ?: stream_has_failed(&sides[i].input.stream) ? EXIT_UNUSABLE : 0;
	if (!status)
		print_diff(&sides->input.out, &profile, &cmd.options);
	profile_free(&profile);
	for (size_t i = 0; i < opened; i++) {
		int own;

		tally_free(&sides[i].tally);
		own = input_close(&sides[i].input, i ? NULL : &err);
		status = status == EXIT_UNUSABLE ? status : own ?: status;
	}
	free(sides);
	extractor_free(&cmd.extractor);
	field_table_free(&cmd.fields);
	return status;
}
