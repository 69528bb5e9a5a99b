// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "activity.h"

#define NSEC_PER_SEC  1000000000ULL
#define STACK_RESERVE (128 * 1024)
#define FAULT_OFFSET  0x123
#define EXEC_MARK     "FORMAT_TEST_EXEC"

/* The linker gives the bounds of the code that faults. */
extern const char fault_code_start[] __asm__("__start_fault_code");
extern const char fault_code_end[] __asm__("__stop_fault_code");

static char *fault_page;

static __u64 now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * NSEC_PER_SEC + time.tv_nsec;
}

static void begin(struct facts *facts, __u32 type, __u16 misc)
{
	*facts = (struct facts){
		.type = type,
		.misc = misc,
		.pid = getpid(),
		.tid = gettid(),
		.cpu = sched_getcpu(),
		.time = now(),
	};
}

static int end(struct facts *facts)
{
	facts->time_slack = now() - facts->time;
	return 0;
}

static __attribute__((noinline, section("fault_code"))) void touch(char *address)
{
	__atomic_store_n(address, 1, __ATOMIC_RELAXED);
}

static __attribute__((noinline)) void grow_stack(void)
{
	char reserve[STACK_RESERVE];

	explicit_bzero(reserve, sizeof(reserve));
}

int prepare_faults(void)
{
	struct facts unused;

	grow_stack();
	if (mlockall(MCL_CURRENT))
		return -errno;
	fault_page = mmap(NULL, getpagesize(), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
			  -1, 0);
	/* The vDSO cannot be locked, so use it once. */
	return fault_page == MAP_FAILED ? -errno : cause_fault(&unused);
}

int cause_fault(struct facts *facts)
{
	if (madvise(fault_page, getpagesize(), MADV_DONTNEED))
		return -errno;
	begin(facts, PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER);
	facts->ip = (uintptr_t)fault_code_start;
	facts->ip_slack = (uintptr_t)fault_code_end - facts->ip - 1;
	facts->addr = (uintptr_t)fault_page + FAULT_OFFSET;
	facts->period = 1;
	touch(fault_page + FAULT_OFFSET);
	return end(facts);
}

/* From 0 to 15 characters, in turn. */
static const char *next_name(void)
{
	static const char longest[] = "onmlkjihgfedcba";
	static unsigned int calls;

	return longest + calls++ % sizeof(longest);
}

static void set_name(struct facts *facts, const char *name)
{
	facts->data = name;
	facts->data_size = strlen(name);
}

int cause_comm(struct facts *facts)
{
	begin(facts, PERF_RECORD_COMM, 0);
	set_name(facts, next_name());
	return prctl(PR_SET_NAME, facts->data) ? -errno : end(facts);
}

static int map_code(struct facts *facts, int fd)
{
	struct stat file;
	void *address;

	if (fstat(fd, &file))
		return -errno;
	facts->len = 3ULL * getpagesize();
	facts->pgoff = 5ULL * getpagesize();
	facts->maj = major(file.st_dev);
	facts->min = minor(file.st_dev);
	facts->ino = file.st_ino;
	facts->unknown = UNKNOWN_GENERATION | UNKNOWN_MAP_EXECUTABLE;
	facts->prot = PROT_READ | PROT_EXEC;
	facts->map_flags = MAP_PRIVATE;
	address = mmap(NULL, facts->len, facts->prot, facts->map_flags, fd, facts->pgoff);
	if (address == MAP_FAILED)
		return -errno;
	facts->addr = (uintptr_t)address;
	munmap(address, facts->len);
	return end(facts);
}

int cause_mmap2(struct facts *facts)
{
	const char *name = next_name();
	const int fd = memfd_create(name, 0);
	static char path[64];
	int err;

	if (fd < 0)
		return -errno;
	begin(facts, PERF_RECORD_MMAP2, PERF_RECORD_MISC_USER);
	snprintf(path, sizeof(path), "/memfd:%s (deleted)", name);
	set_name(facts, path);
	err = map_code(facts, fd);
	close(fd);
	return err;
}

int cause_mmap(struct facts *facts)
{
	const int err = cause_mmap2(facts);

	facts->type = PERF_RECORD_MMAP;
	return err;
}

static void begin_fork(struct facts *facts)
{
	begin(facts, PERF_RECORD_FORK, 0);
	facts->other_pid = facts->pid;
	facts->other_tid = facts->tid;
	facts->parent_writes = true;
}

static __attribute__((constructor)) void leave_after_exec(void)
{
	if (getenv(EXEC_MARK))
		_exit(0);
}

static int run_child(struct facts *facts, bool exec)
{
	static char *const words[] = { EXEC_MARK "=1", NULL };
	const pid_t child = fork();
	int status;

	if (!child)
		_exit(exec ? execve("/proc/self/exe", words, words) : 0);
	if (child < 0 || waitpid(child, &status, 0) < 0)
		return -errno;
	facts->pid = child;
	facts->tid = child;
	return status ? -ECHILD : end(facts);
}

int cause_fork(struct facts *facts)
{
	begin_fork(facts);
	return run_child(facts, false);
}

static void *report_tid(void *tid)
{
	*(__u32 *)tid = gettid();
	return NULL;
}

int cause_new_thread(struct facts *facts)
{
	pthread_t thread;
	int err;

	begin_fork(facts);
	err = pthread_create(&thread, NULL, report_tid, &facts->tid) ?: pthread_join(thread, NULL);
	return err ? -err : end(facts);
}

/* In the stock kernel, a child's copy of an event has a stream id of its own. */
int cause_exit(struct facts *facts)
{
	begin(facts, PERF_RECORD_EXIT, 0);
	facts->other_pid = facts->pid;
	facts->other_tid = facts->tid;
	facts->unknown = UNKNOWN_STREAM_ID;
	return run_child(facts, false);
}

int cause_exec(struct facts *facts)
{
	begin(facts, PERF_RECORD_COMM, PERF_RECORD_MISC_COMM_EXEC);
	set_name(facts, "exe");
	facts->unknown = UNKNOWN_STREAM_ID;
	return run_child(facts, true);
}

static long voluntary_switches(void)
{
	struct rusage usage;

	getrusage(RUSAGE_THREAD, &usage);
	return usage.ru_nvcsw;
}

/* On a slow machine, a short sleep may be over before the thread has left the CPU. */
static int leave_cpu(struct facts *facts, __u32 type, __u16 misc)
{
	const long before = voluntary_switches();

	begin(facts, type, misc);
	facts->unknown = UNKNOWN_OTHER_TASK;
	while (voluntary_switches() == before)
		usleep(200);
	return end(facts);
}

int cause_switch_out(struct facts *facts)
{
	return leave_cpu(facts, PERF_RECORD_SWITCH, PERF_RECORD_MISC_SWITCH_OUT);
}

int cause_switch_in(struct facts *facts)
{
	return leave_cpu(facts, PERF_RECORD_SWITCH, 0);
}

int cause_cpu_wide_switch(struct facts *facts)
{
	return leave_cpu(facts, PERF_RECORD_SWITCH_CPU_WIDE, PERF_RECORD_MISC_SWITCH_OUT);
}
