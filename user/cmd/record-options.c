// SPDX-License-Identifier: GPL-2.0
/* From the recorder's options to a request that makes sense. */
#include <pwd.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "capture/control.h"
#include "capture/rotation.h"
#include "capture/syntax.h"
#include "capture/synth.h"
#include "capture/tracepoints.h"
#include "cmd/message.h"
#include "cmd/options.h"
#include "cmd/record-table.h"
#include "cmd/settings.h"

#define FREQUENCY_USUAL	 4000
#define SCHED_RING_BYTES (4 << 20)

static void refuse_both(bool one, const char *name, bool other, const char *other_name)
{
	if (one && other)
		usage_error("%s and %s exclude each other; give one", name, other_name);
}

static void check_combinations(const struct capture_request *request,
			       const struct record_flags *flags)
{
	refuse_both(flags->frequency, "-F", flags->period_given, "-c");
	refuse_both(flags->pids, "-p", flags->tids, "-t");
	refuse_both(flags->all_cpus, "-a", flags->pids || flags->tids, flags->pids ? "-p" : "-t");
	refuse_both(request->only_user, "--all-user", request->only_kernel, "--all-kernel");
	refuse_both(request->only_user_stacks, "--user-callchains", request->only_kernel_stacks,
		    "--kernel-callchains");
	refuse_both(request->no_build_ids, "-B", request->all_build_ids, "--buildid-all");
	refuse_both(request->no_build_ids, "-B", request->build_ids_in_maps, "--buildid-mmap");
	refuse_both(request->overwrite, "--overwrite", request->no_buffering, "--no-buffering");
	refuse_both(request->overwrite, "--overwrite", request->rotation.bytes,
		    "a size in --switch-output");
	refuse_both(request->overwrite, "--overwrite", request->most_bytes, "--max-size");
	if (request->stamps_name && !strcmp(request->output, "-"))
		usage_error(ONLY_FILES_ROTATE);
	if (request->control && !starts_with(request->control, "fifo:") &&
	    !starts_with(request->control, "fd:"))
		usage_error(CONTROL_FORMS, request->control);
	refuse_both(request->abi_given, "--abi", request->backend == BACKEND_KERNEL,
		    "--backend=kernel");
	refuse_both(request->all_build_ids, "--buildid-all", !strcmp(request->output, "-"), "-o -");
	if (flags->period_given && (!request->period || request->period > INT64_MAX))
		usage_error("-c must be from 1 to %lld", (s64)INT64_MAX);
	refuse_both(flags->user, "-u", flags->pids || flags->tids || flags->all_cpus,
		    "-a, -p or -t");
	refuse_both(request->no_samples, "-n", flags->frequency || flags->period_given, "-F or -c");
	if (request->delay_ms == DELAY_ENDLESS && !request->control)
		request->note("with --delay=-1 and no --control, nothing will start the sampling");
	if (request->rotation.most_files < 0 ||
	    (request->rotation.most_files && !rotates(&request->rotation)))
		usage_error("--switch-max-files needs --switch-output, and a number above 0");
}

static void read_list(struct number_list *list, const char *option, const char *text)
{
	struct error err;

	if (text && number_list_parse(list, text, &err))
		usage_error("%s: %s", option, err.text);
}

static void settle_user(struct capture_scope *scope, const char *name)
{
	const struct passwd *user = getpwnam(name);
	u64 uid = user ? user->pw_uid : 0;

	if (!user && (!number_parse(name, &uid) || uid > UINT32_MAX))
		usage_error("-u: there is no user '%s'", name);
	find_processes_of(&scope->pids, uid);
	if (!scope->pids.n)
		usage_error("-u: the user '%s' has no processes", name);
	scope->is_found = true;
}

