// SPDX-License-Identifier: GPL-2.0
/*
 * work WHAT MS: spends that much CPU time in a known place.
 *
 *	spin	in leaf(), below middle() and outer()
 *	hop	the same, half on CPU 0 and half on CPU 1
 *	call	in getppid()
 *	draw	deep in the kernel, below getrandom()
 *	filter	in a BPF program called busy_filter
 *	watch	stores to the word at 0x10000000 100 times, and loads it 50 times
 */
#include <err.h>
#include <linux/bpf.h>
#include <sched.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define WATCHED	    ((void *)0x10000000)
#define FILTER_SIZE 2000

#ifdef __aarch64__
#define FRAME __attribute__((noipa, target("branch-protection=pac-ret")))
#elif defined(__clang__)
#define FRAME __attribute__((noinline))
#else
#define FRAME __attribute__((noipa))
#endif

/* Counts from the first call, since under emulation an exec alone can take that long. */
static bool has_used(long ms)
{
	static clock_t start;

	start = start ?: clock();
	return (clock() - start) / (CLOCKS_PER_SEC / 1000) >= ms;
}

/* Each ends in a barrier, so that its last call is no jump. */
static FRAME void leaf(void)
{
	for (int i = 0; i < 1000000; i++)
		__asm__ volatile("");
}

static FRAME void middle(void)
{
	leaf();
	__asm__ volatile("");
}

static FRAME void outer(long ms)
{
	while (!has_used(ms))
		middle();
}

static void hop(long ms)
{
	cpu_set_t cpus;

	for (int cpu = 0; cpu < 2; cpu++) {
		CPU_ZERO(&cpus);
		CPU_SET(cpu, &cpus);
		if (sched_setaffinity(0, sizeof(cpus), &cpus))
			err(EXIT_FAILURE, "CPU %d", cpu);
		outer(ms * (cpu + 1) / 2);
	}
}

static FRAME void call(long ms)
{
	while (!has_used(ms)) {
		for (int i = 0; i < 1000; i++)
			getppid();
	}
}

static FRAME void draw(long ms)
{
	static char bytes[1 << 16];

	while (!has_used(ms)) {
		if (syscall(SYS_getrandom, bytes, sizeof(bytes), 0) < 0)
			err(EXIT_FAILURE, "getrandom");
	}
}

/* It stores to its stack over and over, and drops the packet. */
static int load_filter(void)
{
	static struct bpf_insn code[FILTER_SIZE];
	union bpf_attr attr = {
		.prog_type = BPF_PROG_TYPE_SOCKET_FILTER,
		.insn_cnt = FILTER_SIZE,
		.insns = (uintptr_t)code,
		.license = (uintptr_t) "GPL",
		.prog_name = "busy_filter",
	};

	/* Before Linux 5.11 a program counts as locked memory, along with the user's perf rings. */
	setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){ RLIM_INFINITY, RLIM_INFINITY });
	code[0].code = BPF_ALU64 | BPF_MOV | BPF_K;
	for (int i = 1; i < FILTER_SIZE - 1; i++)
		code[i] = (struct bpf_insn){ BPF_STX | BPF_MEM | BPF_DW, BPF_REG_10, BPF_REG_0, -8,
					     0 };
	code[FILTER_SIZE - 1].code = BPF_JMP | BPF_EXIT;
	return (int)syscall(SYS_bpf, BPF_PROG_LOAD, &attr, sizeof(attr));
}

/* Not through a socket: under KASAN, nearly all of the time would go to sending packets. */
static void filter(long ms)
{
	static const char packet[64];
	const int program = load_filter();
	union bpf_attr attr;

	if (program < 0)
		err(EXIT_FAILURE, "cannot load the filter");
	puts("loaded");
	fflush(stdout);
	while (!has_used(ms)) {
		memset(&attr, 0, sizeof(attr));
		attr.test.prog_fd = program;
		attr.test.data_in = (uintptr_t)packet;
		attr.test.data_size_in = sizeof(packet);
		attr.test.repeat = 1000;
		if (syscall(SYS_bpf, BPF_PROG_TEST_RUN, &attr, sizeof(attr)))
			err(EXIT_FAILURE, "cannot run the filter");
	}
}

static FRAME void watch(long ms)
{
	volatile uint64_t *word = mmap(WATCHED, getpagesize(), PROT_READ | PROT_WRITE,
				       MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);

	if (word != WATCHED)
		errx(EXIT_FAILURE, "the address is taken");
	for (int i = 0; i < 100; i++)
		*word = i;
	for (int i = 0; i < 50; i++)
		(void)*word;
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(long ms);
	} kinds[] = { { "spin", outer }, { "hop", hop },       { "call", call },
		      { "draw", draw },	 { "filter", filter }, { "watch", watch } };

	for (size_t i = 0; argc == 3 && i < sizeof(kinds) / sizeof(*kinds); i++) {
		if (strcmp(argv[1], kinds[i].name) != 0)
			continue;
		kinds[i].run(strtol(argv[2], NULL, 10));
		return EXIT_SUCCESS;
	}
	errx(EXIT_FAILURE, "usage: work spin|hop|call|draw|filter|watch MS");
}
