// SPDX-License-Identifier: GPL-2.0
/* The table of the reader's commands, and what a process needs before it runs one. */
#include "cmd/commands.h"

#include <errno.h>
#include <malloc.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/alloc.h"
#include "cmd/message.h"
#include "cmd/signals.h"
#include "symbols/elf/vdso.h"
#include "trace/printer.h"

#define HEAP_KEPT (256 << 20) /* of what is freed */

#define STACK_RESERVE (1 << 20) /* demangling and deep call trees recurse */

const struct command reader_commands[] = {
	{ "report", cmd_report, "where the samples fell" },
	{ "annotate", cmd_annotate, "the instructions and source lines that they fell on" },
	{ "script", cmd_script, "each sample, in time order" },
	{ "sched", cmd_sched, "who ran when (timehist, map), and who was kept waiting (latency)" },
	{ "latency", cmd_latency, "how long it took from one event to another" },
	{ "dump", cmd_dump, "every record in full, as report -D" },
	{ "diff", cmd_diff, "how profiles differ" },
	{ "mem", cmd_mem, "which memory accesses cost the most (report)" },
	{ "data", cmd_data, "every sample as perf's JSON document (convert)" },
	{ "flamegraph", cmd_flamegraph, "a flame graph, as a page or a picture" },
	{ "export", cmd_export,
	  "for other tools: folded stacks, pprof, or a timeline for the Firefox Profiler" },
	{ "evlist", cmd_evlist, "the events that were recorded" },
	{ "buildid-list", cmd_buildid_list, "the build ids of the binaries" },
	{ "check", cmd_check, "whether a recording keeps the rules of the format" },
	{ "repair", cmd_repair, "save what is intact as a file that stock perf reads" },
	{ "explain", cmd_explain, "why symbols or stacks are missing, and what to do" },
	{ "archive", cmd_archive, "pack the files that another machine needs to report" },
	{},
};

const struct command *command_named(const char *name)
{
	for (const struct command *command = reader_commands; command->name; command++) {
		if (!strcmp(name, command->name))
			return command;
	}
	return NULL;
}

void print_commands(void)
{
	for (const struct command *command = reader_commands; command->name; command++)
		printf("  %-14s%s\n", command->name, command->summary);
}

static void on_crash(int signal)
{
	if (errno == ENOMEM)
		exit_out_of_memory();
	raise(signal);
}

/*
 * A stack that cannot grow kills without a word, so it grows now. The kernel writes below it: if
 * there is no room even now, that only fails.
 */
static void reserve_stack(void)
{
	syscall(SYS_getcpu, (char *)__builtin_frame_address(0) - STACK_RESERVE, NULL, NULL);
}

/* libdw does not check all of its allocations, and crashes right after one of those has failed. */
static void watch_for_shortage(void)
{
	static const int signals[] = { SIGSEGV, SIGABRT };

	on_out_of_memory(exit_out_of_memory);
	reserve_stack();
	catch_once(signals, ARRAY_SIZE(signals), on_crash);
}

/* A recording may have a member for each CPU. */
static void allow_many_files(void)
{
	struct rlimit files;

	if (getrlimit(RLIMIT_NOFILE, &files))
		return;
	files.rlim_cur = files.rlim_max;
	setrlimit(RLIMIT_NOFILE, &files);
}

/* Memory that is used again need not be faulted in again. This needs glibc. */
static void keep_freed_memory(void)
{
#ifdef M_TOP_PAD
	mallopt(M_ARENA_MAX, 1);
	mallopt(M_MMAP_THRESHOLD, OWN_MAPPING_FROM);
	mallopt(M_TRIM_THRESHOLD, HEAP_KEPT);
	mallopt(M_TOP_PAD, HEAP_STEP);
#endif
}

void prepare_to_read(void)
{
	/* A reader that leaves is seen as EPIPE, and ends the output quietly. */
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN); /* a write then fails, and its draft is removed */
	keep_freed_memory();
	watch_for_shortage();
	recording_before_members(allow_many_files);
	tracepoints_use_libtraceevent();
	vdso_read_32_with(image_of_vdso32);
}
