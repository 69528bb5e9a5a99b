// SPDX-License-Identifier: GPL-2.0
/* Callchains where the stack is not what it seems: return probes, and the kernel's own workers. */
#include <elf.h>
#include <linux/io_uring.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "check.h"

#define UPROBE_EVENTS "/sys/kernel/tracing/uprobe_events"
#define CALLS	      10
#define FAULTS	      1

/* The linker's name for the start of this file in memory. */
extern const Elf64_Ehdr __ehdr_start;

static __u64 return_address;

static __attribute__((noinline)) void faulting(void)
{
	touch_pages(FAULTS);
	__asm__ volatile("");
}

/* Before it is probed, it learns where it returns to. */
static __attribute__((noinline)) void probed(void)
{
	if (!return_address)
		return_address = (unsigned long)__builtin_return_address(0);
	faulting();
	__asm__ volatile("");
}

static __attribute__((noinline)) void call_probed(void)
{
	probed();
	__asm__ volatile("");
}

static bool add_uprobe_command(const char *command)
{
	int fd = open(UPROBE_EVENTS, O_WRONLY | O_APPEND);
	bool done = fd >= 0 && write(fd, command, strlen(command)) > 0;

	close(fd);
	return done;
}

static bool chain_has(const struct record *record, __u64 address)
{
	for (__u64 i = 0; i < record->nr_callchain; i++) {
		if (record->callchain[i] == address)
			return true;
	}
	return false;
}

TEST(return_probe_does_not_hide_the_caller)
{
	struct perf_event_attr faults = event_attr(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS);
	const char *enable = "/sys/kernel/tracing/events/perfx_test/returns/enable";
	char command[128];
	int whole = 0;

	OPEN_CHANNEL(ROOMY_RING, 0);
	snprintf(command, sizeof(command), "r:perfx_test/returns /proc/%d/exe:%#lx\n", getpid(),
		 (unsigned long)probed - (unsigned long)&__ehdr_start);
	call_probed();
	SKIP_UNLESS(add_uprobe_command(command), "needs CONFIG_UPROBE_EVENTS");
	EXPECT_TRUE(write_text(enable, "1"));

	faults.sample_type |= PERF_SAMPLE_CALLCHAIN;
	EXPECT_EQ(0, channel_watch_self(&channel, &faults));
	for (int i = 0; i < CALLS; i++)
		call_probed();
	EXPECT_EQ(0, channel_collect(&channel));
	EXPECT_TRUE(write_text(enable, "0"));
	EXPECT_TRUE(add_uprobe_command("-:perfx_test/returns\n"));

	for_each_record(&channel, record)
		whole += chain_has(record, return_address);
	EXPECT_LE(CALLS * FAULTS, whole);
}

#ifdef __x86_64__
#define FAR_FRAMES 2
#define FAR_CALLER 0x123450UL

/* Meanwhile its caller seems to have been called from @frame, as a coroutine's may be. */
static __attribute__((noinline)) void fault_below(const unsigned long *frame)
{
	const unsigned long *volatile *link = __builtin_frame_address(0);
	const unsigned long *real = *link;

	*link = frame;
	faulting();
	*link = real;
}

TEST(frames_are_followed_to_other_stacks_and_no_further)
{
	struct perf_event_attr faults = event_attr(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS);
	static unsigned long in_data[2] = { 1, FAR_CALLER };
	unsigned long *mapped = (unsigned long *)touch_pages(2);
	const unsigned long untouched = (unsigned long)mapped + getpagesize();
	const unsigned long ends[] = { 0, 200, untouched, 1UL << 46, 1UL << 55, -8UL };
	int whole = 0;

	OPEN_CHANNEL(ROOMY_RING, 0);
	ASSERT_EQ(0, madvise((void *)untouched, getpagesize(), MADV_DONTNEED));
	in_data[0] = (unsigned long)mapped;
	mapped[1] = FAR_CALLER + 1;
	faults.sample_type |= PERF_SAMPLE_CALLCHAIN;
	ASSERT_EQ(0, channel_watch_self(&channel, &faults));
	for (size_t i = 0; i < ARRAY_SIZE(ends); i++) {
		mapped[0] = ends[i];
		fault_below(in_data);
	}
	ASSERT_EQ(0, channel_collect(&channel));

	for_each_record(&channel, record) {
		if (!chain_has(record, FAR_CALLER))
			continue;
		whole++;
		EXPECT_EQ(FAR_CALLER, record->callchain[record->nr_callchain - FAR_FRAMES]);
		EXPECT_EQ(FAR_CALLER + 1, record->callchain[record->nr_callchain - 1]);
	}
	EXPECT_LE((int)ARRAY_SIZE(ends) * FAULTS, whole);
}
#endif

/* io_uring's polling thread shares our memory, as vhost's do, but never runs in user mode. */
TEST(worker_of_a_process_has_no_user_frames)
{
	struct perf_event_attr clock = event_attr(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK);
	struct io_uring_params params = { .flags = IORING_SETUP_SQPOLL, .sq_thread_idle = 500 };
	int seen = 0, ring;

	OPEN_CHANNEL(ROOMY_RING, 0);
	clock.sample_period = 5 * NSEC_PER_MSEC;
	clock.sample_type |= PERF_SAMPLE_CALLCHAIN;
	clock.exclude_idle = 1;
	ASSERT_EQ(0, channel_add(&channel, &clock));
	ring = (int)syscall(SYS_io_uring_setup, 1, &params);
	SKIP_UNLESS(ring >= 0, "needs CONFIG_IO_URING");
	/* It polls for a while after each time that it is woken. */
	for (int i = 0; i < 10; i++) {
		syscall(SYS_io_uring_enter, ring, 0, 0, IORING_ENTER_SQ_WAKEUP, NULL, 0);
		usleep(100000);
	}
	ASSERT_EQ(0, channel_collect(&channel));
	SKIP_UNLESS(params.features & IORING_FEAT_NATIVE_WORKERS, "needs Linux 5.12");

	for_each_record(&channel, record) {
		if (record->pid != (__u32)getpid() || record->tid == record->pid)
			continue;
		seen++;
		EXPECT_FALSE(chain_has(record, PERF_CONTEXT_USER));
	}
	EXPECT_LT(0, seen);
}

TEST_HARNESS_MAIN
