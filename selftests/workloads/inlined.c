// SPDX-License-Identifier: GPL-2.0
/* Spends its time in an inlined function, and takes some page faults. */
#include <stdlib.h>

#define PAGES 400UL
#define PAGE  4096UL

static inline __attribute__((__always_inline__)) void spin(long rounds)
{
	while (rounds--)
		asm volatile("" ::: "memory");
}

static __attribute__((__noinline__)) int outer(long rounds)
{
	spin(rounds);
	return (int)rounds;
}

int main(int argc, char **argv)
{
	char *memory = calloc(PAGES, PAGE);

	for (size_t i = 0; memory && i < PAGES; i++)
		memory[i * PAGE] = **argv;
	asm volatile("" : : "r"(memory) : "memory");
	free(memory);
	return !outer(argc * 200000000L);
}
