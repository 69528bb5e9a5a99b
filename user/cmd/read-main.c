// SPDX-License-Identifier: GPL-2.0
/* perfx-read: choosing the subcommand. */
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "cmd/commands.h"
#include "cmd/message.h"
#include "cmd/options.h"
#include "cmd/signals.h"

#define STACK_RESERVE (1 << 20) /* libdw reads a table of lines on the stack */

static const struct command {
	const char *name;
	int (*run)(int argc, char **argv);
	const char *summary;
} commands[] = {
	{ "report", cmd_report, "where the samples fell (the default)" },
	{ "script", cmd_script, "each sample, in time order" },
	{ "sched", cmd_sched, "who ran when (timehist), and who was kept waiting (latency)" },
	{ "dump", cmd_dump, "every record in full, as report -D" },
	{ "diff", cmd_diff, "how profiles differ" },
	{ "flamegraph", cmd_flamegraph, "a flame graph, as a page or a picture" },
	{ "export", cmd_export, "stacks for other tools: folded or pprof" },
	{ "evlist", cmd_evlist, "the events that were recorded" },
	{ "buildid-list", cmd_buildid_list, "the build ids of the binaries" },
	{ "check", cmd_check, "whether a recording keeps the rules of the format" },
	{ "repair", cmd_repair, "save what is intact as a file that stock perf reads" },
	{ "explain", cmd_explain, "why symbols or stacks are missing, and what to do" },
	{ "archive", cmd_archive, "pack the files that another machine needs to report" },
};

static const char *const perf_only[] = { "annotate", "c2c", "data", "inject",	 "kmem", "kvm",
					 "lock",     "mem", "stat", "timechart", "top",	 "trace" };

static int help(void)
{
	puts("Usage: perfx-read [COMMAND] [OPTION]...\n\n"
	     "Reads any perf.data, and prints what perf prints.\n\nCommands:");
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		printf("  %-14s%s\n", commands[i].name, commands[i].summary);
	puts("\nOptions:\n"
	     "      --version print the version\n"
	     "\nExamples:\n"
	     "  perfx-read                       report on ./perf.data\n"
	     "  perfx-read script -i run.data    list its samples in time order\n"
	     "  perfx-read report --help         the options of one command");
	return finish_printing();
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

int main(int argc, char **argv)
{
	const char *word = argc > 1 ? argv[1] : "-";

	/* A reader that leaves is seen as EPIPE, and ends the output quietly. */
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN); /* a write then fails, and its draft is removed */
	heap_keep_freed_memory();
	watch_for_shortage();
	if (!strcmp(word, "--version") || !strcmp(word, "version")) {
		puts("perfx-read " PERFX_VERSION);
		return finish_printing();
	}
	if (!strcmp(word, "--help") || !strcmp(word, "-h") || !strcmp(word, "help"))
		return help();
	if (word[0] == '-')
		return cmd_report(argc, argv);
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
		if (!strcmp(word, commands[i].name))
			return commands[i].run(argc - 1, argv + 1);
	}
	if (!strcmp(word, "record"))
		usage_error("perfx-record does that, with the same options");
	for (size_t i = 0; i < ARRAY_SIZE(perf_only); i++) {
		if (!strcmp(word, perf_only[i]))
			usage_error("there is no '%s'; use perf %s, which reads our recordings",
				    word, word);
	}
	usage_error("unknown command '%s'; --help lists the commands, and -i names a recording",
		    word);
}