static void settle_scope(struct capture_request *request, const struct record_flags *flags)
{
	struct capture_scope *scope = &request->scope;

	read_list(&scope->cpus, "-C", flags->cpus);
	read_list(&scope->pids, "-p", flags->pids);
	read_list(&scope->pids, "-t", flags->tids);
	if (flags->user)
		settle_user(scope, flags->user);
	request->follow_command = request->command && !scope->pids.n && !flags->all_cpus &&
				  !flags->cpus && !flags->sched;
	if (flags->pids || flags->user)
		scope->kind = PERFX_SCOPE_PROCESSES;
	else if (flags->tids || request->follow_command)
		scope->kind = PERFX_SCOPE_THREADS;
	request->needs_arrivals = flags->sched && scope->pids.n;
	if (flags->tids && !flags->inherit_given)
		request->no_inherit = true;
	if (flags->per_thread && scope->kind == PERFX_SCOPE_SYSTEM)
		request->note("--per-thread has no effect on whole CPUs");
	request->no_inherit |= flags->per_thread;
	if (request->thread_counts && (request->no_inherit || scope->kind == PERFX_SCOPE_SYSTEM))
		request->note(
			"-s has no effect here, as it counts only the threads that inherit the events");
}

static void settle_field(struct capture_request *request, struct field_flag flag, u64 field)
{
	if (flag.on)
		request->more_fields |= field;
	else if (flag.given)
		request->fewer_fields |= field;
}

static void settle_fields(struct capture_request *request, const struct record_flags *flags)
{
	settle_field(request, flags->time, PERF_SAMPLE_TIME);
	settle_field(request, flags->period, PERF_SAMPLE_PERIOD);
	request->more_fields |= (flags->address ? PERF_SAMPLE_ADDR : 0) |
				(flags->cpu ? PERF_SAMPLE_CPU : 0) |
				(flags->weight ? PERF_SAMPLE_WEIGHT : 0) |
				(flags->transaction ? PERF_SAMPLE_TRANSACTION : 0) |
				(flags->physical ? PERF_SAMPLE_PHYS_ADDR : 0) |
				(flags->data_page ? PERF_SAMPLE_DATA_PAGE_SIZE : 0) |
				(flags->code_page ? PERF_SAMPLE_CODE_PAGE_SIZE : 0) |
				(request->cgroups ? PERF_SAMPLE_CGROUP : 0) |
				(flags->identifier ? PERF_SAMPLE_IDENTIFIER : 0) |
				(flags->raw ? PERF_SAMPLE_RAW | PERF_SAMPLE_CPU : 0);
}

static void limit_frequency(const struct capture_request *request, u64 *frequency, u64 limit)
{
	if (*frequency <= limit)
		return;
	if (request->strict_frequency)
		usage_error("%llu Hz is above the limit of %llu; ask for less, or raise "
			    "kernel.perf_event_max_sample_rate",
			    *frequency, limit);
	request->note("sampling at %llu Hz, not %llu, as kernel.perf_event_max_sample_rate demands",
		      limit, *frequency);
	*frequency = limit;
}

static void settle_frequency(struct capture_request *request, const char *text)
{
	u64 limit =
		min_t(s64, PERFX_MAX_FREQ,
		      sysfs_number(PERFX_MAX_FREQ, "/proc/sys/kernel/perf_event_max_sample_rate"));

	request->usual_frequency = min_t(u64, FREQUENCY_USUAL, limit);
	if (text && !strcmp(text, "max"))
		request->frequency = limit;
	else if (text && (!number_parse(text, &request->frequency) || !request->frequency))
		usage_error("-F: '%s' is neither a positive number nor max", text);
	limit_frequency(request, &request->frequency, limit);
	vec_for_each(event, &request->events) {
		if (event->spec.freq)
			limit_frequency(request, &event->spec.sample_freq, limit);
	}
}

static bool add_sched_event(struct capture_events *events, const char *name, struct error *err)
{
	if (tracepoints_find(events, "sched", name, err))
		return false;
	events->v[events->n - 1].spec.sample_period = 1;
	return true;
}

static void add_sched_events(struct capture_request *request)
{
	static const char *const needed[] = { "sched_switch",	    "sched_stat_runtime",
					      "sched_process_fork", "sched_wakeup_new",
					      "sched_migrate_task", "sched_waking" };
	/* These exist only with CONFIG_SCHEDSTATS. */
	static const char *const optional[] = { "sched_stat_wait", "sched_stat_sleep",
						"sched_stat_iowait" };
	struct error err;

	for (size_t i = 0; i < ARRAY_SIZE(needed); i++) {
		if (!add_sched_event(&request->events, needed[i], &err))
			usage_error("--sched: %s", err.text);
	}
	for (size_t i = 0; i < ARRAY_SIZE(optional); i++)
		add_sched_event(&request->events, optional[i], &err);
	if (!request->ring_pages)
		request->ring_pages = SCHED_RING_BYTES / getpagesize();
}

