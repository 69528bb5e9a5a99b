// SPDX-License-Identifier: GPL-2.0
/* Event sources, their modifiers, groups, and the refusal of what is not delivered. */
#include <glob.h>

#include "check.h"
#include "progs/job.h"

#define PAGES	 200
#define SLEEPS	 20
#define SPIN_MS	 200
#define INTERVAL NSEC_PER_MSEC

static struct perf_event_attr software(__u64 config)
{
	return event_attr(PERF_TYPE_SOFTWARE, config);
}

static size_t count_faults(int event, const char *pages)
{
	size_t count = 0;

	for_each_record(&channel, record)
		count += record->event == event &&
			 record->addr - (unsigned long)pages < (size_t)PAGES * getpagesize();
	return count;
}

static size_t count_in_mode(int event, __u16 mode)
{
	size_t count = 0;

	for_each_record(&channel, record)
		count += record->event == event &&
			 (record->header.misc & PERF_RECORD_MISC_CPUMODE_MASK) == mode;
	return count;
}

TEST(faults_are_exact_and_have_addresses)
{
	struct perf_event_attr all = software(PERF_COUNT_SW_PAGE_FAULTS);
	struct perf_event_attr minor = software(PERF_COUNT_SW_PAGE_FAULTS_MIN);
	struct perf_event_attr major = software(PERF_COUNT_SW_PAGE_FAULTS_MAJ);
	const char *pages;

	OPEN_CHANNEL(ROOMY_RING, 0);
	ASSERT_EQ(0, channel_watch_self(&channel, &all));
	ASSERT_EQ(1, channel_add(&channel, &minor));
	ASSERT_EQ(2, channel_add(&channel, &major));
	pages = touch_pages(PAGES);
	ASSERT_EQ(0, channel_collect(&channel));

	EXPECT_EQ(PAGES, count_faults(0, pages));
	EXPECT_EQ(PAGES, count_faults(1, pages));
	EXPECT_EQ(0, count_faults(2, pages));
}

/* The stock kernel would sample every hit here, because the event has the PERIOD field. */
TEST(period_thins_a_tracepoint)
{
	struct perf_event_attr attr = marker_attr();

	OPEN_CHANNEL(ROOMY_RING, 0);
	attr.sample_period = 10;
	ASSERT_EQ(0, channel_watch_self(&channel, &attr));
	call_marker(1000);
	ASSERT_EQ(0, channel_collect(&channel));

	/* Older kernels start a tracepoint two periods in debt. */
	ASSERT_BETWEEN(100, 102, count_samples(&channel, 0, gettid()));
	for_each_record(&channel, record)
		ASSERT_EQ(10, record->period);
}

TEST(tracepoint_has_its_raw_data)
{
	struct perf_event_attr attr = marker_attr();
	__u64 next = 0, argument;

	OPEN_CHANNEL(ROOMY_RING, 0);
	ASSERT_EQ(0, channel_watch_self(&channel, &attr));
	call_marker(100);
	ASSERT_EQ(0, channel_collect(&channel));

	ASSERT_EQ(100, channel.nr_records);
	for_each_record(&channel, record) {
		ASSERT_EQ(attr.config, *(const __u16 *)record->raw);
		memcpy(&argument, record->raw + MARKER_ARGUMENT_OFFSET, sizeof(argument));
		ASSERT_EQ(next++, argument);
	}
}

/* A late timer skips samples, so only the upper bound is tight. */
TEST(clocks_sample_by_period_and_by_frequency)
{
	struct perf_event_attr by_period = software(PERF_COUNT_SW_CPU_CLOCK);
	struct perf_event_attr by_freq = software(PERF_COUNT_SW_TASK_CLOCK);
	__u64 most = clock_ns(CLOCK_MONOTONIC);

	OPEN_CHANNEL(ROOMY_RING, 0);
	by_period.sample_period = INTERVAL;
	by_freq.freq = 1;
	by_freq.sample_freq = NSEC_PER_SEC / INTERVAL;
	ASSERT_EQ(0, channel_watch_self(&channel, &by_period));
	ASSERT_EQ(1, channel_add(&channel, &by_freq));
	spin(SPIN_MS);
	ASSERT_EQ(0, channel_collect(&channel));
	most = (clock_ns(CLOCK_MONOTONIC) - most) / INTERVAL + 1;

	ASSERT_BETWEEN(2, most, count_samples(&channel, 0, gettid()));
	ASSERT_BETWEEN(2, most, count_samples(&channel, 1, gettid()));
	for_each_record(&channel, record)
		ASSERT_EQ(INTERVAL, record->period);
}

