// SPDX-License-Identifier: GPL-2.0
#include "cmd/result-file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cmd/message.h"

void result_check_name(const char *output, const char *recording)
{
	struct stat in, out;

	recording = recording ?: "perf.data";
	if (!stat(output, &out) && S_ISREG(out.st_mode) &&
	    !(strcmp(recording, "-") ? stat(recording, &in) : fstat(STDIN_FILENO, &in)) &&
	    in.st_dev == out.st_dev && in.st_ino == out.st_ino)
		usage_error("%s is a recording that is being read; give -o another name", output);
}

int result_open(struct result_file *file, const char *name, struct error *err)
{
	struct stat old = { .st_mode = S_IFREG | DEFFILEMODE };

	*file = (struct result_file){ .name = name, .sink.fd = STDOUT_FILENO };
	if (!strcmp(name, "-")) {
		file->sink.terminal = isatty(STDOUT_FILENO);
		return 0;
	}
	stat(name, &old);
	if (S_ISREG(old.st_mode)) {
		/* A symbolic link stays, and its target is replaced. */
		file->target = realpath(name, NULL) ?: xstrdup(name);
		file->draft = xasprintf("%s.%d.part", file->target, getpid());
		file->sink.fd = open(file->draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
				     old.st_mode & ACCESSPERMS);
	} else {
		file->sink.fd = open(name, O_WRONLY | O_CLOEXEC);
	}
	if (file->sink.fd >= 0)
		return 0;
	error_set_errno(err, "cannot write %s", name);
	error_append(err, "; give -o another name");
	free(file->target);
	free(file->draft);
	return -1;
}

int result_close(struct result_file *file, struct error *err)
{
	int errnum = sink_flush(&file->sink) ? 0 : file->sink.errnum;

	if (file->sink.fd != STDOUT_FILENO && close(file->sink.fd) && !errnum)
		errnum = errno;
	if (file->draft && !errnum && rename(file->draft, file->target))
		errnum = errno;
	if (file->draft && errnum)
		unlink(file->draft);
	text_free(&file->sink.text);
	free(file->target);
	free(file->draft);
	if (!errnum || errnum == EPIPE)
		return 0;
	return fail(err, "cannot write %s: %s%s",
		    strcmp(file->name, "-") ? file->name : "the output", strerror(errnum),
		    errnum == ENOSPC ? "; free some space, or write elsewhere" : "");
}
