// SPDX-License-Identifier: GPL-2.0
#include "cmd/event-files.h"

#include <unistd.h>

#include "cmd/result-file.h"

#define MEGABYTE (1024.0 * 1024.0)

struct own_file {
	struct event_file shared;
	struct result_file result;
	char *path;
};

static bool is_taken(const struct event_files *files, const char *path)
{
	vec_for_each(file, &files->by_event) {
		if (*file && !strcmp((*file)->path, path))
			return true;
	}
	return false;
}

/* An event's name must not lead into another folder, and two events may have the same. */
static char *path_for(const struct event_files *files, struct event *event)
{
	const char *recording = files->input->stream.rec.path;
	char *name = xstrdup(event_name(event)), *path;

	for (char *at = name; *at; at++) {
		if (*at == '/' || (unsigned char)*at < ' ')
			*at = '_';
	}
	path = xasprintf("%s.%s.dump", recording, name);
	if (is_taken(files, path)) {
		free(path);
		path = xasprintf("%s.%s.%u.dump", recording, name, event->index);
	}
	free(name);
	return path;
}

struct event_file *event_files_get(void *context, struct event *event, struct error *err)
{
	struct event_files *files = context;
	struct own_file *file;

	vec_extend(&files->by_event, (size_t)event->index + 1);
	file = files->by_event.v[event->index];
	if (!file) {
		file = xcalloc(1, sizeof(*file));
		file->path = path_for(files, event);
		file->result.name = file->path;
		file->shared.sink = &file->result.sink;
		files->by_event.v[event->index] = file;
		if (result_open(&file->result, err))
			error_set(err, "cannot write %s: %s", file->path, strerror(err->errnum));
	}
	return file->result.is_open ? &file->shared : NULL;
}

void event_files_list(struct event_files *files, struct error *err)
{
	struct sink *out = &files->input->out;

	vec_for_each(event, &files->input->stream.rec.events.list) {
		const struct event_file *file = event_files_get(files, *event, err);

		if (!file || !sink_flush(file->sink))
			return;
		text_printf(&out->text, "[ perf script: Wrote %.3f MB %s (%llu samples) ]\n",
			    (double)lseek(file->sink->fd, 0, SEEK_CUR) / MEGABYTE,
			    files->by_event.v[(*event)->index]->path, file->samples);
	}
}

int event_files_close(struct event_files *files, int status)
{
	vec_for_each(file, &files->by_event) {
		if (!*file)
			continue;
		status = result_close(&(*file)->result, status);
		free((*file)->path);
		free(*file);
	}
	vec_free(&files->by_event);
	return status;
}
