/* SPDX-License-Identifier: GPL-2.0 */
/* perfx top: what its options say. */
#ifndef PERFX_CMD_TOP_H
#define PERFX_CMD_TOP_H

#include "cmd/report.h"

struct top_command {
	struct input input;
	struct interface interface;
	struct code_options code;
	struct view view;
	struct browser_options shown;
	int rows;
	char *scope; /* in words */
	VEC(char *) recorder; /* its command line, ending with NULL */
	struct arena arena;
};

/* Exits if the options are wrong. */
void top_parse(struct top_command *cmd, int argc, char **argv);

#endif
