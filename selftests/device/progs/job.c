// SPDX-License-Identifier: GPL-2.0
/*
 * A job with every kind of side band: it forks, maps code, names a thread, and has that thread
 * exec the job's second stage. It makes JOB_MARKERS marker calls in all.
 */
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "job.h"

static __attribute__((noinline)) void mark(int depth)
{
	if (depth)
		mark(depth - 1);
	else
		syscall(SYS_getpgid, 0);
	/* Not a tail call, so that each level has a frame. */
	__asm__ volatile("");
}

static void mark_part(void)
{
	for (int i = 0; i < JOB_MARKERS / JOB_PARTS; i++)
		mark(i % JOB_DEPTH);
}

static void *exec_second_stage(void *program)
{
	prctl(PR_SET_NAME, "worker");
	mark_part();
	execl(program, program, "second", NULL);
	exit(EXIT_FAILURE);
}

int main(int argc, char **argv)
{
	pthread_t thread;
	void *code;

	mark_part();
	if (argc > 1)
		return EXIT_SUCCESS;

	if (!fork()) {
		code = mmap(NULL, getpagesize(), PROT_READ, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
		mark_part();
		return mprotect(code, getpagesize(), PROT_READ | PROT_EXEC);
	}
	wait(NULL);

	if (!pthread_create(&thread, NULL, exec_second_stage, argv[0]))
		pause();
	return EXIT_FAILURE;
}
