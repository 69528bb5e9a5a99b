// SPDX-License-Identifier: GPL-2.0
/* perfx-read sched. */
#include "views/sched/sched.h"

#include "cmd/commands.h"
#include "cmd/input.h"
#include "cmd/message.h"

#define DEFAULT_TIMEHIST_STACK 5

#define COMMON_OPTIONS(input)                                                             \
	INPUT_OPTIONS(input),                                                             \
		OPT_BOOL('v', "verbose", &(input)->verbose,                               \
			 "in the map, name the task on every line; no effect elsewhere"), \
		OPT_BOOL('D', "dump-raw-trace", &(input)->dumps, "also every record in full")

static int parse_priorities(void *target, const char *list, bool negated, struct error *err)
{
	struct timehist_options *options = target;
	struct numbers wanted = {};
	int failed = negated ? 0 : numbers_parse(&wanted, "--prio", list, err);

	options->filters_priorities = !negated;
	vec_for_each(range, &wanted) {
		if (range->first < 0 || range->last >= SCHED_PRIORITIES)
			failed = fail(err, "bad --prio '%s'; priorities run from 0 to %d", list,
				      SCHED_PRIORITIES - 1);
	}
	for (int i = 0; i < SCHED_PRIORITIES; i++)
		options->priorities[i] = !numbers_reject(&wanted, i);
	vec_free(&wanted);
	return failed;
}

static void parse_timehist(struct input *input, struct timehist_options *shown, int argc,
			   char **argv)
{
	static const struct usage usage = {
		.synopsis = "perfx-read sched timehist [OPTION]...",
		.summary =
			"Prints a line each time a task leaves a CPU: how long it had waited, and how long it ran.",
		.examples =
			"  perfx-read sched timehist -n --state      who left, why, and who came next\n"
			"  perfx-read sched timehist -s              totals for each task\n",
	};
	struct filter_options *filters = &input->options.filters;
	int max_stack = DEFAULT_TIMEHIST_STACK;
	bool summary_only = false;
	const struct opt options[] = {
		COMMON_OPTIONS(input),
		OPT_BOOL('s', "summary", &summary_only, "totals for each task, and no lines"),
		OPT_BOOL('S', "with-summary", &shown->summary, "those totals after the lines"),
		OPT_BOOL('I', "idle-hist", &shown->idle,
			 "the idle turns alone, and who left each CPU idle"),
		OPT_BOOL('w', "wakeups", &shown->wakeups, "also wake-ups"),
		OPT_BOOL('M', "migrations", &shown->migrations, "also migrations"),
		OPT_BOOL('n', "next", &shown->next, "the task that came next"),
		OPT_BOOL('V', "cpu-visual", &shown->cpu_map, "a column for each CPU"),
		OPT_BOOL(0, "state", &shown->state, "the state in which the task left"),
		OPT_BOOL(0, "show-prio", &shown->priority, "its priority"),
		OPT_BOOL('g', "call-graph", &shown->stacks, "its stack, if recorded (the default)"),
		OPT_INT(0, "max-stack", &max_stack, "N", "about N frames (default: 5)"),
		OPT_STRING(0, "time", &filters->time, "RANGE",
			   "only this time: START,STOP or 10%-40%"),
		OPT_STRING('p', "pid", &filters->pids, "LIST", "only these processes"),
		OPT_STRING('t', "tid", &filters->tids, "LIST", "only these threads"),
		OPT_STRING('C', "cpu", &filters->cpus, "LIST", "only these CPUs"),
		OPT_CALL(0, "prio", REQUIRED, parse_priorities, shown, "LIST",
			 "only these priorities"),
		SYMBOL_OPTIONS(input),
		OPT_END(),
	};

	options_parse(argc, argv, options, &usage);
	if (summary_only && (shown->wakeups || shown->next))
		usage_error("-s prints no lines, so it excludes -w and -n; use -S");
	if (max_stack < 0)
		usage_error("--max-stack cannot be negative");
	shown->max_stack = max_stack;
	shown->lines = !summary_only;
	shown->summary |= summary_only;
}

static int run_timehist(struct input *input, int argc, char **argv)
{
	struct timehist_options shown = { .stacks = true };
	struct error err = {};
	int status;

	parse_timehist(input, &shown, argc, argv);
	input->dumps_places = true;
	status = input_open(input);
	if (status)
		return status;
	print_timehist(&input->stream, &input->out, &shown, &err);
	return input_close(input, &err);
}

