// SPDX-License-Identifier: GPL-2.0
/* urgent COMMAND...: runs it at a real-time priority above that of the module's thread. */
#include <err.h>
#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	const struct sched_param above_module = { .sched_priority = 2 };

	if (argc < 2)
		errx(EXIT_FAILURE, "usage: urgent COMMAND...");
	if (sched_setscheduler(0, SCHED_FIFO, &above_module))
		err(EXIT_FAILURE, "sched_setscheduler");
	execvp(argv[1], argv + 1);
	err(EXIT_FAILURE, "%s", argv[1]);
}
