// SPDX-License-Identifier: GPL-2.0
/* The vdso of 32-bit programs. Reading it takes a child process, so the library does without. */
#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "symbols/elf/vdso.h"

#ifdef __x86_64__

#include <asm/prctl.h>

#define LOW_ADDRESS 0x20000000UL

struct kernel_pages {
	char *start;
	size_t size;
};

/* The vdso and its data, which lie next to each other. */
static struct kernel_pages own_kernel_pages(void)
{
	uintptr_t first = UINTPTR_MAX, end = 0;
	struct text maps = {};
	char *rest, *line;

	read_file("/proc/self/maps", &maps);
	text_string(&maps);
	for (rest = maps.v; (line = strsep(&rest, "\n"));) {
		if (strstr(line, "  [vvar") || strstr(line, "  " VDSO_NAME)) {
			first = min_t(uintptr_t, first, strtoul(line, &line, 16));
			end = strtoul(line + 1, NULL, 16);
		}
	}
	text_free(&maps);
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel lists addresses as numbers */
	return (struct kernel_pages){ (char *)first, end ? end - first : 0 };
}

/*
 * The call gives the size of the vdso, which follows its data. Reading that data may fault, so the
 * kernel copies each page that might start the vdso to a pipe.
 */
static __noreturn void send_vdso32(int fd, struct kernel_pages own)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): a place that nothing else uses */
	const char *at = (const char *)LOW_ADDRESS;
	long page = getpagesize(), size;
	char magic[SELFMAG];
	int probe[2];

	if (pipe(probe) || munmap(own.start, own.size))
		_exit(1);
	size = syscall(SYS_arch_prctl, ARCH_MAP_VDSO_32, LOW_ADDRESS);
	for (size_t left = own.size; size > 0 && left; left -= page, at += page) {
		if (write(probe[1], at, SELFMAG) == SELFMAG &&
		    read(probe[0], magic, SELFMAG) == SELFMAG && !memcmp(magic, ELFMAG, SELFMAG))
			_exit(write_all(fd, at, size));
	}
	_exit(1);
}

/* A process can have one vdso, so a short-lived copy of this one exchanges its own. */
struct image *image_of_vdso32(void)
{
	struct kernel_pages own = own_kernel_pages();
	struct text memory = {};
	int ends[2];
	pid_t child;

	if (!own.size || pipe2(ends, O_CLOEXEC))
		return NULL;
	child = fork();
	if (!child)
		send_vdso32(ends[1], own);
	close(ends[1]);
	read_rest(ends[0], &memory);
	close(ends[0]);
	while (child > 0 && waitpid(child, NULL, 0) < 0 && errno == EINTR)
		continue;
	return image_of_memory(memory);
}

#else

struct image *image_of_vdso32(void)
{
	return NULL;
}

#endif
