// SPDX-License-Identifier: GPL-2.0
/*
 * A small JIT for x86-64. Each argument is a step:
 *
 *	memfd		keep the code in a memfd from now on
 *	dump		announce a jitdump, and log code there instead of in the perf map
 *	tmp		mount a /tmp of its own
 *	fork		go on in a child; the parent waits, then lists code that never runs
 *	NAME		generate a function, and run it
 *	=NAME		the same, at the address of the one before
 *	again		run the first function again
 */
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define ARENA	     4096
#define SLOT	     64
#define MILLISECONDS 100

/* push %rbp; mov %rsp, %rbp; 1: dec %rdi; jnz 1b; pop %rbp; ret */
static const unsigned char loop[] = { 0x55, 0x48, 0x89, 0xe5, 0x48, 0xff,
				      0xcf, 0x75, 0xfb, 0x5d, 0xc3 };

static char *written, *executed;
static int dump = -1;

static void make_arena(int fd)
{
	written = mmap(NULL, ARENA, PROT_READ | PROT_WRITE | (fd < 0 ? PROT_EXEC : 0),
		       fd < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED, fd, 0);
	executed = fd < 0 || ftruncate(fd, ARENA) ?
			   written :
			   mmap(NULL, ARENA, PROT_READ | PROT_EXEC, MAP_SHARED, fd, 0);
}

static int start_dump(void)
{
	const uint32_t header[10] = { 0x4a695444, 1, sizeof(header), 62, 0, getpid() };
	char path[32];

	snprintf(path, sizeof(path), "/tmp/jit-%d.dump", getpid());
	dump = open(path, O_CREAT | O_RDWR | O_TRUNC, 0600);
	return write(dump, header, sizeof(header)) < 0 ||
	       mmap(NULL, ARENA, PROT_READ | PROT_EXEC, MAP_PRIVATE, dump, 0) == MAP_FAILED;
}

static int log_code(size_t at, const char *name)
{
	uint64_t address = (uintptr_t)executed + at, size = strlen(name) + 1;
	uint64_t load[7] = {
		(sizeof(load) + size + sizeof(loop)) << 32, 0, 0, address, address, sizeof(loop)
	};
	struct timespec now;
	char path[32];
	int map;

	clock_gettime(CLOCK_MONOTONIC, &now);
	load[1] = now.tv_sec * 1000000000ULL + now.tv_nsec;
	if (dump >= 0)
		return write(dump, load, sizeof(load)) < 0 || write(dump, name, size) < 0 ||
		       write(dump, loop, sizeof(loop)) < 0;
	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
	map = open(path, O_CREAT | O_WRONLY | O_APPEND, 0600);
	return dprintf(map, "%lx %zx %s\n", address, sizeof(loop), name) < 0 || close(map);
}

static __attribute__((noinline)) void enter(size_t at)
{
	clock_t end = clock() + MILLISECONDS * (CLOCKS_PER_SEC / 1000);

	while (clock() < end)
		((void (*)(long))(executed + at))(2000000);
}

int main(int argc, char **argv)
{
	size_t next = 0;
	int failed = 0;

	make_arena(-1);
	for (int i = 1; i < argc && !failed; i++) {
		const char *step = argv[i];

		if (!strcmp(step, "memfd")) {
			make_arena(memfd_create("code", 0));
		} else if (!strcmp(step, "dump")) {
			failed = start_dump();
		} else if (!strcmp(step, "tmp")) {
			failed = mount("none", "/tmp", "tmpfs", 0, NULL);
		} else if (!strcmp(step, "again")) {
			enter(0);
		} else if (!strcmp(step, "fork")) {
			if (fork())
				return wait(NULL) < 0 || log_code(next, "never_ran");
		} else {
			next -= *step == '=' ? SLOT : 0;
			memcpy(written + next, loop, sizeof(loop));
			failed = log_code(next, step + (*step == '='));
			enter(next);
			next += SLOT;
		}
	}
	return failed;
}
