// SPDX-License-Identifier: GPL-2.0
/*
 * Instructions for each event, through perfx, perf_event_open() and ftrace. It runs in a guest
 * whose nanosecond is one instruction. The least of many loops is one that no interrupt fell in.
 * It exits with 1 if a target is missed.
 */
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "selftests/device/channel.h"
#include "selftests/device/system.h"

#define EVENTS	   200
#define LOOPS	   40
#define RING_PAGES 256

#define STRING(number) #number
#define TEXT(number)   STRING(number)

#define PLAIN_TARGET	 0.5 /* of what perf adds above the floor */
#define CALLCHAIN_TARGET 1.0
#define DRIVER_TARGET	 300 /* instructions */
#define CALLCHAIN_LIMIT	 1600 /* instructions for the tracepoint, with the floor */

#define TRACEPOINT    "syscalls/sys_enter_getppid"
#define FTRACE_SWITCH "/sys/kernel/tracing/events/" TRACEPOINT "/enable"

#define FIELDS                                                                          \
	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | \
	 PERF_SAMPLE_CPU)

enum listener {
	NOBODY_LISTENS,
	COUNTING,
	STOCK,
	PERFX_THREAD,
	PERFX_SYSTEM
};

/* Causes EVENTS events, and returns the nanoseconds that they took. */
typedef __u64 (*loop_t)(void);

struct trial {
	loop_t loop;
	struct perf_event_attr attr;
	enum listener listener;
	double *result; /* shared with the parent */
};

static struct channel channel;

static __u64 fault_loop(void)
{
	static char *pages;
	size_t page = getpagesize();
	__u64 start;

	pages = pages ?: touch_pages(EVENTS);
	madvise(pages, EVENTS * page, MADV_DONTNEED);
	start = clock_ns(CLOCK_MONOTONIC);
	/* Reads, which map the zero page and so leave the allocator out. */
	for (size_t i = 0; i < EVENTS; i++)
		(void)((volatile char *)pages)[i * page];
	return clock_ns(CLOCK_MONOTONIC) - start;
}

static __u64 syscall_loop(void)
{
	__u64 start = clock_ns(CLOCK_MONOTONIC);

	for (int i = 0; i < EVENTS; i++)
		syscall(SYS_getppid);
	return clock_ns(CLOCK_MONOTONIC) - start;
}

static __u64 driver_loop(void)
{
	__u64 start = clock_ns(CLOCK_MONOTONIC);

	if (!set_parameter("perfx_example", "emit", TEXT(EVENTS)))
		die("perfx_example");
	return clock_ns(CLOCK_MONOTONIC) - start;
}

static int listen(enum listener listener, struct perf_event_attr *attr)
{
	switch (listener) {
	case COUNTING:
		attr->sample_period = 0;
		return channel_open_stock(&channel, attr, 0, RING_PAGES);
	case STOCK:
		return channel_open_stock(&channel, attr, 0, RING_PAGES);
	case PERFX_THREAD:
		return channel_open(&channel, RING_PAGES, 0) ?: channel_watch_self(&channel, attr);
	case PERFX_SYSTEM:
		return channel_open(&channel, RING_PAGES, 0) ?: channel_add(&channel, attr);
	default:
		return 0;
	}
}

static void count_sample(const struct record *record, void *count)
{
	*(size_t *)count += record->header.type == PERF_RECORD_SAMPLE;
}

static int run_trial(void *data)
{
	struct trial *trial = data;
	__u64 least = ~0ULL;
	size_t samples = 0;

	if (listen(trial->listener, &trial->attr))
		die("cannot add the event");
	/* These samples are not laid out as the tests' are, so have them counted, not parsed. */
	channel.nr_events = 0;

	for (int i = 0; i < LOOPS; i++) {
		__u64 took = trial->loop();

		least = took < least ? took : least;
		channel_drain(&channel, count_sample, &samples);
	}
	*trial->result = (double)least / EVENTS;
	return trial->listener > COUNTING && samples < (size_t)LOOPS * EVENTS;
}

