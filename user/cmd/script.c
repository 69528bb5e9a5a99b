// SPDX-License-Identifier: GPL-2.0
/* perfx-read script. */
#include "base/file.h"
#include "cmd/event-files.h"
#include "format/features.h"
#include "views/script/script.h"

#include "cmd/commands.h"
#include "cmd/input.h"
#include "cmd/message.h"
#include "cmd/result-file.h"
#include "cmd/script-files.h"
#include "cmd/signals.h"
#include "views/handlers/handlers.h"
#include "views/handlers/python.h"
#include "views/dump/dump.h"
#include "symbols/stacks.h"

#define STARTING_SCRIPT "perf-script.py"

struct shown_records {
	bool tasks, maps, switches, namespaces, cgroups, losses, rounds, bpf, text_pokes;
};

struct script_command {
	struct input input;
	struct script_options script;
	struct header_view header;
	struct shown_records shown;
	VEC(const char *) field_lists;
	int max_stack;
	bool show_header, unsorted, deltas, per_event, checks_order;
	const char *handlers, *language, *dlfilter; /* as they were given */
	bool lists_scripts, lists_dlfilters, verbose;
	struct arena arena;
};

static const struct usage usage = {
	.synopsis = "perfx-read script [OPTION]... [-s FILE.py [--] [ARGUMENT]...]\n"
		    "       perfx-read script [OPTION]... report NAME [ARGUMENT]...",
	.summary =
		"Prints each sample, in time order, or gives it to a Python script that was written for\n"
		"perf. The second form runs one of those that -l lists.\n\n"
		"Fields: comm pid tid cpu misc tod time period event flags trace addr data_src weight\n"
		"ins_lat retire_lat cgroup ip sym symoff dso dsoff srcline srccode iregs uregs brstack\n"
		"brstacksym brstackoff bpf-output insn insnlen disasm phys_addr data_page_size code_page_size",
	.examples = "  perfx-read script -F +pid --comms nginx      one program's samples\n"
		    "  perfx-read script -i /dev/perfx              live\n"
		    "  perfx-read script --json | jq .sym           for another program\n"
		    "  perfx-read script -s stackcollapse.py        one of perf's scripts\n",
	.takes_words = true,
	.stops_at_word = true,
};

/* They are applied later, since --json changes what they start from. */
static int add_field_list(void *target, const char *value, bool negated, struct error *err)
{
	struct script_command *cmd = target;

	if (negated)
		return fail(err, "--fields cannot be negated");
	vec_push(&cmd->field_lists, value);
	return 0;
}

static int add_filter_word(void *target, const char *value, bool negated, struct error *err)
{
	struct dlfilter_options *filter = target;

	if (negated)
		return fail(err, "--dlarg cannot be negated");
	vec_push(&filter->words, (char *)value);
	vec_push(&filter->words, NULL);
	filter->words.n--;
	return 0;
}

#define PROGRAM_OPTIONS(cmd)                                                                     \
	OPT_STRING('s', "script", &(cmd)->handlers, "FILE",                                      \
		   "give the samples to this Python script"),                                    \
		OPT_STRING('g', "gen-script", &(cmd)->language, "python",                        \
			   "write " STARTING_SCRIPT ", with a handler for each event"),          \
		OPT_BOOL('l', "list", &(cmd)->lists_scripts,                                     \
			 "list the scripts that came with perf"),                                \
		OPT_STRING(0, "dlfilter", &(cmd)->dlfilter, "FILE",                              \
			   "only the samples that this shared object keeps"),                    \
		OPT_CALL(0, "dlarg", REQUIRED, add_filter_word, &(cmd)->script.dlfilter, "WORD", \
			 "an argument for that; it can be given again"),                         \
		OPT_BOOL(0, "list-dlfilters", &(cmd)->lists_dlfilters,                           \
			 "list the filters in this folder, and perf's"),                         \
		OPT_BOOL('v', "verbose", &(cmd)->verbose, "with that, describe them in full")

#define SHOW_OPTIONS(shown)                                                                   \
	OPT_BOOL(0, "show-task-events", &(shown)->tasks, "also FORK, COMM and EXIT records"), \
		OPT_BOOL(0, "show-mmap-events", &(shown)->maps, "also MMAP records"),         \
		OPT_BOOL(0, "show-switch-events", &(shown)->switches, "also SWITCH records"), \
		OPT_BOOL(0, "show-namespace-events", &(shown)->namespaces,                    \
			 "also NAMESPACES records"),                                          \
		OPT_BOOL(0, "show-cgroup-events", &(shown)->cgroups, "also CGROUP records"),  \
		OPT_BOOL(0, "show-lost-events", &(shown)->losses, "also LOST records"),       \
		OPT_BOOL(0, "show-round-events", &(shown)->rounds,                            \
			 "also rounds, with all in file order"),                              \
		OPT_BOOL(0, "show-bpf-events", &(shown)->bpf,                                 \
			 "also BPF_EVENT and KSYMBOL records"),                               \
		OPT_BOOL(0, "show-text-poke-events", &(shown)->text_pokes,                    \
			 "also TEXT_POKE and KSYMBOL records")

