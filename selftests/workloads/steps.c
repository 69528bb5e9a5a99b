// SPDX-License-Identifier: GPL-2.0
/* Code to annotate. Tests find its lines by the words in their comments. */
#include <stdio.h>

long walk(long count);

static volatile long total;

static inline __attribute__((__always_inline__)) void add(long value)
{
	total = total + value; /* adding */
}

static __attribute__((__noinline__)) long twice(long value)
{
	return total * 2 + value;
}

__attribute__((__noinline__)) long walk(long count)
{
	for (long i = 0; i < count; i++) {
		add(i); /* first call */
		total = twice(i); /* own */
		add(3); /* second call */
	}
	return puts("done") + total;
}

int main(int argc, char **argv)
{
	return walk(argc * 20000000L) && !argv;
}
