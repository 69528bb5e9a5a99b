// SPDX-License-Identifier: GPL-2.0
/* read() on the device, and the parameters that choose what it records. */
#include "check.h"

#define RECORD_HEADER_ATTR    64
#define RECORD_FINISHED_ROUND 68
#define NAME_IN_MMAP	      32
#define NAME_IN_MMAP2	      64

static union {
	struct perf_event_header header;
	__u8 bytes[1 << 16];
	__u64 words[1];
} record;

static bool set(const char *name, const char *value)
{
	return set_parameter("perfx", name, value);
}

/* Reads in pieces of at most @piece bytes. */
static void read_fully(void *to, size_t size, size_t piece)
{
	while (size) {
		ssize_t got = read(channel.fd, to, size < piece ? size : piece);

		if (got <= 0)
			die("read");
		to += got;
		size -= got;
	}
}

static __u32 next_record(size_t piece)
{
	read_fully(&record, sizeof(record.header), piece);
	read_fully(record.words + 1, record.header.size - sizeof(record.header), piece);
	return record.header.type;
}

static bool read_pipe_header(size_t piece)
{
	read_fully(&record, 2 * sizeof(__u64), piece);
	return !memcmp(record.bytes, "PERFILE2", sizeof(__u64)) && record.words[1] == 16;
}

static const char *text_at(size_t offset)
{
	return (const char *)(record.words + 1) + offset;
}

static const struct perf_event_attr *record_attr(void)
{
	return (const void *)(record.words + 1);
}

static void skip_to_first_round(void)
{
	if (!read_pipe_header(SIZE_MAX))
		die("pipe header");
	while (next_record(SIZE_MAX) != RECORD_FINISHED_ROUND)
		;
}

FIXTURE(stream){};

FIXTURE_SETUP(stream)
{
	OPEN_CHANNEL(0, 0);
}

FIXTURE_TEARDOWN(stream)
{
	EXPECT_TRUE(set("event", "cpu-clock") && set("freq", "1000") && set("period", "0") &&
		    set("callchain", "0") && set("ring_pages", "128") && set("abi", "current"));
}

TEST_F(stream, attrs_then_maps_then_samples_in_three_byte_reads)
{
	bool has_name = false, has_program = false;

	ASSERT_TRUE(set("freq", "50"));
	ASSERT_TRUE(write_text("/proc/self/comm", "the-reader"));
	ASSERT_TRUE(read_pipe_header(3));
	ASSERT_EQ(RECORD_HEADER_ATTR, next_record(3));
	EXPECT_EQ(PERF_COUNT_SW_CPU_CLOCK, record_attr()->config);
	EXPECT_EQ(50, record_attr()->sample_freq);
	ASSERT_EQ(PERF_RECORD_MMAP, next_record(3));
	EXPECT_EQ(PERF_RECORD_MISC_KERNEL, record.header.misc);
	EXPECT_STREQ("[kernel.kallsyms]schedule", text_at(NAME_IN_MMAP));

	while (next_record(3) != PERF_RECORD_SAMPLE) {
		if (*(const pid_t *)text_at(0) != getpid())
			continue;
		if (record.header.type == PERF_RECORD_COMM)
			has_name = !strcmp(text_at(sizeof(__u64)), "the-reader");
		if (record.header.type == PERF_RECORD_MMAP2)
			has_program |= !!strstr(text_at(NAME_IN_MMAP2), "/stream_test");
	}
	EXPECT_TRUE(has_name);
	EXPECT_TRUE(has_program);
}

TEST_F(stream, large_reads_end_at_a_record)
{
	ssize_t size, at;

	ASSERT_TRUE(read_pipe_header(SIZE_MAX));
	for (int i = 0; i < 10; i++) {
		size = read(channel.fd, &record, 1001);
		ASSERT_LT(0, size);
		for (at = 0; at < size;)
			at += ((const struct perf_event_header *)(record.bytes + at))->size;
		ASSERT_EQ(size, at);
	}
}

TEST_F(stream, parameters_choose_events_rate_and_callchains)
{
	ASSERT_TRUE(set("event", "faults,cs\n") && set("period", "7") && set("callchain", "1"));
	ASSERT_TRUE(read_pipe_header(SIZE_MAX));
	for (int i = 0; i < 2; i++) {
		ASSERT_EQ(RECORD_HEADER_ATTR, next_record(SIZE_MAX));
		EXPECT_EQ((__u64)(i ? PERF_COUNT_SW_CONTEXT_SWITCHES : PERF_COUNT_SW_PAGE_FAULTS),
			  record_attr()->config);
		EXPECT_EQ(7, record_attr()->sample_period);
		EXPECT_FALSE(record_attr()->freq + 0);
		EXPECT_NE(0, record_attr()->sample_type & PERF_SAMPLE_CALLCHAIN);
	}
}

