// SPDX-License-Identifier: GPL-2.0
/* Three named threads and a child process, with recursion, page faults and system calls. */
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define noinline __attribute__((__noinline__))
#define PAGE	 4096UL

static long cpu_us(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

/* By CPU time, so that a fast machine takes as many samples as a slow one. */
static noinline void burn(long us)
{
	for (long end = cpu_us() + us; cpu_us() < end;) {
		for (long i = 0; i < 500000; i++)
			asm volatile("" ::: "memory");
	}
}

static noinline void fault(size_t pages)
{
	char *memory = mmap(NULL, pages * PAGE, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (memory == MAP_FAILED)
		abort();
	for (size_t i = 0; i < pages; i++)
		memory[i * PAGE] = 1;
	munmap(memory, pages * PAGE);
}

static noinline void descend(int depth)
{
	burn(3000);
	if (depth)
		descend(depth - 1);
}

static noinline void ask_time(int count)
{
	struct timespec now;

	while (count--)
		clock_gettime(count % 8 ? CLOCK_MONOTONIC : CLOCK_THREAD_CPUTIME_ID, &now);
}

static noinline void *worker(void *name)
{
	prctl(PR_SET_NAME, name);
	burn(20000);
	fault(150);
	return NULL;
}

int main(void)
{
	static char names[][16] = { "first", "second one", "a,b" };
	pthread_t threads[3];

	if (!fork()) {
		descend(4);
		return 0;
	}
	for (int i = 0; i < 3; i++)
		pthread_create(&threads[i], NULL, worker, names[i]);
	descend(11);
	fault(500);
	ask_time(150000);
	for (int i = 0; i < 3; i++)
		pthread_join(threads[i], NULL);
	return wait(NULL) < 0;
}
