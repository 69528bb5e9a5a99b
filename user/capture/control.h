/* SPDX-License-Identifier: GPL-2.0 */
/* --control: commands, a line each, that another program gives to a running recorder. */
#ifndef PERFX_CAPTURE_CONTROL_H
#define PERFX_CAPTURE_CONTROL_H

#include "base/error.h"

struct control {
	int fd, ack_fd; /* -1 if there is none, or its other end has gone */
};

#define CONTROL_FORMS "--control: give fifo:PATH[,ACK-PATH] or fd:N[,ACK-N], not '%s'"

enum control_verb {
	CONTROL_UNKNOWN,
	CONTROL_ENABLE,
	CONTROL_DISABLE,
	CONTROL_SNAPSHOT,
	CONTROL_LIST,
	CONTROL_STOP,
	CONTROL_PING,
};

struct control_command {
	enum control_verb verb;
	const char *line;
	const char *argument; /* NULL if there is none */
};

/* @spec is "fifo:PATH[,ACK-PATH]", "fd:N[,ACK-N]" or NULL. Close it whether or not this fails. */
int control_open(struct control *control, const char *spec, struct error *err);
/* When ->fd is readable: carries out and acknowledges each whole line, until @obey fails. */
int control_serve(struct control *control,
		  int (*obey)(void *context, const struct control_command *command,
			      struct error *err),
		  void *context, struct error *err);
void control_close(struct control *control);

#endif
