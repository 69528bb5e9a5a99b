/* SPDX-License-Identifier: GPL-2.0 */
/* The subcommands of perfx-read. Each gets its own name as argv[0] and returns the exit status. */
#ifndef PERFX_CMD_COMMANDS_H
#define PERFX_CMD_COMMANDS_H

struct input;

struct command {
	const char *name;
	int (*run)(int argc, char **argv);
	const char *summary;
};

/* The last has no name. */
extern const struct command reader_commands[];

/* NULL if there is none. */
const struct command *command_named(const char *name);
/* For --help. */
void print_commands(void);
/* Call it before any of the commands. */
void prepare_to_read(void);

int cmd_report(int argc, char **argv);
int cmd_annotate(int argc, char **argv);
/* It records too, so only perfx has it. */
int cmd_top(int argc, char **argv);
int cmd_dump(int argc, char **argv);
int cmd_diff(int argc, char **argv);
int cmd_script(int argc, char **argv);
/* The same, after options that @shared has taken in. */
int script_run(const struct input *shared, int argc, char **argv);
int cmd_latency(int argc, char **argv);
int cmd_mem(int argc, char **argv);
int cmd_data(int argc, char **argv);
int cmd_sched(int argc, char **argv);
/* The same, with "sched record" left to @record. */
int sched_or_record(int argc, char **argv, int (*record)(int argc, char **argv));
int cmd_flamegraph(int argc, char **argv);
int cmd_export(int argc, char **argv);
int cmd_evlist(int argc, char **argv);
int cmd_buildid_list(int argc, char **argv);
int cmd_explain(int argc, char **argv);
int cmd_archive(int argc, char **argv);
int cmd_check(int argc, char **argv);
int cmd_repair(int argc, char **argv);

#endif