static struct capture_event *software_event(const struct capture_events *events, u64 config)
{
	vec_for_each(event, events) {
		if (is_software_event(&event->spec, config))
			return event;
	}
	return NULL;
}

static bool has_event(const struct capture_events *events, const char *name)
{
	vec_for_each(event, events) {
		if (starts_with(event->name, name))
			return true;
	}
	return false;
}

/* All that this user may have of it. The lengths need only SWITCH records, which "cs" brings. */
static void add_wall_events(struct capture_request *request)
{
	struct capture_events *events = &request->events;
	struct capture_event *switches;
	struct error err;

	if (request->stack.mode == STACK_MODE_UNSET)
		request->stack.mode = STACK_MODE_FP;
	request->more_fields |= PERF_SAMPLE_CPU;
	request->marks_sampling = !request->overwrite;
	request->clock = request->use_clock ? request->clock : CLOCK_MONOTONIC;
	request->use_clock = true;
	if (!software_event(events, PERF_COUNT_SW_CPU_CLOCK) &&
	    !software_event(events, PERF_COUNT_SW_TASK_CLOCK) && !has_event(events, "cycles"))
		syntax_parse_events(events, "cpu-clock", &err);
	if (!software_event(events, PERF_COUNT_SW_CONTEXT_SWITCHES))
		syntax_parse_events(events, "cs", &err);
	switches = software_event(events, PERF_COUNT_SW_CONTEXT_SWITCHES);
	switches->spec.sample_period = switches->spec.sample_period ?: 1;
	if (!has_event(events, "sched:sched_waking") &&
	    (request->only_user || !tracepoints_are_allowed() ||
	     !add_sched_event(events, "sched_waking", &err)))
		request->note(
			"wake-ups are left out, as they need root and tracefs; no waker will be known");
}

static void check_places(const struct capture_request *request, const struct capture_event *event)
{
	refuse_both(request->only_user, "--all-user", event->spec.exclude_user, event->name);
	refuse_both(request->only_kernel, "--all-kernel", event->spec.exclude_kernel, event->name);
}

/* Only the hardware has branches. */
static void guess_event(struct capture_request *request, const struct record_flags *flags)
{
	bool counts_cycles =
		flags->as_perf || request->branch_filter || request->stack.mode == STACK_MODE_LBR;
	struct error err;

	request->guesses_event = true;
	syntax_parse_events(&request->events, counts_cycles ? "cycles:P" : "cpu-clock", &err);
}

static void settle_events(struct capture_request *request, const struct record_flags *flags)
{
	bool stacks;

	if (flags->sched)
		add_sched_events(request);
	if (flags->wall)
		add_wall_events(request);
	if (!request->events.n)
		guess_event(request, flags);
	stacks = request->stack.mode > STACK_MODE_NONE;
	vec_for_each(event, &request->events) {
		if (event->cgroup && request->scope.kind != PERFX_SCOPE_SYSTEM)
			usage_error("-G counts on whole CPUs; add -a or -C");
		check_places(request, event);
		stacks |= event->stack.mode > STACK_MODE_NONE;
		if (request->only_kernel_stacks &&
		    (event->stack.mode == STACK_MODE_UNSET ? request->stack.mode :
							     event->stack.mode) == STACK_MODE_DWARF)
			usage_error(
				"--kernel-callchains leaves no use for a dwarf stack dump; use -g");
	}
	if (!stacks && (request->only_user_stacks || request->only_kernel_stacks))
		usage_error("--user-callchains and --kernel-callchains need -g or --call-graph");
}

static void note_unused_rate(const struct capture_request *request)
{
	if (!request->frequency && !request->period)
		return;
	vec_for_each(event, &request->events) {
		if (!event->spec.sample_period && (request->period || !event->is_driver))
			return;
	}
	request->note("%s has no effect, as each event has a rate of its own",
		      request->period ? "-c" : "-F");
}

