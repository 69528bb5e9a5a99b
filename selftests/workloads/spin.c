// SPDX-License-Identifier: GPL-2.0
/* Spends its time in one function, whose name is chosen with -DNAME=. Also builds as a plugin. */
#include <stdlib.h>
#include <time.h>

void run(int milliseconds);

#define TEXT_OF(name)  #name
#define EXPANDED(name) TEXT_OF(name)

/* A build id does not cover the symbol table. */
static const char variant[] __attribute__((used)) = EXPANDED(NAME);
static volatile long sink;

static inline __attribute__((always_inline)) void inner_step(void)
{
	for (int i = 0; i < 1000000; i++)
		sink = sink + 1;
}

static __attribute__((noinline)) void NAME(int milliseconds)
{
	clock_t end = clock() + milliseconds * (CLOCKS_PER_SEC / 1000);

	while (clock() < end)
		inner_step();
}

void run(int milliseconds)
{
	NAME(milliseconds);
	sink = 0;
}

int main(int argc, char **argv)
{
	run(argc > 1 ? (int)strtol(argv[1], NULL, 10) : 100);
	return (int)sink;
}
