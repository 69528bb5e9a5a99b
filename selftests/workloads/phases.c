// SPDX-License-Identifier: GPL-2.0
/* Spins in before(), and after SIGUSR1 in after(). With an argument, it starts short processes. */
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#define SECONDS_AT_MOST 300

static volatile sig_atomic_t has_switched;

static void on_signal(int signal)
{
	has_switched = signal;
}

static __attribute__((__noinline__)) void before(void)
{
	while (!has_switched)
		;
}

static __attribute__((__noinline__)) void after(void)
{
	while (has_switched)
		;
}

static __attribute__((__noinline__)) void churn(char **command)
{
	while (!has_switched) {
		if (!fork())
			_exit(execv(*command, command));
		wait(NULL);
	}
}

int main(int argc, char **argv)
{
	alarm(SECONDS_AT_MOST);
	signal(SIGUSR1, on_signal);
	if (argc > 1)
		churn(argv + 1);
	before();
	after();
	return 0;
}
