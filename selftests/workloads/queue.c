// SPDX-License-Identifier: GPL-2.0
/*
 * Four threads queue behind one that holds a lock for long; another spins, and another sleeps.
 * Each prints its name, its life and its time on the CPU, in nanoseconds by its own clocks.
 */
#include <pthread.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <time.h>

#define noinline __attribute__((__noinline__))
#define MSEC	 1000000LL
#define WAITERS	 4

struct role {
	const char *name;
	void (*run)(void);
	long long born;
	pthread_t thread;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t is_held;

static long long now(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return time.tv_sec * 1000 * MSEC + time.tv_nsec;
}

static inline __attribute__((__always_inline__)) void compute(long long nanoseconds)
{
	const long long end = now(CLOCK_THREAD_CPUTIME_ID) + nanoseconds;

	while (now(CLOCK_THREAD_CPUTIME_ID) < end) {
		for (int i = 0; i < 200000; i++)
			asm volatile("" ::: "memory");
	}
}

static noinline void hold_for_long(void)
{
	pthread_mutex_lock(&lock);
	pthread_barrier_wait(&is_held);
	compute(200 * MSEC);
	nanosleep(&(struct timespec){ .tv_nsec = 300 * MSEC }, NULL);
	pthread_mutex_unlock(&lock);
}

static noinline void take_lock(void)
{
	pthread_barrier_wait(&is_held);
	pthread_mutex_lock(&lock);
	pthread_mutex_unlock(&lock);
}

static noinline void spin(void)
{
	compute(300 * MSEC);
}

static noinline void nap(void)
{
	nanosleep(&(struct timespec){ .tv_nsec = 400 * MSEC }, NULL);
}

static void *play(void *argument)
{
	const struct role *role = argument;

	prctl(PR_SET_NAME, role->name);
	role->run();
	printf("%s %lld %lld\n", role->name, now(CLOCK_MONOTONIC) - role->born,
	       now(CLOCK_THREAD_CPUTIME_ID));
	return NULL;
}

int main(void)
{
	struct role roles[3 + WAITERS] = { { "holder", .run = hold_for_long },
					   { "spinner", .run = spin },
					   { "sleeper", .run = nap } };
	const int count = sizeof(roles) / sizeof(*roles);

	pthread_barrier_init(&is_held, NULL, 1 + WAITERS);
	for (int i = 0; i < count; i++) {
		if (!roles[i].name)
			roles[i] = (struct role){ "waiter", .run = take_lock };
		roles[i].born = now(CLOCK_MONOTONIC);
		pthread_create(&roles[i].thread, NULL, play, &roles[i]);
	}
	for (int i = 0; i < count; i++)
		pthread_join(roles[i].thread, NULL);
	return 0;
}
