/* SPDX-License-Identifier: GPL-2.0 */
/* The parts of perfx-record. */
#ifndef PERFX_CMD_RECORD_H
#define PERFX_CMD_RECORD_H

#include "capture/request.h"

struct record_options {
	struct capture_request request;
	bool list; /* list events instead; request.command holds patterns */
	bool quiet;
};

/* Exits after --help and --version, and with EXIT_USAGE after a mistake. */
void record_options_parse(struct record_options *options, int argc, char **argv);
void record_options_free(struct record_options *options);

/* Prints the events that match any of @patterns, or all for NULL. Returns the exit status. */
int record_list(char *const *patterns);

#endif