/* Such as /dev/stdout. A device does not count: /dev/null may well take both. */
static bool names_standard_output(const char *path)
{
	struct stat named, out;

	return !stat(path, &named) && !fstat(STDOUT_FILENO, &out) && !S_ISCHR(out.st_mode) &&
	       named.st_dev == out.st_dev && named.st_ino == out.st_ino;
}

static __printf(1, 2) void say_nothing(const char *format __maybe_unused, ...)
{
}

/* The list is the same for both back ends, so naming one does no harm. */
static void check_listing(char *const *command_line)
{
	for (char *const *word = command_line + 1; *word; word++) {
		if (**word == '-' && strcmp(*word, "--") != 0 && !starts_with(*word, "--l") &&
		    !starts_with(*word, "--backend"))
			usage_error("--list records nothing, and so has no use for %s", *word);
	}
}

/* What -g means, and what becomes of build ids, unless the options say. */
static void take_settings(struct capture_request *request, const struct record_flags *flags)
{
	const char *name =
		setting_text("record.call-graph") ? "record.call-graph" : "call-graph.record-mode";
	const char *mode = setting_text(name), *size = setting_text("call-graph.dump-size");
	const char *ids = flags->build_ids_given ? NULL : setting_text("record.build-id");
	struct error err;

	request->cache = setting_text("buildid.dir");
	if (mode && request->stack.mode == STACK_MODE_FP && !flags->stack_given &&
	    syntax_parse_stack(&request->stack, mode, &err))
		setting_refuse(name, err.text);
	if (size && request->stack.mode == STACK_MODE_DWARF && !request->stack.dump_size) {
		char *sized = xasprintf("dwarf,%s", size);

		if (syntax_parse_stack(&request->stack, sized, &err))
			setting_refuse("call-graph.dump-size", err.text);
		free(sized);
	}
	if (!ids || !strcmp(ids, "cache"))
		return;
	request->no_build_id_cache = !strcmp(ids, "no-cache");
	request->no_build_ids = !strcmp(ids, "skip");
	request->build_ids_in_maps = !strcmp(ids, "mmap");
	if (!request->no_build_id_cache && !request->no_build_ids && !request->build_ids_in_maps)
		setting_refuse("record.build-id", "it is none of cache, no-cache, skip and mmap");
}

static char **copy_words(char *const *words)
{
	size_t count = 0;

	while (words[count])
		count++;
	return xmemdup(words, (count + 1) * sizeof(*words));
}

void record_options_parse(struct record_options *options, const struct record_manner *manner,
			  int argc, char **argv)
{
	struct capture_request *request = &options->request;
	struct record_flags flags = { .sched = manner->sched, .as_perf = manner->as_perf };
	char **typed = copy_words(argv);

	*options = (struct record_options){ .request.output = "perf.data" };
	request->command_line = copy_words(manner->command_line ?: argv);
	request->expects_no_module = manner->as_perf;
	if (record_read_words(options, &flags, argc, argv))
		request->command = argv;
	if (flags.version) {
		signal(SIGPIPE, SIG_IGN);
		puts("perfx-record " PERFX_VERSION);
		exit(finish_printing());
	}
	if (options->list)
		check_listing(typed);
	free(typed);
	request->note = options->quiet ? say_nothing : message;
	if (names_standard_output(request->output))
		request->output = "-";
	request->rotation.on_signal |= request->rotation.events.n;
	request->stamps_name |= rotates(&request->rotation);
	take_settings(request, &flags);
	check_combinations(request, &flags);
	settle_scope(request, &flags);
	settle_fields(request, &flags);
	settle_events(request, &flags);
	settle_frequency(request, flags.frequency);
	note_unused_rate(request);
}

void record_options_free(struct record_options *options)
{
	capture_events_free(&options->request.events);
	capture_events_free(&options->request.rotation.events);
	vec_free(&options->request.toggles_ms);
	vec_free(&options->request.scope.pids);
	vec_free(&options->request.scope.cpus);
	free(options->request.command_line);
}
