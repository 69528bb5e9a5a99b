/* SPDX-License-Identifier: GPL-2.0 */
/* The subcommands of perfx-read. Each gets its own name as argv[0] and returns the exit status. */
#ifndef PERFX_CMD_COMMANDS_H
#define PERFX_CMD_COMMANDS_H

int cmd_report(int argc, char **argv);
int cmd_dump(int argc, char **argv);
int cmd_diff(int argc, char **argv);
int cmd_script(int argc, char **argv);
int cmd_sched(int argc, char **argv);
int cmd_flamegraph(int argc, char **argv);
int cmd_export(int argc, char **argv);
int cmd_evlist(int argc, char **argv);
int cmd_buildid_list(int argc, char **argv);
int cmd_explain(int argc, char **argv);
int cmd_archive(int argc, char **argv);
int cmd_check(int argc, char **argv);
int cmd_repair(int argc, char **argv);

#endif
