/* SPDX-License-Identifier: GPL-2.0 */
/* script --per-event-dump: a file for each event, named after the recording and the event. */
#ifndef PERFX_CMD_EVENT_FILES_H
#define PERFX_CMD_EVENT_FILES_H

#include "cmd/input.h"
#include "views/script/script.h"

/* Set ->input, and zero the rest. */
struct event_files {
	struct input *input;
	VEC(struct own_file *) by_event;
};

/* For script_options.file_of. */
struct event_file *event_files_get(void *files, struct event *event, struct error *err);
/* Gives the events without samples their files too, and lists them all in the input's output. */
void event_files_list(struct event_files *files, struct error *err);
/* As result_close(). */
int event_files_close(struct event_files *files, int status);

#endif
