// SPDX-License-Identifier: GPL-2.0
/*
 * probed HOW: something to put probes on. A round calls visit() with the numbers 0 to 39, on CPUs
 * 0 and 1 in turn, and before each call takes a new name.
 *
 *	offset	prints the place of visit() in this file
 *	once	one round
 *	family	one each in this process, a thread, a child and a program that a child executes
 *	wait	prints a line, and when one arrives makes a round in a child and one itself
 */
#include <err.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define CALLS 40

#ifdef __clang__
#define PROBED __attribute__((noinline, optnone))
#else
#define PROBED __attribute__((noipa))
#endif

/* From the linker. Code has the same distance from here in the file as in memory. */
extern const char __ehdr_start[];

static PROBED long visit(long number, const char *name, long wide)
{
	return -2 * number;
}

static void *make_round(void *unused)
{
	static const char *const names[] = { "bash", "dash", "sh",   "shell", "9lives",
					     "a b",  "x[1]", "eth0", "",      "fifteen-letters" };
	cpu_set_t cpus;

	for (long i = 0; i < CALLS; i++) {
		CPU_ZERO(&cpus);
		CPU_SET(i / 4 % 2, &cpus);
		if (sched_setaffinity(0, sizeof(cpus), &cpus))
			err(EXIT_FAILURE, "two CPUs are needed");
		prctl(PR_SET_NAME, names[i % 10]);
		/* Each width has values of both signs. */
		visit(i, names[i % 10], (i - CALLS / 2) * 0x0101010101010101L);
	}
	return NULL;
}

static void in_child(const char *program)
{
	int status;

	if (fork()) {
		if (wait(&status) < 0 || status)
			errx(EXIT_FAILURE, "the child failed");
		return;
	}
	if (program)
		execl(program, program, "once", NULL);
	else
		make_round(NULL);
	_exit(!!program);
}

static void family(const char *program)
{
	pthread_t thread;

	make_round(NULL);
	if (pthread_create(&thread, NULL, make_round, NULL) || pthread_join(thread, NULL))
		errx(EXIT_FAILURE, "cannot run a thread");
	in_child(NULL);
	in_child(program);
}

int main(int argc, char **argv)
{
	const char *how = argc == 2 ? argv[1] : "";

	if (!strcmp(how, "offset")) {
		printf("%#tx\n", (const char *)visit - __ehdr_start);
	} else if (!strcmp(how, "once")) {
		make_round(NULL);
	} else if (!strcmp(how, "family")) {
		family(argv[0]);
	} else if (!strcmp(how, "wait")) {
		puts("waiting");
		fflush(stdout);
		getchar();
		in_child(NULL);
		make_round(NULL);
	} else {
		errx(EXIT_FAILURE, "usage: probed offset|once|family|wait");
	}
	return EXIT_SUCCESS;
}
