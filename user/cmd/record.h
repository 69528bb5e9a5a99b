/* SPDX-License-Identifier: GPL-2.0 */
/* The parts of perfx-record. */
#ifndef PERFX_CMD_RECORD_H
#define PERFX_CMD_RECORD_H

#include "capture/request.h"

/* How the recorder was called. */
struct record_manner {
	char *const *command_line; /* for the header; NULL if that is argv */
	bool as_perf; /* with perf's first event, and its words for what was written */
	bool sched; /* as with --sched */
};

struct record_options {
	struct capture_request request;
	bool list; /* list events instead; request.command holds patterns */
	bool quiet, dry_run;
};

/* Exits after --help and --version, and with EXIT_USAGE after a mistake. */
void record_options_parse(struct record_options *options, const struct record_manner *manner,
			  int argc, char **argv);
void record_options_free(struct record_options *options);

/* Each returns the exit status. This prints the events that match any of @patterns, or all for NULL. */
int record_list(char *const *patterns);
int record_run(const struct record_manner *manner, int argc, char **argv);

#endif
