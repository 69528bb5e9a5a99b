// SPDX-License-Identifier: GPL-2.0
#include "trace/contain.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/alloc.h"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/common_interface_defs.h>
#include <sanitizer/lsan_interface.h>
#else
#define __lsan_disable()		 ((void)0)
#define __lsan_enable()			 ((void)0)
#define __sanitizer_set_report_path(...) ((void)0)
#endif

/* A field's offset, a relative location and its length are below 64 KiB each. */
#define PAYLOAD_REACH (256 << 10)
#define PAYLOAD_FENCE (64 << 10)

static const int fault_signals[] = { SIGSEGV, SIGBUS, SIGFPE };
static struct sigaction earlier_actions[ARRAY_SIZE(fault_signals)];
static __thread sigjmp_buf *landing;

static void on_fault(int signal)
{
	if (landing)
		siglongjmp(*landing, 1);
	/* Not ours: let whoever had the signal before see it. */
	for (size_t i = 0; i < ARRAY_SIZE(fault_signals); i++)
		sigaction(fault_signals[i], &earlier_actions[i], NULL);
	raise(signal);
}

static void catch_faults(void)
{
	/* SA_NODEFER spares each call the system call that saves the signal mask. */
	struct sigaction action = { .sa_handler = on_fault, .sa_flags = SA_NODEFER };

	for (size_t i = 0; i < ARRAY_SIZE(fault_signals); i++)
		sigaction(fault_signals[i], &action, &earlier_actions[i]);
}

bool contain_faults(void (*run)(void *context), void *context)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	volatile bool finished = false;
	sigjmp_buf here;

	pthread_once(&once, catch_faults);
	__lsan_disable(); /* the library leaks on its error paths */
	if (!sigsetjmp(here, 0)) {
		landing = &here;
		run(context);
		finished = true;
	}
	landing = NULL;
	__lsan_enable();
	return finished;
}

static __noreturn void rehearse(bool (*run)(void *context), void *context, int verdict_fd)
{
	const struct rlimit one_second = { 1, 1 };
	s8 verdict;

	/* Its death is an answer, so it leaves neither a message nor a core file. */
	close(STDOUT_FILENO);
	close(STDERR_FILENO);
	__sanitizer_set_report_path("stderr");
	prctl(PR_SET_DUMPABLE, 0);
	setrlimit(RLIMIT_CPU, &one_second);
	errno = 0;
	verdict = run(context) ? 1 : -(errno == ENOMEM);
	_exit(write(verdict_fd, &verdict, 1) != 1);
}

int contain_rehearse(bool (*run)(void *context), void *context)
{
	int ends[2], errnum = ENOMEM;
	s8 verdict = 0;
	pid_t child;

	/* The exit status would be lost where SIGCHLD is ignored. */
	if (pipe2(ends, O_CLOEXEC))
		return -1;
	child = fork();
	if (!child)
		rehearse(run, context, ends[1]);
	if (child < 0)
		errnum = errno;
	close(ends[1]);
	if (TEMP_FAILURE_RETRY(read(ends[0], &verdict, 1)) != 1)
		verdict = 0;
	close(ends[0]);
	if (child > 0)
		TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
	errno = errnum;
	return child < 0 ? -1 : verdict;
}

void *padded_payload_set(struct padded_payload *payload, const void *data, u16 size)
{
	if (!payload->data) {
		u8 *area = mmap(NULL, PAYLOAD_REACH + 2 * PAYLOAD_FENCE, PROT_NONE,
				MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

		if (area == MAP_FAILED ||
		    mprotect(area + PAYLOAD_FENCE, PAYLOAD_REACH, PROT_READ | PROT_WRITE))
			out_of_memory();
		payload->data = area + PAYLOAD_FENCE;
	}
	if (payload->used > size)
		memset(payload->data + size, 0, payload->used - size);
	payload->used = size;
	return memcpy(payload->data, data, size);
}

void padded_payload_free(struct padded_payload *payload)
{
	if (payload->data)
		munmap(payload->data - PAYLOAD_FENCE, PAYLOAD_REACH + 2 * PAYLOAD_FENCE);
	*payload = (struct padded_payload){};
}
