// SPDX-License-Identifier: GPL-2.0
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "capture/syntax.h"
#include "capture/tracepoints.h"
#include "cmd/message.h"
#include "cmd/options.h"
#include "cmd/record-values.h"
#include "cmd/record.h"

#define FREQUENCY_USUAL	 4000
#define SCHED_RING_BYTES (4 << 20)
#define DELAY_MS_MAX	 UINT32_MAX

/* A sample field that an option turns on, or whose negation turns it off. */
struct field_flag {
	bool on, given;
};

/* What has to be seen together before it goes into the request. */
struct record_flags {
	const char *pids, *tids, *cpus, *frequency;
	bool all_cpus, sched, version;
	bool period_given, inherit_given;
	bool address, cpu, identifier, raw;
	struct field_flag time, period;
};

static const struct usage usage = {
	.synopsis = "perfx-record [OPTION]... [--] [COMMAND [ARGUMENT]...]",
	.summary = "Record a command with all its descendants, running tasks or the whole system\n"
		   "into a perf.data file or pipe. The options are those of perf record.",
	.examples =
		"  perfx-record -g -- make -j8               where a build spends its time\n"
		"  perfx-record -a -F 999 -- sleep 10        the whole system, for ten seconds\n"
		"  perfx-record -p 1234 --call-graph dwarf   a running process, until Ctrl-C\n"
		"  perfx-record -ag -e cs -c 1 -- ./app      who waited, and where\n"
		"  perfx-record -a --overwrite               keep the newest; SIGUSR2 saves them\n"
		"  perfx-record -a -e 'mydrv:*' -o - | perfx-read script -i -\n",
	.takes_words = true,
	.stops_at_word = true,
};

#define OPT_FIELD(letter, name, flag, help) \
	OPT_BOOL(letter, name, &(flag)->on, help, .given = &(flag)->given)

static const struct opt refused[] = {
	OPT_REFUSED("exclude-perf r:realtime tail-synthesize no-bpf-event mmap-flush "
		    "v:verbose s:stat phys-data data-page-size code-page-size n:no-samples "
		    "G:cgroup kcore u:uid b:branch-any j:branch-filter W:weight transaction "
		    "per-thread I:intr-regs user-regs running-time S:snapshot aux-sample "
		    "proc-map-timeout all-cgroups vmlinux "
		    "timestamp-filename timestamp-boundary switch-output switch-output-event "
		    "switch-max-files dry-run aio affinity max-size num-thread-synthesize "
		    "pfm-events control synth debuginfod threads off-cpu setup-filter"),
	OPT_END(),
};

