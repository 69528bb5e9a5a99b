// SPDX-License-Identifier: GPL-2.0
/* perfx-read: choosing the subcommand. */
#include <stdio.h>

#include "cmd/commands.h"
#include "cmd/hand-over.h"
#include "cmd/message.h"

static int help(void)
{
	puts("Usage: perfx-read [COMMAND] [OPTION]...\n\n"
	     "Reads any perf.data, and prints what perf prints. The default is report.\n\nCommands:");
	print_commands();
	puts("\nOptions:\n"
	     "      --version print the version\n"
	     "\nExamples:\n"
	     "  perfx-read                       report on ./perf.data\n"
	     "  perfx-read script -i run.data    list its samples in time order\n"
	     "  perfx-read report --help         the options of one command");
	return finish_printing();
}

int main(int argc, char **argv)
{
	const char *word = argc > 1 ? argv[1] : "-";
	const struct command *command = command_named(word);

	prepare_to_read();
	if (!strcmp(word, "--version") || !strcmp(word, "version")) {
		puts("perfx-read " PERFX_VERSION);
		return finish_printing();
	}
	if (!strcmp(word, "--help") || !strcmp(word, "-h") || !strcmp(word, "help"))
		return help();
	if (word[0] == '-')
		return cmd_report(argc, argv);
	if (command)
		return command->run(argc - 1, argv + 1);
	if (!strcmp(word, "record"))
		usage_error("perfx-record does that, with the same options");
	if (!strcmp(word, "top"))
		usage_error("'perfx top' does that, since it records too");
	if (is_perfs_alone(word))
		usage_error("there is no '%s'; use perf %s, which reads our recordings", word,
			    word);
	usage_error("unknown command '%s'; --help lists the commands, and -i names a recording",
		    word);
}
