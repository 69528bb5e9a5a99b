// SPDX-License-Identifier: GPL-2.0
/*
 * module-storm CALLS BURST: on each CPU, a process makes the marker system call so many times.
 * Unless BURST is 0, it holds on to its CPU for that many, and then leaves it for a while.
 */
#include <sched.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "selftests/device/system.h"

#define PAUSE_US 20000

static int storm(unsigned long calls, unsigned long burst)
{
	const struct sched_param lowest = { .sched_priority = 1 };

	if (!burst) {
		call_marker(calls);
		return EXIT_SUCCESS;
	}
	if (sched_setscheduler(0, SCHED_FIFO, &lowest))
		return EXIT_FAILURE;
	for (unsigned long made = 0; made < calls; made += burst) {
		usleep(PAUSE_US);
		call_marker(burst);
	}
	return EXIT_SUCCESS;
}

int main(int argc, char **argv)
{
	int failed = argc != 3;
	int status;

	for (int cpu = 0; !failed && cpu < nr_cpus(); cpu++) {
		pid_t pid = fork();

		if (!pid) {
			pin_to(cpu);
			return storm(strtoul(argv[1], NULL, 10), strtoul(argv[2], NULL, 10));
		}
		failed = pid < 0;
	}
	while (wait(&status) > 0)
		failed |= status;
	return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
