// SPDX-License-Identifier: GPL-2.0
/* perfx: one program with perf's own command line, which can be linked as perf. */
#include <errno.h>
#include <signal.h>
#include <stdio.h>

#include "capture/tracepoints.h"
#include "cmd/browse.h"
#include "cmd/commands.h"
#include "cmd/hand-over.h"
#include "cmd/message.h"
#include "cmd/options.h"
#include "cmd/record.h"
#include "cmd/settings.h"

/* The release of perf whose commands and output ours are. */
#define PERF_RELEASE "6.12"

static struct record_manner manner = { .as_perf = true };

struct globals {
	bool version, lists_commands, lists_options;
	bool no_pager, pager;
	const char *cache, *debugfs, *debug_file;
};

static void print_all_commands(void)
{
	puts("\nCommands:\n  record        record a command, running tasks or the whole system");
	print_commands();
	puts("  top           where the samples fall right now\n"
	     "  list          the events that can be recorded\n\n"
	     "Each other command, and each option that perfx lacks, goes to the real perf: the one\n"
	     "in PERFX_PERF, or the next on PATH. Its commands are:");
	printf("  %s\n", perfs_commands);
}

static int print_version(void)
{
	signal(SIGPIPE, SIG_IGN);
	puts(is_called_perf() ? "perf version " PERF_RELEASE ".perfx-" PERFX_VERSION :
				"perfx " PERFX_VERSION);
	return finish_printing();
}

static int list_words(bool of_options)
{
	signal(SIGPIPE, SIG_IGN);
	if (of_options) {
		puts("--help --version --paginate --no-pager --buildid-dir --debugfs-dir --debug --debug-file --list-cmds --list-opts");
		return finish_printing();
	}
	for (const struct command *command = reader_commands; command->name; command++)
		printf("%s ", command->name);
	printf("record top list help version %s\n", perfs_commands);
	return finish_printing();
}

static int read_globals(struct globals *globals, int argc, char **argv)
{
	static const struct usage usage = {
		.synopsis = "perfx [OPTION]... COMMAND [ARGUMENT]...",
		.summary =
			"Records and reads perf.data, with perf's own command line. Linked as perf, it\n"
			"serves the programs that run perf.",
		.examples = "  perfx record -g -- make && perfx report\n"
			    "  perfx help script\n"
			    "  ln -s \"$(command -v perfx)\" ~/bin/perf\n",
		.print_more = print_all_commands,
		.takes_words = true,
		.stops_at_word = true,
	};
	const struct opt options[] = {
		OPT_BOOL('v', "version", &globals->version, "print the version"),
		OPT_BOOL('p', "paginate", &globals->pager,
			 "use a pager on a terminal, whatever the configuration says"),
		OPT_BOOL(0, "no-pager", &globals->no_pager, "use none"),
		OPT_STRING(0, "buildid-dir", &globals->cache, "DIR",
			   "the cache of binaries (default: ~/.debug)"),
		OPT_STRING(0, "debugfs-dir", &globals->debugfs, "DIR", "where tracing/ is"),
		OPT_STRING(0, "debug-file", &globals->debug_file, "FILE",
			   "add the notices to this file"),
		OPT_IDLE(0, "debug", REQUIRED, "NAME", "perf only logs more"),
		OPT_BOOL(0, "list-cmds", &globals->lists_commands,
			 "list the commands, for completion"),
		OPT_BOOL(0, "list-opts", &globals->lists_options, "list these options"),
		OPT_REFUSED("exec-path html-path"),
		OPT_END(),
	};

	/* perf's word for "version --build-options". */
	if (argc > 1 && !strcmp(argv[1], "-vv"))
		hand_over();
	return options_parse(argc, argv, options, &usage);
}

static void apply_globals(const struct globals *globals, const char *command)
{
	char *own_pager = xasprintf("pager.%s", command);

	setting_override("archive.cache-layout", "true");
	if (globals->cache)
		setting_override("buildid.dir", globals->cache);
	if (globals->no_pager || (!globals->pager && !setting_is_on(own_pager, true)))
		setting_override("pager", "false");
	free(own_pager);
	if (globals->debugfs)
		tracepoints_look_under(globals->debugfs);
	if (globals->debug_file && message_to_file(globals->debug_file))
		usage_error("cannot write %s: %m", globals->debug_file);
}

static int record_scheduler(int argc, char **argv)
{
	/* The recorded command must not inherit what the reader has set. */
	hand_over_restore_signals();
	manner.sched = true;
	return record_run(&manner, argc, argv);
}

static int run(int argc, char **argv)
{
	const struct command *command = command_named(argv[0]);

	if (!strcmp(argv[0], "record"))
		return record_run(&manner, argc, argv);
	prefer_browser();
	if (!strcmp(argv[0], "top")) {
		prepare_to_read();
		return cmd_top(argc, argv);
	}
	if (command) {
		prepare_to_read();
		return command->run == cmd_sched ? sched_or_record(argc, argv, record_scheduler) :
						   command->run(argc, argv);
	}
	/* It knows the vendors' events, and how it was built. */
	if (strcmp(argv[0], "version") != 0 || argc > 1)
		hand_over();
	if (!strcmp(argv[0], "version") && argc == 1)
		return print_version();
	if (!strcmp(argv[0], "list") && (argc == 1 || argv[1][0] != '-'))
		return record_list(argc > 1 ? argv + 1 : NULL);
	if (is_perfs_alone(argv[0]) || !strcmp(argv[0], "list") || !strcmp(argv[0], "version"))
		usage_error("this needs the real perf, and there is none; " GET_PERF);
	usage_error("unknown command '%s'; --help lists the commands", argv[0]);
}

int main(int argc, char **argv)
{
	struct globals globals = {};
	int words;

	hand_over_prepare(argv);
	on_lacking(hand_over);
	manner.command_line = xmemdup(argv, (argc + 1) * sizeof(*argv));
	words = read_globals(&globals, argc, argv);
	if (globals.version)
		return print_version();
	if (globals.lists_commands || globals.lists_options)
		return list_words(globals.lists_options);
	if (!words || (words == 1 && !strcmp(argv[0], "help")))
		read_globals(&globals, 2, (char *[]){ argv[0], "--help", NULL });
	apply_globals(&globals, argv[0]);
	if (!strcmp(argv[0], "help"))
		return run(2, (char *[]){ argv[1], "--help", NULL });
	return run(words, argv);
}
