// SPDX-License-Identifier: GPL-2.0
/* The programs of PERFX_IOC_SET_FILTER: which are refused, and what the others do. */
#include <sys/syscall.h>

#include "check.h"
#include "selftests/modules/nest.h"

#define NEST_CONTROL "/sys/kernel/debug/perfx_nest"
#define NEST_RING    4096

#define KEEP PERFX_FILTER_KEEP
#define DROP PERFX_FILTER_DROP

#define GLOB(from, at, bytes)                                                            \
	((struct perfx_filter_test){ PERFX_FILTER_##from, PERFX_FILTER_GLOB, KEEP, DROP, \
				     .offset = (at), .size = (bytes) })

/* The marker's argument is odd. */
static const struct perfx_filter_test odd = {
	.source = PERFX_FILTER_UNSIGNED,
	.op = PERFX_FILTER_ANY_BIT,
	.if_true = KEEP,
	.if_false = DROP,
	.offset = MARKER_ARGUMENT_OFFSET,
	.size = sizeof(long),
	.value = 1,
};

/* It starts with the glob "*". */
static const __u64 data[PERFX_MAX_FILTER_WORDS + 1] = { 1 };

static int set_program(__u32 handle, const struct perfx_filter_test *tests, __u32 nr_tests,
		       __u32 nr_words)
{
	return REQUEST(channel.fd, SET_FILTER, perfx_set_filter, .handle = handle,
		       .nr_tests = nr_tests, .nr_words = nr_words, .tests = (uintptr_t)tests,
		       .data = (uintptr_t)data);
}

static int set_test(__u32 handle, struct perfx_filter_test test)
{
	return set_program(handle, &test, 1, PERFX_GLOB_ROWS);
}

/* The result for @test with one member changed. */
#define SET_WITH(test, member, changed)                 \
	({                                              \
		struct perfx_filter_test copy = (test); \
		copy.member = (changed);                \
		set_test(0, copy);                      \
	})

static int call_markers(void *count)
{
	pin_to(0);
	call_marker((uintptr_t)count);
	return 0;
}

FIXTURE(marker)
{
	struct perf_event_attr attr;
};

FIXTURE_SETUP(marker)
{
	OPEN_CHANNEL(ROOMY_RING, 0);
	self->attr = marker_attr();
	pin_to(0);
}

FIXTURE_TEARDOWN(marker)
{
}

TEST_F(marker, malformed_tests_are_refused)
{
	const struct perfx_filter_test glob = GLOB(COMM, 0, 0);

	ASSERT_EQ(0, channel_add(&channel, &self->attr));
	EXPECT_EQ(-EINVAL, SET_WITH(odd, if_true, 0));
	EXPECT_EQ(-EINVAL, SET_WITH(odd, if_false, 1));
	EXPECT_EQ(-EINVAL, SET_WITH(odd, size, 0));
	EXPECT_EQ(-EINVAL, SET_WITH(odd, size, 3));
	EXPECT_EQ(-EINVAL, SET_WITH(odd, size, 16));
	EXPECT_EQ(-EINVAL, SET_WITH(odd, length, 1));
	EXPECT_EQ(-EINVAL, SET_WITH(odd, reserved[2], 1));
	EXPECT_EQ(-EINVAL, SET_WITH(odd, op, PERFX_FILTER_GLOB));
	EXPECT_EQ(-EINVAL, SET_WITH(odd, source, PERFX_FILTER_CPU));
	EXPECT_EQ(-EINVAL, SET_WITH(glob, source, PERFX_FILTER_REL_LOC + 1));
	EXPECT_EQ(-EINVAL, SET_WITH(glob, source, PERFX_FILTER_DATA_LOC));
	EXPECT_EQ(-EINVAL, SET_WITH(glob, op, PERFX_FILTER_LESS));
	EXPECT_EQ(-EINVAL, SET_WITH(glob, value, 1));
	EXPECT_EQ(-EINVAL, SET_WITH(glob, value, ~0ULL));
	EXPECT_EQ(-EINVAL, SET_WITH(glob, length, 64));
	EXPECT_EQ(0, set_test(0, glob));
	EXPECT_EQ(-EEXIST, set_test(0, odd));
}