/* Returns the number of words that are left in @argv. */
static int parse(struct script_command *cmd, int argc, char **argv)
{
	struct filter_options *filters = &cmd->input.options.filters;
	struct script_options *script = &cmd->script;
	const struct opt options[] = {
		INPUT_OPTIONS(&cmd->input),
		OPT_CALL(
			'F', "fields", REQUIRED, add_field_list, cmd, "LIST",
			"what to print: a,b or +a,-b, after hw:, sw:, trace:, raw: or break: for one type"),
		/* Not an abbreviation of --filter, which perf lacks. */
		OPT_CALL(0, "fi", REQUIRED, add_field_list, cmd, NULL, NULL),
		OPT_BOOL(0, "json", &script->json, "one JSON object on each line"),
		OPT_BOOL(0, "ns", &script->nanoseconds, "times in nanoseconds"),
		OPT_BOOL(0, "reltime", &filters->relative_time, "times from the first line"),
		OPT_BOOL(0, "deltatime", &cmd->deltas, "times from the previous line"),
		OPT_BOOL('L', "Latency", &script->latency, "narrow command and CPU columns"),
		OPT_BOOL('G', "hide-call-graph", &script->hide_stacks, "no stacks"),
		OPT_INT(0, "max-stack", &cmd->max_stack, "N", "at most N frames (default: 127)"),
		OPT_STRING(0, "stop-bt", &script->stop_at, "LIST", "end stacks at these symbols"),
		OPT_BOOL(0, "inline", &script->inlines,
			 "inlined functions in unwound stacks (the default)"),
		OPT_BOOL(0, "show-kernel-path", &script->kernel_path,
			 "the files of the kernel and its modules"),
		FILTER_OPTIONS(&cmd->input, 0),
		OPT_U64(0, "addr-range", &filters->address_range, "N",
			"an address in -S stands for N bytes"),
		OPT_STRING('e', "event", &script->events, "LIST", "only these events"),
		SWITCH_OPTIONS(&script->switching),
		SHOW_OPTIONS(&cmd->shown),
		OPT_BOOL(0, "header", &cmd->show_header, "show the header first"),
		OPT_BOOL(0, "header-only", &cmd->header.only, "show the header alone"),
		OPT_BOOL('I', "show-info", &cmd->header.full, "show the header in full"),
		OPT_BOOL('D', "dump-raw-trace", &script->dump, "also every record in full"),
		OPT_BOOL(0, "dump-unsorted-raw-trace", &cmd->unsorted, "the same, in file order"),
		SYMBOL_OPTIONS(&cmd->input),
		GUEST_OPTIONS(&cmd->input),
		OPT_BOOL(0, "per-event-dump", &cmd->per_event,
			 "write each event's samples to RECORDING.EVENT.dump"),
		OPT_BOOL('d', "debug-mode", &cmd->checks_order,
			 "print no samples, but tell of those that are out of order"),
		DECODING_OPTIONS(&cmd->input),
		OPT_IDLE('a', "all-cpus", NONE, NULL,
			 "it is for the recording that perf's scripts make"),
		PROGRAM_OPTIONS(cmd),
		OPT_REFUSED("insn-trace xed call-trace call-ret-trace graph-function max-blocks"),
		OPT_END(),
	};

	return options_parse(argc, argv, options, &usage);
}

static void choose_records(bool *types, const struct shown_records *shown)
{
	types[PERF_RECORD_FORK] = shown->tasks;
	types[PERF_RECORD_COMM] = shown->tasks;
	types[PERF_RECORD_EXIT] = shown->tasks;
	types[PERF_RECORD_MMAP] = shown->maps;
	types[PERF_RECORD_MMAP2] = shown->maps;
	types[PERF_RECORD_SWITCH] = shown->switches;
	types[PERF_RECORD_SWITCH_CPU_WIDE] = shown->switches;
	types[PERF_RECORD_NAMESPACES] = shown->namespaces;
	types[PERF_RECORD_CGROUP] = shown->cgroups;
	types[PERF_RECORD_LOST] = shown->losses;
	types[RECORD_FINISHED_ROUND] = shown->rounds;
	types[PERF_RECORD_KSYMBOL] = shown->bpf || shown->text_pokes;
	types[PERF_RECORD_BPF_EVENT] = shown->bpf;
	types[PERF_RECORD_TEXT_POKE] = shown->text_pokes;
}

