// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "system.h"

#define SPINS_PER_LOOK 200000

void die(const char *what)
{
	fprintf(stderr, "# %s: %s\n", what, strerror(errno));
	abort();
}

bool read_text(const char *path, char *text, size_t size)
{
	int fd = open(path, O_RDONLY);
	ssize_t length;

	if (fd < 0)
		return false;
	length = read(fd, text, size - 1);
	close(fd);
	if (length >= 0)
		text[length] = '\0';
	return length >= 0;
}

bool write_text(const char *path, const char *text)
{
	int fd = open(path, O_WRONLY);
	bool written;

	if (fd < 0)
		return false;
	written = write(fd, text, strlen(text)) >= 0;
	close(fd);
	return written;
}

bool set_parameter(const char *module, const char *name, const char *value)
{
	char path[128];

	snprintf(path, sizeof(path), "/sys/module/%s/parameters/%s", module, name);
	return write_text(path, value);
}

void load_module(const char *name)
{
	char path[128];
	int fd;

	snprintf(path, sizeof(path), "../modules/%s.ko", name);
	fd = open(path, O_RDONLY);
	if (fd < 0 || (syscall(SYS_finit_module, fd, "", 0) && errno != EEXIST))
		die(path);
	close(fd);
}

int unload_module(const char *name)
{
	return syscall(SYS_delete_module, name, O_NONBLOCK) ? -errno : 0;
}

int nr_cpus(void)
{
	return (int)sysconf(_SC_NPROCESSORS_ONLN);
}

void pin_to(int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	if (sched_setaffinity(0, sizeof(set), &set))
		die("sched_setaffinity");
}

__u64 clock_ns(clockid_t clock)
{
	struct timespec now;

	if (clock_gettime(clock, &now))
		die("clock_gettime");
	return now.tv_sec * NSEC_PER_SEC + now.tv_nsec;
}

void spin(unsigned int ms)
{
	__u64 end = clock_ns(CLOCK_THREAD_CPUTIME_ID) + ms * NSEC_PER_MSEC;

	while (clock_ns(CLOCK_THREAD_CPUTIME_ID) < end) {
		for (volatile int i = 0; i < SPINS_PER_LOOK; i++)
			;
	}
}

char *touch_pages(size_t count)
{
	size_t size = count * getpagesize();
	char *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (pages == MAP_FAILED)
		die("mmap");
	madvise(pages, size, MADV_NOHUGEPAGE);
	for (size_t offset = 0; offset < size; offset += getpagesize())
		((volatile char *)pages)[offset] = 1;
	return pages;
}

void call_marker(unsigned int count)
{
	for (unsigned long i = 0; i < count; i++)
		syscall(SYS_getpgid, i);
}

struct child child_start(int (*run)(void *), void *data)
{
	int gate[2];
	pid_t pid;
	char go;

	if (pipe2(gate, O_CLOEXEC))
		die("pipe");
	pid = fork();
	if (pid < 0)
		die("fork");
	if (!pid) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		_exit(read(gate[0], &go, 1) == 1 ? run(data) : EXIT_FAILURE);
	}
	close(gate[0]);
	return (struct child){ pid, gate[1] };
}

int child_finish(const struct child *child)
{
	int status;

	if (write(child->gate, "", 1) != 1 || waitpid(child->pid, &status, 0) != child->pid)
		die("child");
	close(child->gate);
	return status;
}

int run_program(void *argv)
{
	execv(*(char **)argv, argv);
	return EXIT_FAILURE;
}