TEST_F(marker, programs_are_capped)
{
	const __u32 most_globs = PERFX_MAX_FILTER_WORDS / PERFX_GLOB_ROWS;
	struct perfx_filter_test tests[PERFX_MAX_FILTER_TESTS + 1];

	ASSERT_EQ(0, channel_add(&channel, &self->attr));
	for (size_t i = 0; i < ARRAY_SIZE(tests); i++)
		tests[i] = GLOB(COMM, 0, 0);
	EXPECT_EQ(-EINVAL, set_program(0, tests, 0, 0));
	EXPECT_EQ(-EFAULT, set_program(0, NULL, 1, 0));
	EXPECT_EQ(-ENOSPC, set_program(0, &odd, 1, ARRAY_SIZE(data)));
	EXPECT_EQ(-ENOSPC, set_program(0, tests, most_globs + 1, PERFX_GLOB_ROWS));
	tests[0].length = PERFX_MAX_FILTER_STRING + 1;
	EXPECT_EQ(-EINVAL, set_program(0, tests, 1, PERFX_MAX_FILTER_WORDS));

	for (size_t i = 0; i < ARRAY_SIZE(tests); i++) {
		tests[i] = odd;
		tests[i].if_true = i + 1 < PERFX_MAX_FILTER_TESTS ? i + 1 : KEEP;
	}
	EXPECT_EQ(-ENOSPC, set_program(0, tests, ARRAY_SIZE(tests), 0));
	ASSERT_EQ(0, set_program(0, tests, PERFX_MAX_FILTER_TESTS, 0));
	call_marker(10);
	ASSERT_EQ(0, channel_collect(&channel));
	EXPECT_EQ(5, channel.nr_records);
}

TEST_F(marker, only_events_with_fields_and_a_period_take_one)
{
	struct perf_event_attr faults = event_attr(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS);

	EXPECT_EQ(-EINVAL, set_test(0, odd));
	ASSERT_EQ(0, channel_watch_self(&channel, &faults));
	EXPECT_EQ(-EINVAL, set_test(0, odd));
	self->attr.freq = 1;
	ASSERT_EQ(1, channel_add(&channel, &self->attr));
	EXPECT_EQ(-EOPNOTSUPP, set_test(1, odd));
	EXPECT_EQ(-EINVAL, set_test(PERFX_ALL, odd));
}

TEST_F(marker, it_can_be_set_on_a_running_event_and_drops_are_no_loss)
{
	ASSERT_EQ(0, channel_add(&channel, &self->attr));
	call_marker(10);
	ASSERT_EQ(0, set_test(0, odd));
	call_marker(10);
	ASSERT_EQ(0, channel_collect(&channel));
	EXPECT_EQ(10 + 5, channel.nr_records);
	EXPECT_EQ(0, channel_loss(&channel, 0, PERFX_ALL).samples);
}

TEST_F(marker, samples_need_no_raw_field)
{
	self->attr.sample_type &= ~PERF_SAMPLE_RAW;
	ASSERT_EQ(0, channel_watch_self(&channel, &self->attr));
	ASSERT_EQ(0, set_test(0, odd));
	call_marker(10);
	ASSERT_EQ(0, channel_collect(&channel));
	ASSERT_EQ(5, channel.nr_records);
	EXPECT_EQ(0, channel.records->raw_size);
}

/* The first child has inherited a counter by the time that the filter is set. */
TEST_F(marker, period_counts_matches_in_each_task)
{
	const struct perf_event_attr own =
		event_attr(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_EMULATION_FAULTS);
	struct child early, late;

	self->attr.sample_period = 10;
	self->attr.inherit = 1;
	ASSERT_EQ(0, channel_watch_self(&channel, &self->attr));
	/* At a task switch, the kernel trades the counters of two tasks that have all the same. */
	ASSERT_EQ(1, channel_add(&channel, &own));
	early = child_start(call_markers, (void *)59);
	ASSERT_EQ(0, set_test(0, odd));
	late = child_start(call_markers, (void *)60);
	call_marker(6);
	ASSERT_EQ(0, child_finish(&late));
	ASSERT_EQ(0, child_finish(&early));
	for (unsigned long i = 6; i < 100; i++)
		syscall(SYS_getpgid, i);
	ASSERT_EQ(0, channel_collect(&channel));

	EXPECT_EQ(5, count_samples(&channel, 0, gettid()));
	EXPECT_EQ(2, count_samples(&channel, 0, early.pid));
	EXPECT_EQ(3, count_samples(&channel, 0, late.pid));
	for_each_record(&channel, record) {
		EXPECT_EQ(10, record->period);
		EXPECT_EQ(19, record->raw[MARKER_ARGUMENT_OFFSET] % 20);
	}
}