static void choose_fields(struct script_command *cmd)
{
	struct error err = {};
	int failed = 0;

	fields_init(&cmd->script.fields, cmd->script.json);
	vec_for_each(list, &cmd->field_lists)
		failed = failed ?: fields_parse(&cmd->script.fields, *list, &err);
	vec_free(&cmd->field_lists);
	if (failed)
		(err.is_lacking ? lacking : usage_error)("%s", err.text);
}

/* perf takes these, and a script's own documentation may well give them. */
static void tell_of_idle_options(const struct script_command *cmd)
{
	const struct script_options *script = &cmd->script;
	const char *idle = cmd->field_lists.n  ? "-F" :
			   script->nanoseconds ? "--ns" :
			   script->latency     ? "-L" :
			   cmd->deltas	       ? "--deltatime" :
			   script->stop_at     ? "--stop-bt" :
						 NULL;

	if (idle)
		notice("%s has no effect on what a script gets", idle);
}

static void take_words(struct script_command *cmd, int count, char **words)
{
	if (count && !cmd->handlers && word_abbreviates(words[0], "report")) {
		if (count == 1)
			usage_error("report needs the name of a script; -l lists them");
		run_report_script(count, words);
	}
	if (count && !cmd->handlers) {
		if (!has_extension(words[0], ".py") && !has_extension(words[0], ".pl"))
			lacking("'%s' would have a script record, which only perf does; -i names a recording, and 'report NAME' runs a script on it",
				words[0]);
		cmd->handlers = *words++;
	}
	cmd->script.words = words;
}

/* They are read when first needed, by when a program may have changed the folder. */
static void anchor_paths(struct script_command *cmd)
{
	struct symbol_options *to = &cmd->input.options.symbols;
	const char **paths[] = { &to->symfs,	    &to->kallsyms,	 &to->vmlinux,
				 &to->guest.mount,  &to->guest.kallsyms, &to->guest.vmlinux,
				 &to->guest.modules };
	char *here = real_path(".");

	for (size_t i = 0; here && i < ARRAY_SIZE(paths); i++) {
		char *path = *paths[i] && **paths[i] && **paths[i] != '/' ?
				     xasprintf("%s/%s", here, *paths[i]) :
				     NULL;

		if (path)
			*paths[i] = arena_strdup(&cmd->arena, path);
		free(path);
	}
	free(here);
}

static void choose_programs(struct script_command *cmd)
{
	struct script_options *script = &cmd->script;
	struct error err = {};

	if (cmd->language)
		require_python(cmd->language);
	if (cmd->language && (cmd->handlers || cmd->dlfilter || cmd->field_lists.n ||
			      script->json || cmd->per_event || cmd->checks_order))
		usage_error(
			"-g only writes a script; it excludes -s, -F, -d, --dlfilter, --json and --per-event-dump");
	if (cmd->handlers && (script->json || cmd->per_event || cmd->checks_order))
		usage_error("-s excludes -d, --json and --per-event-dump");
	if (cmd->dlfilter && cmd->checks_order)
		usage_error("-d and --dlfilter exclude each other");
	if (script->dlfilter.words.n && !cmd->dlfilter)
		usage_error("--dlarg needs --dlfilter");
	if (cmd->handlers) {
		script->handlers = script_find(cmd->handlers);
		tell_of_idle_options(cmd);
	}
	if ((cmd->handlers || cmd->language) && python_load(&err))
		lacking("%s", err.text);
	cmd->input.runs_programs = cmd->handlers || cmd->dlfilter;
	if (cmd->input.runs_programs)
		anchor_paths(cmd);
	script->dlfilter.path = cmd->dlfilter ? dlfilter_find(cmd->dlfilter) : NULL;
	script->dlfilter.kernel_path = script->kernel_path;
}