static int run_latency(struct input *input, int argc, char **argv)
{
	static const struct usage usage = {
		.synopsis = "perfx-read sched latency [OPTION]...",
		.summary = "Shows how long each command waited for a CPU once it could run.",
		.examples =
			"  perfx-read sched latency -p -s max        each thread, the worst delay first\n",
	};
	const char *keys = "avg,max,switch,runtime";
	struct latency_options shown = {};
	struct error err = {};
	int cpu = -1, status;
	const struct opt options[] = {
		COMMON_OPTIONS(input),
		OPT_STRING('s', "sort", &keys, "KEYS", "by avg, max, switch, runtime or pid"),
		OPT_BOOL('p', "pids", &shown.by_thread, "a row for each thread"),
		OPT_INT('C', "CPU", &cpu, "N",
			"the recording is of this CPU alone: allow for unseen switches"),
		OPT_END(),
	};

	options_parse(argc, argv, options, &usage);
	if (latency_parse_keys(&shown, keys, &err))
		usage_error("%s", err.text);
	shown.one_cpu = cpu != -1;

	status = input_open(input);
	if (status)
		return status;
	print_latency(&input->stream, &input->out, &shown, &err);
	return input_close(input, &err);
}

static int run_map(struct input *input, int argc, char **argv)
{
	static const struct usage usage = {
		.synopsis = "perfx-read sched map [OPTION]...",
		.summary =
			"Prints a line for each switch, with what runs on every CPU. A star marks the\n"
			"CPU that switched, and a dot one that is idle.",
		.examples = "  perfx-read sched map --compact --task-name make\n",
	};
	struct map_options shown = {};
	const struct opt options[] = {
		COMMON_OPTIONS(input),
		OPT_BOOL(0, "compact", &shown.compact,
			 "columns only for the CPUs that have switched"),
		OPT_STRING(0, "cpus", &shown.cpus, "LIST", "only the switches of these CPUs"),
		OPT_STRING(0, "task-name", &shown.names, "LIST",
			   "only the switches of these commands"),
		OPT_BOOL(0, "fuzzy-name", &shown.fuzzy,
			 "and of those whose names contain one of them"),
		OPT_STRING(0, "color-pids", &shown.coloured_tids, "LIST", "colour these threads"),
		OPT_STRING(0, "color-cpus", &shown.coloured_cpus, "LIST",
			   "colour the switches of these CPUs"),
		OPT_END(),
	};
	struct error err = {};
	int status;

	options_parse(argc, argv, options, &usage);
	if (shown.fuzzy && !shown.names)
		usage_error("--fuzzy-name needs --task-name");
	shown.verbose = input->verbose;
	status = input_open(input);
	if (status)
		return status;
	print_map(&input->stream, &input->out, &shown, &err);
	return input_close(input, &err);
}

int sched_or_record(int argc, char **argv, int (*record)(int argc, char **argv))
{
	static const struct usage usage = {
		.synopsis = "perfx-read sched [OPTION]... timehist|latency|map|script [OPTION]...",
		.summary = "Shows what the scheduler did.\n\nCommands:\n"
			   "  timehist      who ran when\n"
			   "  latency       who was kept from a CPU\n"
			   "  map           what ran on every CPU, switch by switch\n"
			   "  script        the samples themselves",
		.examples =
			"  perfx-read sched timehist --help\n  perfx-read sched latency -i sched.data\n",
		.takes_words = true,
		.stops_at_word = true,
	};
	struct input input = { .options.exited = EXITED_KEPT };
	const struct opt options[] = { COMMON_OPTIONS(&input), OPT_END() };
	int words = options_parse(argc, argv, options, &usage);

	if (!words)
		usage_error("sched needs a view: timehist, latency, map or script");
	if (!strcmp(argv[0], "timehist"))
		return run_timehist(&input, words, argv);
	if (word_abbreviates(argv[0], "latency"))
		return run_latency(&input, words, argv);
	if (!strcmp(argv[0], "map"))
		return run_map(&input, words, argv);
	if (!strcmp(argv[0], "script"))
		return script_run(&(struct input){ .options.path = input.options.path }, words,
				  argv);
	if (record && word_abbreviates(argv[0], "record"))
		return record(words, argv);
	lacking("'sched %s' is not supported; the views are timehist, latency, map and script, and perfx-record --sched records",
		argv[0]);
}

int cmd_sched(int argc, char **argv)
{
	return sched_or_record(argc, argv, NULL);
}