/* Each test keeps all that it can read. The argument serves as the place of a string. */
TEST_F(marker, nothing_outside_the_data_is_read)
{
	const struct perfx_filter_test tests[] = {
		{ PERFX_FILTER_UNSIGNED, PERFX_FILTER_EQUAL, KEEP, KEEP, .offset = 0xffff,
		  .size = 8 },
		GLOB(CHARS, MARKER_ARGUMENT_OFFSET, 0xffff),
		GLOB(CHARS, 0xffff, 0),
		GLOB(DATA_LOC, MARKER_ARGUMENT_OFFSET, 4),
		GLOB(REL_LOC, MARKER_ARGUMENT_OFFSET, 4),
	};
	const __u32 places[] = { 4 << 16, 20 << 16, 0xffffU << 16, 1 << 16 | 0xffff };
	const size_t kept[] = { 0, 0, 0, 2, 1 };

	for (size_t i = 0; i < ARRAY_SIZE(tests); i++) {
		ASSERT_EQ(i, channel_add(&channel, &self->attr));
		ASSERT_EQ(0, set_test(i, tests[i]));
	}
	for (size_t i = 0; i < ARRAY_SIZE(places); i++)
		syscall(SYS_getpgid, (unsigned long)places[i]);
	ASSERT_EQ(0, channel_collect(&channel));
	for (size_t i = 0; i < ARRAY_SIZE(tests); i++)
		EXPECT_EQ(kept[i], count_samples(&channel, i, ANY));
}

static int write_nested(void *cpu)
{
	pin_to((int)(intptr_t)cpu);
	return !write_text(NEST_CONTROL, "50000");
}

/* All but the tasks' records are kept: those from softirqs, IRQs and, on x86, NMIs. */
TEST(it_runs_in_every_context)
{
	const __u16 offset =
		sizeof(struct perfx_driver_header) + offsetof(struct nest_record, context);
	struct perfx_filter_test tests[] = {
		GLOB(COMM, 0, 0),
		{ PERFX_FILTER_UNSIGNED, PERFX_FILTER_EQUAL, DROP, KEEP, offset,
		  sizeof(((struct nest_record *)NULL)->context), .value = NEST_TASK },
	};
	__u64 delivered[NEST_CONTEXTS] = {};
	struct perfx_driver_schema schema;
	struct perf_event_attr attr;
	char totals[128] = "", *at;
	struct child other;

	NEEDS_CPUS(2);
	OPEN_CHANNEL(NEST_RING, 0);
	load_module("perfx_nest");
	attr = driver_attr(&channel, "nest", "record", &schema);
	ASSERT_EQ(0, channel_add(&channel, &attr));
	tests[0].if_true = 1;
	ASSERT_EQ(0, set_program(0, tests, ARRAY_SIZE(tests), PERFX_GLOB_ROWS));
	other = child_start(write_nested, (void *)1);
	EXPECT_EQ(1, write(other.gate, "", 1));
	EXPECT_EQ(0, write_nested(NULL));
	EXPECT_EQ(other.pid, waitpid(other.pid, NULL, 0));
	EXPECT_EQ(0, channel_collect(&channel));
	EXPECT_TRUE(read_text(NEST_CONTROL, totals, sizeof(totals)));
	EXPECT_EQ(0, unload_module("perfx_nest"));

	for_each_record(&channel, record) {
		ASSERT_EQ(PERF_RECORD_SAMPLE, record->header.type);
		delivered[record->raw[offset] % NEST_CONTEXTS]++;
	}
	EXPECT_LT(0, strtoull(totals, &at, 10));
	EXPECT_EQ(0, delivered[NEST_TASK]);
	EXPECT_LT(0, delivered[NEST_IRQ]);
	for (int context = NEST_TASK + 1; context < NEST_CONTEXTS; context++) {
		TH_LOG("context %d: %llu", context, delivered[context]);
		EXPECT_EQ(strtoull(at, &at, 10), delivered[context]);
	}
}

TEST_HARNESS_MAIN