TEST_F(stream, old_abi_gives_an_old_stream)
{
	ASSERT_TRUE(set("abi", "2.6.37"));
	OPEN_CHANNEL(0, 0);
	ASSERT_TRUE(read_pipe_header(SIZE_MAX));
	ASSERT_EQ(RECORD_HEADER_ATTR, next_record(SIZE_MAX));
	EXPECT_EQ(PERF_SAMPLE_ID,
		  record_attr()->sample_type & (PERF_SAMPLE_ID | PERF_SAMPLE_IDENTIFIER));
	EXPECT_EQ(0, record_attr()->sample_id_all + 0);
	while (next_record(SIZE_MAX) != RECORD_FINISHED_ROUND)
		ASSERT_NE(PERF_RECORD_MMAP2, record.header.type);
}

TEST_F(stream, wrong_parameters_are_refused_and_change_nothing)
{
	char events[64];

	EXPECT_FALSE(set("event", "cs,nonsense"));
	EXPECT_FALSE(set("event", "cs,"));
	EXPECT_FALSE(set("event", "cs\nfaults"));
	EXPECT_FALSE(set("event", "cs,cs,cs,cs,cs,cs,cs,cs,cs"));
	EXPECT_FALSE(set("freq", "0"));
	EXPECT_FALSE(set("freq", "100001"));
	EXPECT_FALSE(set("period", "-1"));
	EXPECT_FALSE(set("ring_pages", "3"));
	EXPECT_FALSE(set("abi", "2.4"));
	ASSERT_TRUE(read_text("/sys/module/perfx/parameters/event", events, sizeof(events)));
	EXPECT_STREQ("cpu-clock\n", events);
}

/* A reader delivers a record only at the second round after it. */
TEST_F(stream, two_rounds_follow_the_last_event_before_idle)
{
	struct pollfd device = { .fd = channel.fd, .events = POLLIN };
	int rounds = -1;

	ASSERT_TRUE(set("event", "emulation-faults"));
	skip_to_first_round();
	ASSERT_TRUE(write_text("/proc/self/comm", "last-words"));
	while (rounds < 2) {
		ASSERT_EQ(1, poll(&device, 1, PATIENCE_MS));
		if (next_record(SIZE_MAX) == RECORD_FINISHED_ROUND && rounds >= 0)
			rounds++;
		else if (record.header.type == PERF_RECORD_COMM &&
			 !strcmp(text_at(sizeof(__u64)), "last-words"))
			rounds = 0;
	}

	/* With nothing to say, it says nothing. */
	ASSERT_EQ(0, fcntl(channel.fd, F_SETFL, O_NONBLOCK));
	while (read(channel.fd, &record, sizeof(record)) > 0)
		;
	EXPECT_EQ(EAGAIN, errno);
}

TEST_F(stream, loss_is_announced_without_a_later_record)
{
	const int renames = 1000;
	__u64 seen = 0;

	ASSERT_TRUE(set("event", "emulation-faults") && set("ring_pages", "1"));
	skip_to_first_round();
	for (int i = 0; i < renames; i++)
		ASSERT_TRUE(write_text("/proc/self/comm", "storm"));

	/* Other tasks' records can only add to the count. */
	while (seen < (__u64)renames) {
		struct pollfd device = { .fd = channel.fd, .events = POLLIN };

		ASSERT_EQ(1, poll(&device, 1, PATIENCE_MS));
		if (next_record(SIZE_MAX) == PERF_RECORD_LOST)
			seen += record.words[2];
		seen += record.header.type == PERF_RECORD_COMM;
	}
	EXPECT_LT(0, channel_loss(&channel, PERFX_ALL, PERFX_ALL).sideband);
}

TEST_F(stream, first_use_fixes_the_mode)
{
	ASSERT_TRUE(read_pipe_header(SIZE_MAX));
	EXPECT_EQ(-EBUSY, channel_start(&channel, PERFX_ALL));
	EXPECT_EQ(-EBUSY, REQUEST(channel.fd, OPEN_RING, perfx_open_ring, .nr_pages = 1));

	OPEN_CHANNEL(1, 0);
	EXPECT_EQ(-1, read(channel.fd, &record, sizeof(record)));
	EXPECT_EQ(EBUSY, errno);
}

TEST_HARNESS_MAIN