static int read_words(struct record_options *options, struct record_flags *flags, int argc,
		      char **argv)
{
	struct capture_request *request = &options->request;
	const struct opt table[] = {
		OPT_CALL('e', "event", REQUIRED, record_set_events, request, "EVENTS",
			 "what to sample: a,b or a group {a,b} (cpu-clock)"),
		OPT_CALL(0, "filter", REQUIRED, record_set_filter, request, "EXPR",
			 "keep the hits of the last -e with such fields: 'len > 99'"),
		OPT_BOOL(0, "sched", &flags->sched,
			 "record the scheduler, as perf sched record does"),
		OPT_BOOL(0, "list", &options->list,
			 "list the events, or those matching the arguments"),
		OPT_STRING('F', "freq", &flags->frequency, "HZ", "samples a second, or max (4000)"),
		OPT_U64('c', "count", &request->period, "N", "sample every Nth event instead",
			.given = &flags->period_given),
		OPT_BOOL(0, "strict-freq", &request->strict_frequency,
			 "fail if the frequency is above the kernel's limit"),
		OPT_BOOL('a', "all-cpus", &flags->all_cpus, "record every task"),
		OPT_STRING('C', "cpu", &flags->cpus, "LIST", "only on these CPUs, such as 0,2-3"),
		OPT_STRING('p', "pid", &flags->pids, "LIST", "record these running processes"),
		OPT_STRING('t', "tid", &flags->tids, "LIST", "record these running threads"),
		OPT_BOOL('i', "no-inherit", &request->no_inherit,
			 "leave out new threads and children", .given = &flags->inherit_given),
		OPT_U64('D', "delay", &request->delay_ms, "MS", "start sampling this much later"),
		OPT_BOOL(0, "all-user", &request->only_user, "sample user space only"),
		OPT_BOOL(0, "all-kernel", &request->only_kernel, "sample the kernel only"),
		OPT_CALL('g', NULL, NONE, record_set_call_graph, request, NULL,
			 "record call stacks, by frame pointer"),
		OPT_CALL(0, "call-graph", REQUIRED, record_set_call_graph, request, "MODE",
			 "fp[,DEPTH] or dwarf[,BYTES]"),
		OPT_BOOL(0, "user-callchains", &request->only_user_stacks, "only their user part"),
		OPT_BOOL(0, "kernel-callchains", &request->only_kernel_stacks,
			 "only their kernel part"),
		OPT_BOOL('d', "data", &flags->address, "record data addresses and data mappings"),
		OPT_FIELD('T', "timestamp", &flags->time, "record times (the default)"),
		OPT_FIELD('P', "period", &flags->period, "record each sample's period"),
		OPT_BOOL('R', "raw-samples", &flags->raw, "record raw data for every event"),
		OPT_BOOL(0, "sample-cpu", &flags->cpu, "record the CPU"),
		OPT_BOOL(0, "sample-identifier", &flags->identifier,
			 "record the event's id even if there is one event"),
		OPT_BOOL(0, "switch-events", &request->switch_records,
			 "record context switches (implied by -e cs)"),
		OPT_BOOL(0, "namespaces", &request->namespaces, "record the namespaces of tasks"),
		OPT_CALL('k', "clockid", REQUIRED, record_set_clock, request, "CLOCK",
			 "monotonic, monotonic_raw, realtime, boottime or tai"),
		OPT_STRING('o', "output", &request->output, "FILE", "or - for a pipe (perf.data)"),
		OPT_CALL('z', "compression-level", ATTACHED, record_set_compression, request, "N",
			 "compress with zstd (level 1)"),
		OPT_CALL('m', "mmap-pages", REQUIRED, record_set_ring_size, request, "SIZE",
			 "each CPU's ring, in pages or as 4M (512K)"),
		OPT_BOOL(0, "overwrite", &request->overwrite,
			 "keep only the newest records; SIGUSR2 or the end saves them"),
		OPT_BOOL(0, "no-buffering", &request->no_buffering, "write each sample at once"),
		OPT_BOOL('B', "no-buildid", &request->no_build_ids,
			 "record no build ids, and save no JIT maps"),
		OPT_BOOL(0, "buildid-mmap", &request->build_ids_in_maps,
			 "put the build id into every mapping's record"),
		OPT_BOOL(0, "buildid-all", &request->all_build_ids,
			 "record build ids of binaries without samples too"),
		OPT_BOOL('N', "no-buildid-cache", &request->no_build_id_cache,
			 "keep no copies of binaries in ~/.debug"),
		OPT_CALL(0, "backend", REQUIRED, record_set_backend, request, "NAME",
			 "module, or kernel for perf_event_open (the module if loaded)"),
		OPT_CALL(0, "abi", REQUIRED, record_set_abi, request, "VERSION",
			 "have the module act as Linux 2.6.37, 3.11 or current"),
		OPT_BOOL('q', "quiet", &options->quiet, "print errors only"),
		OPT_BOOL(0, "version", &flags->version, "show the version"),
		OPT_INCLUDE(refused),
		OPT_END(),
	};

	return options_parse(argc, argv, table, &usage);
}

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
	refuse_both(request->abi_given, "--abi", request->backend == BACKEND_KERNEL,
		    "--backend=kernel");
	refuse_both(request->all_build_ids, "--buildid-all", !strcmp(request->output, "-"), "-o -");
	if (flags->period_given && (!request->period || request->period > INT64_MAX))
		usage_error("-c must be from 1 to %lld", (s64)INT64_MAX);
	if (request->delay_ms > DELAY_MS_MAX)
		usage_error("--delay must be at most %u", DELAY_MS_MAX);
}

static void read_list(struct number_list *list, const char *option, const char *text)
{
	struct error err;

	if (text && number_list_parse(list, text, &err))
		usage_error("%s: %s", option, err.text);
}

static void settle_scope(struct capture_request *request, const struct record_flags *flags)
{
	struct capture_scope *scope = &request->scope;

	read_list(&scope->cpus, "-C", flags->cpus);
	read_list(&scope->pids, "-p", flags->pids);
	read_list(&scope->pids, "-t", flags->tids);
	request->follow_command = request->command && !scope->pids.n && !flags->all_cpus &&
				  !flags->cpus && !flags->sched;
	if (flags->pids)
		scope->kind = PERFX_SCOPE_PROCESSES;
	else if (flags->tids || request->follow_command)
		scope->kind = PERFX_SCOPE_THREADS;
	request->needs_arrivals = flags->sched && scope->pids.n;
	if (flags->tids && !flags->inherit_given)
		request->no_inherit = true;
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

static void check_places(const struct capture_request *request, const struct capture_event *event)
{
	refuse_both(request->only_user, "--all-user", event->spec.exclude_user, event->name);
	refuse_both(request->only_kernel, "--all-kernel", event->spec.exclude_kernel, event->name);
}

static void settle_events(struct capture_request *request, const struct record_flags *flags)
{
	bool stacks = request->stack.mode > STACK_MODE_NONE;

	if (flags->sched)
		add_sched_events(request);
	if (!request->events.n)
		capture_events_add(&request->events, xstrdup("cpu-clock"), PERF_TYPE_SOFTWARE,
				   PERF_COUNT_SW_CPU_CLOCK);
	vec_for_each(event, &request->events) {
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

void record_options_parse(struct record_options *options, int argc, char **argv)
{
	struct capture_request *request = &options->request;
	struct record_flags flags = {};

	*options = (struct record_options){ .request.output = "perf.data" };
	request->command_line = xmemdup(argv, (argc + 1) * sizeof(*argv));
	if (read_words(options, &flags, argc, argv))
		request->command = argv;
	if (flags.version) {
		signal(SIGPIPE, SIG_IGN);
		puts("perfx-record " PERFX_VERSION);
		exit(finish_printing());
	}
	if (options->list)
		check_listing(request->command_line);
	request->note = options->quiet ? say_nothing : message;
	if (names_standard_output(request->output))
		request->output = "-";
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
	vec_free(&options->request.scope.pids);
	vec_free(&options->request.scope.cpus);
	free(options->request.command_line);
}
