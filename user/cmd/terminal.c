// SPDX-License-Identifier: GPL-2.0
#include "cmd/terminal.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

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
