// SPDX-License-Identifier: GPL-2.0
/*
 * starve RUNS WORDS: makes a pass again and again, with another allocation failing each time: every
 * one in turn, or if there are more than RUNS, an even choice. In every other run, all later ones fail
 * too. Each run must give what the first did, or say that memory ran out; and must leave no descriptor
 * or thread behind. The allocations of libc and libelf count as well.
 */
#include <errno.h>
#include <malloc.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "walk.h"

#define OUTPUT_MAX   (64 << 20)
#define THREAD_START 3 /* allocations with which ASan sets a thread up, and which it must get */
#define UNCHECKED    __attribute__((no_sanitize("address", "undefined"), visibility("default")))

#ifdef __SANITIZE_ADDRESS__
#define REAL(name) __interceptor_##name
#else
#define REAL(name) __libc_##name
#endif

void *REAL(malloc)(size_t size);
void *REAL(calloc)(size_t count, size_t size);
void *REAL(realloc)(void *old, size_t size);

static atomic_long allocations;
static long first_failing, last_failing; /* 0 for none */

static __attribute__((no_sanitize("address", "undefined"))) bool fails(void)
{
	static __thread int own;
	long number;

	if (own < THREAD_START) {
		own++;
		return false;
	}
	number = ++allocations;
	if (number < first_failing || number > last_failing)
		return false;
	errno = ENOMEM;
	return true;
}

UNCHECKED void *malloc(size_t size)
{
	return fails() ? NULL : REAL(malloc)(size);
}

UNCHECKED void *calloc(size_t nmemb, size_t size)
{
	return fails() ? NULL : REAL(calloc)(nmemb, size);
}

UNCHECKED void *realloc(void *ptr, size_t size)
{
	return fails() ? NULL : REAL(realloc)(ptr, size);
}

UNCHECKED void *reallocarray(void *ptr, size_t nmemb, size_t size)
{
	return realloc(ptr, nmemb * size ?: 1);
}

UNCHECKED char *strndup(const char *string, size_t n)
{
	const size_t length = strnlen(string, n);
	char *copy = calloc(1, length + 1);

	return copy ? memcpy(copy, string, length) : NULL;
}

UNCHECKED char *strdup(const char *s)
{
	return strndup(s, strlen(s));
}

static int open_files(void)
{
	struct stat st;
	int count = 0;

	for (int fd = 0; fd < 256; fd++)
		count += !fstat(fd, &st);
	return count;
}

/* A thread that has been joined may take a moment to leave the list. */
static bool is_alone(void)
{
	struct stat st = {};

	for (int i = 0; i < 5000 && !stat("/proc/self/task", &st) && st.st_nlink > 3; i++)
		usleep(1000);
	return st.st_nlink == 3;
}

static enum perfx_error run(char *text, char *const *words, long first, long last)
{
	static char buffer[BUFSIZ];
	FILE *out = fmemopen(text, OUTPUT_MAX, "w");
	enum perfx_error kind;

	setvbuf(out, buffer, _IOFBF, sizeof(buffer));
	allocations = 0;
	first_failing = first;
	last_failing = last;
	kind = walk(out, words);
	last_failing = 0;
	fclose(out);
	return kind;
}

int main(int argc, char **argv)
{
	static char whole[OUTPUT_MAX], starved[OUTPUT_MAX];
	const long runs = argc > 3 ? strtol(argv[1], NULL, 10) : 0;
	const int files = open_files();
	long total, refused = 0, tried = 0;

	if (!runs || run(whole, argv + 2, 0, 0) == PERFX_ERROR_MEMORY)
		return 2;
	total = allocations;
	for (long at = 1; at <= total; at += total / runs + 1) {
		const bool ran_out = run(starved, argv + 2, at, tried++ % 2 ? at : 2 * total) ==
				     PERFX_ERROR_MEMORY;
		const char *problem = !ran_out && strcmp(whole, starved) != 0 ? "another result" :
				      open_files() != files		      ? "a descriptor" :
				      !is_alone()			      ? "a thread" :
										NULL;

		if (problem) {
			printf("allocation %ld of %ld left %s\n%s", at, total, problem, starved);
			return 1;
		}
		refused += ran_out;
	}
	printf("%ld allocations, %ld runs, %ld out of memory\n", total, tried, refused);
	return 0;
}
