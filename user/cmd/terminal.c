// SPDX-License-Identifier: GPL-2.0
#include "cmd/terminal.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "format/recording.h"

#define PROGRESS_DELAY_MS 500
#define PROGRESS_STEP_MS  100
#define PROGRESS_BAR	  "########################################"

static struct {
	u64 next_ms;
	bool shown;
} progress;

bool terminal_has_colour(void)
{
	const char *term = getenv("TERM"), *no_colour = getenv("NO_COLOR");

	return isatty(STDOUT_FILENO) && term && strcmp(term, "dumb") != 0 &&
	       !(no_colour && *no_colour);
}

pid_t pager_start(int *fd)
{
	const char *pager = getenv("PERF_PAGER") ?: getenv("PAGER");
	const char *command = pager ?: "command -v less >/dev/null && exec less; exec cat";
	posix_spawn_file_actions_t actions;
	pid_t pid = 0;
	int ends[2];

	if ((pager && (!*pager || !strcmp(pager, "cat"))) || pipe2(ends, O_CLOEXEC))
		return 0;
	/* Quit if it fits one screen, pass colours, do not fold lines, leave the text on exit. */
	setenv("LESS", "FRSX", 0);
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, ends[0], STDIN_FILENO);
	if (posix_spawn(&pid, "/bin/sh", &actions, NULL,
			(char *[]){ "sh", "-c", (char *)command, NULL }, environ))
		pid = 0;
	posix_spawn_file_actions_destroy(&actions);
	close(ends[0]);
	if (pid)
		*fd = ends[1];
	else
		close(ends[1]);
	return pid;
}

void pager_finish(pid_t pager, int fd)
{
	close(fd);
	while (waitpid(pager, NULL, 0) < 0 && errno == EINTR)
		;
}

static u64 now_ms(void)
{
	return clock_ns(CLOCK_MONOTONIC) / NSEC_PER_MSEC;
}

static void progress_show(const struct recording *rec)
{
	int percent = (int)(min(rec->bytes_read, rec->file_size - 1) * 100 / rec->file_size);
	int width = sizeof(PROGRESS_BAR) - 1;
	u64 now = now_ms();

	if (now < progress.next_ms)
		return;
	fprintf(stderr, "\rReading [%-*.*s] %2d%%", width, percent * width / 100, PROGRESS_BAR,
		percent);
	progress.next_ms = now + PROGRESS_STEP_MS;
	progress.shown = true;
}

void progress_start(struct recording *rec)
{
	progress.next_ms = now_ms() + PROGRESS_DELAY_MS;
	if (rec->file_size && isatty(STDERR_FILENO))
		rec->after_read = progress_show;
}

void progress_clear(void)
{
	if (progress.shown)
		fputs("\r\033[K", stderr);
	progress.shown = false;
}

void progress_stop(void)
{
	progress_clear();
	progress.next_ms = UINT64_MAX;
}