/* In a process of its own, whose end takes the event away. */
static double measure(loop_t loop, const struct perf_event_attr *attr, enum listener listener)
{
	static double *result;
	struct trial trial = { loop, *attr, listener, NULL };
	struct child child;

	result = result ?:
			  mmap(NULL, sizeof(*result), PROT_READ | PROT_WRITE,
			       MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	trial.result = result;
	trial.attr.use_clockid = 0;
	trial.attr.clockid = 0;
	child = child_start(run_trial, &trial);
	if (child_finish(&child))
		die("a trial failed, or lost samples");
	return *result;
}

static const char *verdict(bool met)
{
	return met ? "met" : "MISSED";
}

static bool compare(const char *name, loop_t loop, struct perf_event_attr attr, bool callchain)
{
	double target = callchain ? CALLCHAIN_TARGET : PLAIN_TARGET;
	double idle, floor, stock, ours, ratio;

	attr.sample_type = FIELDS | (attr.sample_type & PERF_SAMPLE_RAW) |
			   (callchain ? PERF_SAMPLE_CALLCHAIN : 0);
	idle = measure(loop, &attr, NOBODY_LISTENS);
	floor = measure(loop, &attr, COUNTING);
	stock = measure(loop, &attr, STOCK) - floor;
	ours = measure(loop, &attr, PERFX_THREAD) - floor;
	ratio = ours / stock;

	printf("%-18s %-10s %6.0f %6.0f %6.0f %6.2f  at most %.1f: %s\n", name,
	       callchain ? "callchain" : "", floor - idle, stock, ours, ratio, target,
	       verdict(ratio <= target));
	return ratio <= target;
}

static double measure_ftrace(const struct perf_event_attr *attr)
{
	double cost;

	if (!write_text(FTRACE_SWITCH, "1"))
		die(FTRACE_SWITCH);
	cost = measure(syscall_loop, attr, NOBODY_LISTENS);
	write_text(FTRACE_SWITCH, "0");
	return cost;
}

/* All that each adds to an untraced call. */
static bool compare_with_ftrace(struct perf_event_attr attr)
{
	const double idle = measure(syscall_loop, &attr, NOBODY_LISTENS);
	const double ftrace = measure_ftrace(&attr) - idle;
	double stock, ours;
	bool met;

	printf("\n%-29s %6s %6s %6s  target\n", "above an untraced getppid", "ftrace", "perf",
	       "perfx");
	attr.sample_type = FIELDS | PERF_SAMPLE_RAW;
	stock = measure(syscall_loop, &attr, STOCK) - idle;
	ours = measure(syscall_loop, &attr, PERFX_THREAD) - idle;
	met = ours < ftrace;
	printf("%-29s %6.0f %6.0f %6.0f  under ftrace: %s\n", "plain", ftrace, stock, ours,
	       verdict(met));
	attr.sample_type |= PERF_SAMPLE_CALLCHAIN;
	stock = measure(syscall_loop, &attr, STOCK) - idle;
	ours = measure(syscall_loop, &attr, PERFX_THREAD) - idle;
	printf("%-29s %6s %6.0f %6.0f  at most %d: %s\n", "with a callchain", "", stock, ours,
	       CALLCHAIN_LIMIT, verdict(ours <= CALLCHAIN_LIMIT));
	return met && ours <= CALLCHAIN_LIMIT;
}

static bool driver_event(const char *scope, enum listener listener)
{
	struct perfx_driver_schema schema;
	struct perf_event_attr attr;
	double cost;

	if (channel_open(&channel, 0, 0))
		die(PERFX_DEVICE);
	attr = driver_attr(&channel, "example", "rx", &schema);
	attr.sample_type = FIELDS | PERF_SAMPLE_RAW;
	cost = measure(driver_loop, &attr, listener) - measure(driver_loop, &attr, NOBODY_LISTENS);

	printf("driver, %2u bytes   %-10s %20.0f %7s at most %d: %s\n", schema.payload_size, scope,
	       cost, "", DRIVER_TARGET, verdict(cost <= DRIVER_TARGET));
	return cost <= DRIVER_TARGET;
}

static bool flight_event(void)
{
	const struct perf_event_attr none = {};
	double cost = -measure(driver_loop, &none, NOBODY_LISTENS);

	if (!set_parameter("perfx", "flight", "example:rx"))
		die("flight");
	cost += measure(driver_loop, &none, NOBODY_LISTENS);
	set_parameter("perfx", "flight", "off");

	printf("driver, 16 bytes   %-10s %20.0f %7s at most %d: %s\n", "flight", cost, "",
	       DRIVER_TARGET, verdict(cost <= DRIVER_TARGET));
	return cost <= DRIVER_TARGET;
}

int main(void)
{
	struct perf_event_attr faults = event_attr(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS);
	struct perf_event_attr calls = tracepoint_attr(TRACEPOINT);
	bool met = true;

	setvbuf(stdout, NULL, _IOLBF, 0);
	printf("%-29s %6s %6s %6s %6s  target\n", "instructions for each event", "floor", "+perf",
	       "+perfx", "ratio");
	for (int callchain = 0; callchain <= 1; callchain++) {
		met &= compare("page-faults", fault_loop, faults, callchain);
		met &= compare("sys_enter_getppid", syscall_loop, calls, callchain);
	}
	met &= driver_event("system", PERFX_SYSTEM);
	met &= driver_event("one thread", PERFX_THREAD);
	met &= flight_event();
	met &= compare_with_ftrace(calls);
	return met ? EXIT_SUCCESS : EXIT_FAILURE;
}
