// SPDX-License-Identifier: GPL-2.0
/*
 * Stacks that are hard to unwind: through a signal handler, the vdso, the C library and inlined
 * code.
 */
#include <algorithm>
#include <alloca.h>
#include <csignal>
#include <cstdlib>
#include <ctime>
#include <vector>

#define noinline __attribute__((__noinline__))
#define inlined	 inline __attribute__((__always_inline__))

static volatile long sink;

inlined void spin(long rounds)
{
	for (long i = 0; i < rounds; i++)
		sink = sink + i;
}

noinline void handler(int)
{
	spin(10000000);
	sink = 0;
}

noinline void interrupted()
{
	raise(SIGUSR1);
	sink = 1;
}

noinline void ask_time(int count)
{
	timespec now;

	while (count--)
		clock_gettime(CLOCK_MONOTONIC, &now);
}

static int slow_order(const void *a, const void *b)
{
	spin(2000);
	return *static_cast<const int *>(a) - *static_cast<const int *>(b);
}

noinline void sort_twice(std::vector<int> numbers)
{
	qsort(numbers.data(), 2000, sizeof(int), slow_order);
	std::sort(numbers.begin(), numbers.end(), [](int a, int b) { return a % 1000 < b % 1000; });
}

/* The frame is found through an expression, and is larger than a small stack dump. */
noinline void realigned(size_t size)
{
	alignas(128) volatile char fixed[128];
	volatile char *block = static_cast<char *>(alloca(size));

	fixed[0] = 1;
	block[0] = fixed[0];
	spin(10000000);
}

/* By CPU time, since a fast machine fits a fixed number of rounds between two samples. */
template <typename Phase> inlined void for_50_ms(Phase phase)
{
	for (clock_t end = clock() + CLOCKS_PER_SEC / 20; clock() < end;)
		phase();
}

int main(int argc, char **)
{
	std::vector<int> numbers(200000);

	std::generate(numbers.begin(), numbers.end(), rand);
	signal(SIGUSR1, handler);
	for_50_ms(interrupted);
	for_50_ms([] { ask_time(100000); });
	for_50_ms([&] { sort_twice(numbers); });
	for_50_ms([=] { realigned(2048 * argc); });
	return 0;
}
