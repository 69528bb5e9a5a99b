// SPDX-License-Identifier: GPL-2.0
/* module-storm N: on each CPU, a process makes the marker system call N times. */
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "selftests/device/system.h"

int main(int argc, char **argv)
{
	int failed = argc != 2;
	int status;

	for (int cpu = 0; cpu < nr_cpus() && !failed; cpu++) {
		pid_t pid = fork();

		if (!pid) {
			pin_to(cpu);
			call_marker(strtoul(argv[1], NULL, 10));
			return EXIT_SUCCESS;
		}
		failed = pid < 0;
	}
	while (wait(&status) > 0)
		failed |= status;
	return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
