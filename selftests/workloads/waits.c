// SPDX-License-Identifier: GPL-2.0
/*
 * Threads that wait in known ways: long sleeps, many short polls, one lock wait, and two spinners
 * on one CPU. Each prints its name and the nanoseconds for which, by its own clocks, it did not
 * run.
 */
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <time.h>

#define noinline __attribute__((__noinline__))
#define MSEC	 1000000LL

struct role {
	const char *name;
	void (*run)(void);
	pthread_t thread;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t at_lock, at_spin;
static cpu_set_t shared_cpu;

static long long now(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return time.tv_sec * 1000 * MSEC + time.tv_nsec;
}

/* A virtual CPU can stand still between two readings, so take those that are close together. */
static long long time_off_cpu(void)
{
	for (;;) {
		long long wall = now(CLOCK_MONOTONIC), ran = now(CLOCK_THREAD_CPUTIME_ID);

		if (now(CLOCK_MONOTONIC) - wall < MSEC)
			return wall - ran;
	}
}

static void pause_for(int count, long nanoseconds)
{
	while (count--)
		nanosleep(&(struct timespec){ .tv_nsec = nanoseconds }, NULL);
}

static noinline void nap(void)
{
	pause_for(4, 100 * MSEC);
}

static noinline void poll_often(void)
{
	pause_for(50, MSEC / 20);
}

static noinline void take_lock(void)
{
	pthread_barrier_wait(&at_lock);
	pthread_mutex_lock(&lock);
	pthread_mutex_unlock(&lock);
}

static noinline void spin(void)
{
	long long end = now(CLOCK_THREAD_CPUTIME_ID) + 200 * MSEC;

	sched_setaffinity(0, sizeof(shared_cpu), &shared_cpu);
	pthread_barrier_wait(&at_spin);
	while (now(CLOCK_THREAD_CPUTIME_ID) < end) {
		for (int i = 0; i < 100000; i++)
			asm volatile("" ::: "memory");
	}
}

static void *play(void *argument)
{
	const struct role *role = argument;
	long long start;

	prctl(PR_SET_NAME, role->name);
	start = time_off_cpu();
	role->run();
	printf("%s %lld\n", role->name, time_off_cpu() - start);
	return NULL;
}

int main(void)
{
	struct role roles[] = {
		{ .name = "sleeper", .run = nap },	{ .name = "poller", .run = poll_often },
		{ .name = "locker", .run = take_lock }, { .name = "spin_a", .run = spin },
		{ .name = "spin_b", .run = spin },
	};
	const int count = sizeof(roles) / sizeof(*roles);

	CPU_SET(sched_getcpu(), &shared_cpu);
	pthread_barrier_init(&at_lock, NULL, 2);
	pthread_barrier_init(&at_spin, NULL, 2);
	pthread_mutex_lock(&lock);
	for (int i = 0; i < count; i++)
		pthread_create(&roles[i].thread, NULL, play, &roles[i]);
	pthread_barrier_wait(&at_lock);
	pthread_join(roles[1].thread, NULL);
	pause_for(1, 600 * MSEC);
	pthread_mutex_unlock(&lock);
	for (int i = 0; i < count; i++) {
		if (roles[i].run != poll_often)
			pthread_join(roles[i].thread, NULL);
	}
	return 0;
}