TEST(user_and_kernel_modifiers)
{
	struct perf_event_attr user = software(PERF_COUNT_SW_PAGE_FAULTS);
	struct perf_event_attr kernel = user;
	size_t size = (size_t)PAGES * getpagesize();
	char *by_kernel = touch_pages(PAGES);
	const char *by_user;

	OPEN_CHANNEL(ROOMY_RING, 0);
	user.exclude_kernel = 1;
	kernel.exclude_user = 1;
	ASSERT_EQ(0, madvise(by_kernel, size, MADV_DONTNEED));
	ASSERT_EQ(0, channel_watch_self(&channel, &user));
	ASSERT_EQ(1, channel_add(&channel, &kernel));
	by_user = touch_pages(PAGES);
	ASSERT_EQ(size, (size_t)read(open("/dev/zero", O_RDONLY), by_kernel, size));
	ASSERT_EQ(0, channel_collect(&channel));

	EXPECT_EQ(PAGES, count_faults(0, by_user));
	EXPECT_EQ(0, count_faults(1, by_user));
	EXPECT_EQ(0, count_faults(0, by_kernel));
	EXPECT_EQ(PAGES, count_faults(1, by_kernel));
	EXPECT_EQ(0, count_in_mode(0, PERF_RECORD_MISC_KERNEL));
	EXPECT_EQ(0, count_in_mode(1, PERF_RECORD_MISC_USER));
}

TEST(migrations_are_counted)
{
	struct perf_event_attr attr = software(PERF_COUNT_SW_CPU_MIGRATIONS);

	NEEDS_CPUS(2);
	OPEN_CHANNEL(ROOMY_RING, 0);
	pin_to(0);
	ASSERT_EQ(0, channel_watch_self(&channel, &attr));
	for (int i = 1; i <= 10; i++)
		pin_to(i % 2);
	ASSERT_EQ(0, channel_collect(&channel));
	EXPECT_EQ(10, count_samples(&channel, 0, gettid()));
}

/* As from the stock kernel: the sample, then the switch out, then the switch in. */
TEST(switch_sample_precedes_its_records)
{
	struct perf_event_attr attr = software(PERF_COUNT_SW_CONTEXT_SWITCHES);
	size_t blocked = 0;

	OPEN_CHANNEL(ROOMY_RING, 0);
	pin_to(0);
	attr.context_switch = 1;
	attr.disabled = 1;
	ASSERT_EQ(0, channel_watch_self(&channel, &attr));
	ASSERT_EQ(0, channel_start(&channel, 0));
	for (int i = 0; i < SLEEPS; i++)
		usleep(5000);
	ASSERT_EQ(0, channel_collect(&channel));

	ASSERT_EQ(0, channel.nr_records % 3);
	for (const struct record *r = channel.records; r < channel.records + channel.nr_records;
	     r += 3) {
		ASSERT_EQ(PERF_RECORD_SAMPLE, r[0].header.type);
		ASSERT_EQ(PERF_RECORD_SWITCH, r[1].header.type);
		ASSERT_NE(0, r[1].header.misc & PERF_RECORD_MISC_SWITCH_OUT);
		ASSERT_EQ(PERF_RECORD_SWITCH, r[2].header.type);
		ASSERT_EQ(0, r[2].header.misc);
		blocked += !(r[1].header.misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT);
	}
	/* A sleep that a stalled machine overtakes does not block. */
	EXPECT_LE(SLEEPS / 4, blocked);
}

TEST(callchain_honours_depth_and_exclusions)
{
	struct perf_event_attr attr = tracepoint_attr("task/task_rename");

	OPEN_CHANNEL(ROOMY_RING, 0);
	attr.sample_type |= PERF_SAMPLE_CALLCHAIN;
	attr.sample_max_stack = 1;
	ASSERT_EQ(0, channel_watch_self(&channel, &attr));
	attr.exclude_callchain_kernel = 1;
	ASSERT_EQ(1, channel_add(&channel, &attr));
	attr.exclude_callchain_user = 1;
	ASSERT_EQ(2, channel_add(&channel, &attr));
	ASSERT_TRUE(write_text("/proc/self/comm", "renamed"));
	ASSERT_EQ(0, channel_collect(&channel));

	ASSERT_EQ(3, channel.nr_records);
	for_each_record(&channel, record) {
		ASSERT_EQ(record->event == 2 ? 0U : 2U, record->nr_callchain);
		if (record->event != 2)
			ASSERT_EQ(record->event ? PERF_CONTEXT_USER : PERF_CONTEXT_KERNEL,
				  record->callchain[0]);
	}
}

