// SPDX-License-Identifier: GPL-2.0
#include "cmd/guard.h"

#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <termios.h>
#include <unistd.h>

#include "base/file.h"
#include "cmd/options.h"

static const int fatal_signals[] = { SIGINT, SIGTERM, SIGHUP,  SIGQUIT, SIGSEGV, SIGABRT, SIGBUS,
				     SIGFPE, SIGILL,  SIGXCPU, SIGALRM, SIGUSR1, SIGUSR2 };

static struct {
	atomic_bool has_messages, has_modes;
	int messages, real_stderr, terminal;
	struct termios modes;
	const char *_Atomic farewell;
	struct sigaction earlier[NSIG];
} guard;

void guard_release(void)
{
	guard.farewell = NULL;
	guard_rescue();
}

void guard_rescue(void)
{
	const char *farewell = atomic_exchange(&guard.farewell, NULL);

	if (farewell)
		write_all(STDOUT_FILENO, farewell, strlen(farewell));
	if (atomic_exchange(&guard.has_modes, false))
		tcsetattr(guard.terminal, TCSANOW, &guard.modes);
	if (atomic_exchange(&guard.has_messages, false)) {
		dup2(guard.real_stderr, STDERR_FILENO);
		copy_file(STDERR_FILENO, guard.messages);
	}
}

void guard_messages(void)
{
	if (guard.has_messages || !isatty(STDERR_FILENO))
		return;
	guard.messages = open_scratch();
	guard.real_stderr = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0);
	guard.has_messages = guard.messages >= 0 && guard.real_stderr >= 0 &&
			     dup2(guard.messages, STDERR_FILENO) >= 0;
	atexit(guard_rescue);
}

/* What would have happened without the guard happens next. */
static void on_signal(int signal)
{
	guard_rescue();
	if (signal == SIGINT)
		_exit(EXIT_COMPLETE);
	sigaction(signal, &guard.earlier[signal], NULL);
	raise(signal);
}

void guard_terminal(int fd, const char *farewell)
{
	const struct sigaction action = { .sa_handler = on_signal };

	guard.terminal = fd;
	guard.has_modes = !tcgetattr(fd, &guard.modes);
	guard.farewell = farewell;
	atexit(guard_rescue);
	for (size_t i = 0; i < ARRAY_SIZE(fatal_signals); i++) {
		struct sigaction *earlier = &guard.earlier[fatal_signals[i]];

		if (!sigaction(fatal_signals[i], NULL, earlier) && earlier->sa_handler != SIG_IGN)
			sigaction(fatal_signals[i], &action, NULL);
	}
}
