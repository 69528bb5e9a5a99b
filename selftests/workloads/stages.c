// SPDX-License-Identifier: GPL-2.0
/* stages [PERCENT]: a fixed amount of work in three functions, and that much more in the last. */
#include <stdlib.h>

#define STEPS_IN_A_PERCENT 4000000L

static volatile unsigned long state = 1;

/* Each step waits for the last, so that its time hardly depends on what else the core does. */
#define STAGE(name, factor)                                          \
	static __attribute__((__noinline__)) void name(long percent) \
	{                                                            \
		unsigned long value = state;                         \
		for (long i = percent * STEPS_IN_A_PERCENT; i; i--)  \
			value = value * value * (factor) + 1;        \
		state = value;                                       \
	}

STAGE(parse, 1000003)
STAGE(plan, 1000033)
STAGE(emit, 1000037)

int main(int argc, char **argv)
{
	const long more = argc > 1 ? strtol(argv[1], NULL, 10) : 0;

	parse(50);
	plan(30);
	emit(20 + more);
	return 0;
}