TEST(a_32_bit_program_can_call_and_be_unwound)
{
	struct perf_event_attr attr = software(PERF_COUNT_SW_PAGE_FAULTS);
	struct child child = child_start(run_program, (char *[]){ "./caller32", NULL });
	__u64 deepest = 0;

	OPEN_CHANNEL(ROOMY_RING, 0);
	attr.sample_type |= PERF_SAMPLE_CALLCHAIN;
	attr.disabled = 1;
	attr.enable_on_exec = 1;
	attr.exclude_kernel = 1;
	ASSERT_EQ(0, channel_follow(&channel, PERFX_SCOPE_PROCESSES, child.pid));
	ASSERT_EQ(0, channel_add(&channel, &attr));
	ASSERT_EQ(0, child_finish(&child));
	ASSERT_EQ(0, channel_collect(&channel));

	for_each_record(&channel, record)
		deepest = record->nr_callchain > deepest ? record->nr_callchain : deepest;
	/* The marker, the fault, a return address for each call, and one word above _start. */
	ASSERT_BETWEEN(2 + JOB_DEPTH, 4 + JOB_DEPTH, deepest);
}

TEST(every_clock_stamps_records)
{
	static const clockid_t clocks[] = { CLOCK_MONOTONIC, CLOCK_MONOTONIC_RAW, CLOCK_REALTIME,
					    CLOCK_BOOTTIME };
	struct perf_event_attr attr = marker_attr();

	for (size_t i = 0; i < ARRAY_SIZE(clocks); i++) {
		__u64 before = clock_ns(clocks[i]);

		OPEN_CHANNEL(1, 0);
		attr.clockid = clocks[i];
		ASSERT_EQ(0, channel_watch_self(&channel, &attr));
		call_marker(1);
		ASSERT_EQ(0, channel_collect(&channel));
		ASSERT_EQ(1, channel.nr_records);
		ASSERT_BETWEEN(before, clock_ns(clocks[i]), channel.records->time);
	}
}

TEST(groups_start_and_stop_together)
{
	struct perf_event_attr leader = marker_attr(), member = leader;

	OPEN_CHANNEL(ROOMY_RING, 0);
	leader.disabled = 1;
	ASSERT_EQ(0, channel_add(&channel, &leader));
	ASSERT_EQ(1, channel_add_as(&channel, &member, PERFX_EVENT_MEMBER, 0));
	ASSERT_EQ(2, channel_add(&channel, &leader));
	ASSERT_EQ(3, channel_add_as(&channel, &member, PERFX_EVENT_MEMBER, 2));
	EXPECT_EQ(-EINVAL, channel_add_as(&channel, &member, PERFX_EVENT_MEMBER, 3));

	call_marker(1);
	ASSERT_EQ(0, channel_start(&channel, 0));
	call_marker(2);
	ASSERT_EQ(0, channel_start(&channel, 3));
	call_marker(4);
	ASSERT_EQ(0, channel_stop(&channel, 1));
	call_marker(8);
	ASSERT_EQ(0, channel_collect(&channel));

	for (int event = 0; event < 4; event++)
		EXPECT_EQ(event < 2 ? 6U : 12U, count_samples(&channel, event, gettid()));
}

/* A core PMU is named "cpu", or else lists its CPUs. */
static bool has_pmu(void)
{
	glob_t found;
	bool any = !glob("/sys/bus/event_source/devices/{cpu,*/cpus}", GLOB_BRACE, NULL, &found);

	globfree(&found);
	return any;
}

TEST(hardware_counter_samples_or_is_refused_clearly)
{
	static const __u32 types[] = { PERF_TYPE_HARDWARE, PERF_TYPE_HW_CACHE, PERF_TYPE_RAW };
	struct perf_event_attr attr = event_attr(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES);

	OPEN_CHANNEL(ROOMY_RING, 0);
	attr.sample_period = 1000000;
	if (has_pmu() && !channel_watch_self(&channel, &attr)) {
		spin(SPIN_MS);
		ASSERT_EQ(0, channel_collect(&channel));
		EXPECT_LT(0, count_samples(&channel, 0, gettid()));
		return;
	}
	for (size_t i = 0; i < ARRAY_SIZE(types); i++) {
		attr.type = types[i];
		EXPECT_EQ(-ENOENT, channel_add(&channel, &attr));
		EXPECT_STREQ("config: this machine has no such hardware counter", channel.reason);
	}
}