static void settle(struct script_command *cmd)
{
	struct script_options *script = &cmd->script;
	bool relative = cmd->input.options.filters.relative_time;

	choose_programs(cmd);
	choose_fields(cmd);
	choose_records(script->shown_records, &cmd->shown);
	script->dump |= cmd->unsorted;
	cmd->show_header |= cmd->header.only;
	if (cmd->unsorted || cmd->shown.rounds)
		cmd->input.options.order = ORDER_OF_FILE;
	if (relative && cmd->deltas)
		usage_error("--reltime and --deltatime exclude each other");
	if (relative || cmd->deltas)
		script->origin = relative ? TIME_FROM_FIRST : TIME_FROM_PREVIOUS;
	if (script->dump && cmd->input.off_cpu)
		usage_error("-D and %s exclude each other", time_view_option(cmd->input.time_view));
	if (cmd->max_stack < 0)
		usage_error("--max-stack cannot be negative");
	script->max_stack = cmd->max_stack;
	if (script->json &&
	    (script->dump || cmd->show_header || script->latency || script->fields.flags))
		usage_error("--json excludes -D, -L, --header and the field 'flags'");
}

struct order_check {
	u64 last_time, misordered;
};

static bool check_samples(void *context, const struct sample *samples, size_t count)
{
	struct order_check *check = context;

	for (const struct sample *sample = samples; sample < samples + count; sample++) {
		if (sample->record->time < check->last_time) {
			message("Samples misordered, previous: %llu this: %llu", check->last_time,
				sample->record->time);
			check->misordered++;
		}
		check->last_time = sample->record->time;
	}
	return true;
}

static void check_order(struct stream *stream)
{
	struct order_check check = {};

	stream_run(stream,
		   &(struct consumer){ &check, .samples = check_samples, .drops = FILTERED_TIME,
				       .kernel = KERNEL_AS_RECORDED });
	message("Misordered timestamps: %llu", check.misordered);
}

/* The user may have worked on the last one. */
static int write_starting_script(struct input *input)
{
	struct result_file file = { STARTING_SCRIPT, .backup = STARTING_SCRIPT ".old" };
	struct error err = {};
	int status;

	if (!result_spare(&file, input->options.path, &input->options.symbols, &err) &&
	    !result_open(&file, &err))
		text_starting_script(&file.sink.text, &input->stream, &err);
	status = result_close(&file, input_close(input, &err));
	if (status != EXIT_UNUSABLE)
		message("generated Python script: " STARTING_SCRIPT);
	return status;
}

static volatile sig_atomic_t interrupted;

static void note_interrupt(int signal __maybe_unused)
{
	interrupted = true;
}

static int run(struct script_command *cmd)
{
	struct event_files files = { .input = &cmd->input };
	struct stream *stream = &cmd->input.stream;
	int status = input_open(&cmd->input), asked = 0;
	struct error err = {};

	if (status)
		return status;
	if (cmd->input.runs_programs && !stream->rec.is_pipe &&
	    feature_present(&stream->rec, FEATURE_AUXTRACE))
		lacking("%s " ONLY_PERF_DECODES, stream->rec.path);
	if (cmd->script.dump)
		print_order_warning(stream, &cmd->input.out);
	if (cmd->show_header)
		print_header(stream, &cmd->input.out, &cmd->header);
	if (cmd->language)
		return write_starting_script(&cmd->input);
	/* A script that sums up a live stream has no other end than that. */
	if (cmd->handlers) {
		catch_once((const int[]){ SIGINT }, 1, note_interrupt);
		cmd->script.stop = &interrupted;
	}
	cmd->script.file_of = cmd->per_event ? event_files_get : NULL;
	cmd->script.file_context = &files;
	if (cmd->checks_order && !cmd->header.only)
		check_order(stream);
	else if (!cmd->header.only)
		asked = print_script(stream, &cmd->input.out, &cmd->script, &err);
	if (cmd->per_event && !cmd->header.only && !error_is_set(&err))
		event_files_list(&files, &err);
	status = event_files_close(&files, input_close(&cmd->input, &err));
	return asked ?: status;
}

int script_run(const struct input *shared, int argc, char **argv)
{
	struct script_command cmd = { .input = *shared,
				      .script.inlines = true,
				      .max_stack = DEFAULT_MAX_STACK };
	int status, count = parse(&cmd, argc, argv);

	if (cmd.lists_scripts)
		return list_scripts();
	if (cmd.lists_dlfilters)
		return list_dlfilters(cmd.verbose);
	if (cmd.handlers && !strcmp(cmd.handlers, "lang"))
		return list_languages();
	take_words(&cmd, count, argv);
	settle(&cmd);
	status = run(&cmd);
	free((char *)cmd.script.handlers);
	free((char *)cmd.script.dlfilter.path);
	vec_free(&cmd.script.dlfilter.words);
	arena_free(&cmd.arena);
	return status;
}

int cmd_script(int argc, char **argv)
{
	return script_run(&(struct input){}, argc, argv);
}
