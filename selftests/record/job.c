// SPDX-License-Identifier: GPL-2.0
/* The programs that the recorder's tests record: job [freeze] MODE [ARGUMENT]... */
#include <err.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define NR_CPUS	     4
#define SPIN_STEPS   100000L
#define MS_PER_ROUND 2 /* roughly, under emulation */
#define MS_PER_TICK  4
#define NOBODY	     65534
#define PAGE	     4096

#define __distinct __attribute__((__noipa__))

static long cpu_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static long number(const char *text)
{
	return strtol(text, NULL, 10);
}

static void pin(long cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	if (sched_setaffinity(0, sizeof(set), &set))
		err(1, "CPU %ld", cpu);
}

static void announce(const char *role)
{
	dprintf(STDOUT_FILENO, "%s %d\n", role, gettid());
}

static void wait_for_children(void)
{
	while (wait(NULL) > 0)
		continue;
}

static inline __attribute__((__always_inline__)) void spin(long steps)
{
	for (long i = 0; i < steps; i++)
		asm volatile("" : : : "memory");
}

static __distinct void three_quarters(void)
{
	spin(3 * SPIN_STEPS);
}

static __distinct void one_quarter(void)
{
	spin(SPIN_STEPS);
}

/* Whether the kernel's tick has come since the last call. */
static bool ticked(struct timespec *last)
{
	const long before = last->tv_nsec;

	clock_gettime(CLOCK_MONOTONIC_COARSE, last);
	return last->tv_nsec != before;
}

/*
 * On a busy host, a guest's CPU time runs on while it waits, and its timers may stand still while
 * it runs. So the work has a minimum too, and so has the number of ticks.
 */
static __distinct void burn(long ms)
{
	struct timespec tick = {};

	for (long end = cpu_ms() + ms, rounds = ms / MS_PER_ROUND, ticks = ms / MS_PER_TICK;
	     rounds-- > 0 || cpu_ms() < end || ticks > 0; ticks -= ticked(&tick)) {
		three_quarters();
		one_quarter();
	}
}

/* The argument numbers the calls. No such process exists. */
static __distinct void call_kernel(long count)
{
	for (long i = 0; i < count; i++)
		syscall(SYS_getpgid, -1 - i);
}

static __distinct void touch_pages(long count)
{
	char *pages = mmap(NULL, count * PAGE, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (pages == MAP_FAILED)
		err(1, "mmap");
	dprintf(STDOUT_FILENO, "pages %lu\n", (unsigned long)pages);
	for (long i = 0; i < count; i++)
		pages[i * PAGE] = 1;
}

static void on_each_cpu(void (*work)(long), long amount)
{
	for (int cpu = 0; cpu < NR_CPUS; cpu++) {
		if (fork())
			continue;
		pin(cpu);
		work(amount);
		_exit(0);
	}
	wait_for_children();
}

static __distinct void work_and_rest(long times)
{
	touch_pages(50);
	while (times--) {
		burn(15);
		usleep(100000);
	}
}

static void *exec_from_thread(void *unused)
{
	prctl(PR_SET_NAME, "execer");
	announce("execer");
	burn(30);
	execl("./after-exec", "after-exec", "burn", "60", "20", NULL);
	err(1, "exec");
	return unused;
}

static __distinct void family(void)
{
	pthread_t thread;

	announce("parent");
	burn(30);
	call_kernel(100);
	if (!fork()) {
		announce("child");
		if (!fork())
			announce("grandchild");
		burn(30);
		call_kernel(10);
		wait_for_children();
		_exit(0);
	}
	wait_for_children();
	pthread_create(&thread, NULL, exec_from_thread, NULL);
	pthread_join(thread, NULL);
}

/* Each forks on one CPU, and its child takes its new name on the CPU before. */
static void hop(long left)
{
	char name[32], next[32];

	snprintf(name, sizeof(name), "hop%ld", left);
	announce(name);
	if (!left)
		return;
	pin(left % NR_CPUS);
	if (fork()) {
		wait_for_children();
		return;
	}
	pin((left - 1) % NR_CPUS);
	snprintf(name, sizeof(name), "./hop%ld", left - 1);
	snprintf(next, sizeof(next), "%ld", left - 1);
	execl(name, name, "hop", next, NULL);
	err(1, "%s", name);
}

static void *burn_forever(void *name)
{
	prctl(PR_SET_NAME, name);
	announce(name);
	for (;;)
		burn(1000);
	return NULL;
}

static void two_threads(void)
{
	pthread_t thread;

	pthread_create(&thread, NULL, burn_forever, "second");
	burn_forever("first");
}

static void run_simple(const char *mode, long amount)
{
	if (!strcmp(mode, "calls"))
		call_kernel(amount);
	else if (!strcmp(mode, "storm"))
		on_each_cpu(call_kernel, amount);
	else if (!strcmp(mode, "pages"))
		touch_pages(amount);
	else if (!strcmp(mode, "spread"))
		on_each_cpu(work_and_rest, amount);
	else if (!strcmp(mode, "hop"))
		hop(amount);
	else if (!strcmp(mode, "family"))
		family();
	else if (!strcmp(mode, "threads"))
		two_threads();
	else
		errx(2, "unknown mode %s", mode);
}

int main(int argc, char **argv)
{
	argv++;
	/* With the recorder stopped, all that follows is in the rings at once, or lost. */
	if (argc > 2 && !strcmp(*argv, "freeze")) {
		kill(getppid(), SIGSTOP);
		announce("frozen");
		argv++;
	}
	if (!*argv)
		errx(2, "no mode");
	if (!strcmp(*argv, "burn") && argv[1]) { /* MS [CALLS] */
		burn(number(argv[1]));
		call_kernel(argv[2] ? number(argv[2]) : 0);
	} else if (!strcmp(*argv, "relay") && argv[1] && argv[2]) { /* MS PROGRAM */
		burn(number(argv[1]));
		execl(argv[2], argv[2], "burn", argv[1], NULL);
		err(1, "%s", argv[2]);
	} else if (!strcmp(*argv, "as-nobody") && argv[1]) { /* COMMAND... */
		if (!setuid(NOBODY))
			execvp(argv[1], argv + 1);
		err(1, "%s", argv[1]);
	} else if (!strcmp(*argv, "move") && argv[1]) { /* MS */
		pin(0);
		burn(number(argv[1]));
	} else {
		run_simple(argv[0], argv[1] ? number(argv[1]) : 0);
	}
	return 0;
}