#define EXPECT_REFUSAL(error, name, change)                                        \
	do {                                                                       \
		struct perf_event_attr attr = software(PERF_COUNT_SW_PAGE_FAULTS); \
		change;                                                            \
		EXPECT_EQ(-(error), channel_add(&channel, &attr));                 \
		channel.reason[strcspn(channel.reason, ":")] = '\0';               \
		EXPECT_STREQ(name, channel.reason);                                \
	} while (0)
#define EXPECT_UNSUPPORTED(member) EXPECT_REFUSAL(EOPNOTSUPP, #member, attr.member = 1)
#define EXPECT_NO_FIELD(bit)	   EXPECT_REFUSAL(EOPNOTSUPP, #bit, attr.sample_type |= (bit))

TEST(what_is_not_implemented_is_refused_by_name)
{
	OPEN_CHANNEL(0, 0);
	EXPECT_UNSUPPORTED(pinned);
	EXPECT_UNSUPPORTED(exclusive);
	EXPECT_UNSUPPORTED(inherit_stat);
	EXPECT_UNSUPPORTED(namespaces);
	EXPECT_UNSUPPORTED(bpf_event);
	EXPECT_UNSUPPORTED(aux_output);
	EXPECT_UNSUPPORTED(cgroup);
	EXPECT_UNSUPPORTED(text_poke);
	EXPECT_UNSUPPORTED(build_id);
	EXPECT_UNSUPPORTED(sigtrap);
	EXPECT_UNSUPPORTED(bp_type);
	EXPECT_UNSUPPORTED(config1);
	EXPECT_UNSUPPORTED(branch_sample_type);
	EXPECT_UNSUPPORTED(sample_regs_intr);
	EXPECT_UNSUPPORTED(aux_watermark);
	EXPECT_NO_FIELD(PERF_SAMPLE_READ);
	EXPECT_NO_FIELD(PERF_SAMPLE_BRANCH_STACK);
	EXPECT_NO_FIELD(PERF_SAMPLE_WEIGHT);
	EXPECT_NO_FIELD(PERF_SAMPLE_DATA_SRC);
	EXPECT_NO_FIELD(PERF_SAMPLE_REGS_INTR);
	EXPECT_NO_FIELD(PERF_SAMPLE_WEIGHT_STRUCT);
	EXPECT_REFUSAL(EOPNOTSUPP, "PERF_FORMAT_GROUP", attr.read_format = PERF_FORMAT_GROUP);
#ifndef __x86_64__
	EXPECT_REFUSAL(EOPNOTSUPP, "type", attr.type = PERF_TYPE_BREAKPOINT);
#endif
	EXPECT_REFUSAL(EOPNOTSUPP, "config", attr.config = PERF_COUNT_SW_BPF_OUTPUT);
}

TEST(wrong_values_are_refused_by_name)
{
	struct perf_event_attr first = software(PERF_COUNT_SW_DUMMY);

	OPEN_CHANNEL(0, 0);
#ifdef __x86_64__
	EXPECT_REFUSAL(EINVAL, "bp_addr", attr.type = PERF_TYPE_BREAKPOINT);
#endif
	EXPECT_REFUSAL(EINVAL, "sample_type", attr.sample_type = 1ULL << 63);
	EXPECT_REFUSAL(EINVAL, "sample_period", attr.sample_period = 0);
	EXPECT_REFUSAL(EINVAL, "sample_period", attr.sample_period = 1ULL << 63);
	EXPECT_REFUSAL(EINVAL, "sample_freq", (attr.freq = 1, attr.sample_freq += PERFX_MAX_FREQ));
	EXPECT_REFUSAL(EINVAL, "sample_max_stack", attr.sample_max_stack = PERFX_MAX_STACK + 1);
	EXPECT_REFUSAL(EINVAL, "sample_regs_user", attr.sample_type |= PERF_SAMPLE_REGS_USER);
	EXPECT_REFUSAL(EINVAL, "sample_stack_user",
		       (attr.sample_type |= PERF_SAMPLE_STACK_USER, attr.sample_stack_user = 12));
	EXPECT_REFUSAL(EINVAL, "clockid", attr.clockid = CLOCK_THREAD_CPUTIME_ID);
	EXPECT_REFUSAL(EINVAL, "enable_on_exec", attr.enable_on_exec = 1);
	EXPECT_REFUSAL(ENOENT, "config", attr.config = 1000);
	EXPECT_REFUSAL(ENOENT, "config", attr = event_attr(PERF_TYPE_TRACEPOINT, 50000));

	/* None of those has used up a handle. */
	ASSERT_EQ(0, channel_add(&channel, &first));
	EXPECT_REFUSAL(EINVAL, "use_clockid", attr.use_clockid = 0);
}

TEST_HARNESS_MAIN
