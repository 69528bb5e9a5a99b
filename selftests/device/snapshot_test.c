// SPDX-License-Identifier: GPL-2.0
/* The ioctls that wait for no other CPU, and watches. */
#include <signal.h>
#include <stdint.h>

#include "check.h"

#define EXAMPLE	     "perfx_example"
#define STORM	     1000
#define SNAPSHOTS    200
#define LARGEST_PAGE 65536

static __u64 copy[LARGEST_PAGE / sizeof(__u64)];

static int take(struct perfx_ring_copy *arg)
{
	arg->size = sizeof(*arg);
	arg->data = (uintptr_t)copy;
	return request(channel.fd, PERFX_IOC_SNAPSHOT, arg);
}

/* Returns how many markers the copy has, or -1 unless their arguments count down from *@newest. */
static int count_markers(const struct perfx_ring_copy *arg, __u64 *newest)
{
	const char *at = (const char *)copy, *end = at + arg->data_size;
	struct record record;
	__u64 argument;
	int count = 0;

	for (; at < end && ((const struct perf_event_header *)at)->size <= end - at;
	     at += record.header.size) {
		channel_parse(&channel, (const void *)at, &record);
		/* There has been a pause. */
		if (record.header.type == PERF_RECORD_LOST)
			break;
		if (record.header.type != PERF_RECORD_SAMPLE || record.event)
			return -1;
		memcpy(&argument, record.raw + MARKER_ARGUMENT_OFFSET, sizeof(argument));
		if (!count)
			*newest = argument;
		if (argument != *newest - count++)
			return -1;
	}
	return count;
}

static int add_marker(void)
{
	struct perf_event_attr attr = marker_attr();

	attr.write_backward = 1;
	return channel_add(&channel, &attr);
}

TEST(snapshot_takes_what_is_new_and_loses_nothing)
{
	struct perfx_ring_copy arg = {};
	__u64 newest = 0;

	OPEN_CHANNEL(1, PERFX_RING_OVERWRITE);
	pin_to(0);
	ASSERT_EQ(0, add_marker());
	call_marker(STORM);
	ASSERT_EQ(0, take(&arg));
	EXPECT_LE(30, count_markers(&arg, &newest));
	EXPECT_EQ(STORM - 1, newest);

	call_marker(3);
	ASSERT_EQ(0, REQUEST(channel.fd, HALT, perfx_group, .handle = PERFX_ALL));
	call_marker(5);
	ASSERT_EQ(0, take(&arg));
	EXPECT_EQ(3, count_markers(&arg, &newest));
	ASSERT_EQ(0, take(&arg));
	EXPECT_EQ(0, arg.data_size + arg.unfinished + arg.skipped);
	EXPECT_EQ(0, channel_loss(&channel, PERFX_ALL, PERFX_ALL).samples);
}

static int storm(void *unused)
{
	pin_to(1);
	call_marker(~0U);
	return 0;
}

TEST(snapshot_beside_a_writer_has_only_whole_records)
{
	const __u64 deadline = clock_ns(CLOCK_MONOTONIC) + PATIENCE_MS * NSEC_PER_MSEC;
	__u64 newest = 0, previous = 0;
	struct child writer;
	int moves = 0;

	OPEN_CHANNEL(1, PERFX_RING_OVERWRITE);
	NEEDS_CPUS(2);
	pin_to(0);
	ASSERT_EQ(0, add_marker());
	writer = child_start(storm, NULL);
	ASSERT_EQ(1, write(writer.gate, "", 1));
	for (int i = 0; (i < SNAPSHOTS || moves < 5) && clock_ns(CLOCK_MONOTONIC) < deadline; i++) {
		struct perfx_ring_copy arg = { .cpu = 1 };

		EXPECT_EQ(0, take(&arg));
		EXPECT_LE(0, count_markers(&arg, &newest));
		moves += newest != previous;
		previous = newest;
	}
	kill(writer.pid, SIGKILL);
	EXPECT_LE(5, moves);
}

TEST(snapshot_checks_its_request)
{
	OPEN_CHANNEL(1, 0);
	EXPECT_EQ(-ENXIO, take(&(struct perfx_ring_copy){}));
	EXPECT_EQ(-EINVAL, take(&(struct perfx_ring_copy){ .cpu = PERFX_ALL }));
	EXPECT_EQ(-EINVAL, take(&(struct perfx_ring_copy){ .reserved = 1 }));
	EXPECT_EQ(-EINVAL, REQUEST(channel.fd, HALT, perfx_group, .handle = 3));
}

TEST(watch_adds_each_event_once)
{
	const struct perf_event_attr leader = event_attr(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY);
	struct perf_event_attr attr = event_attr(PERF_TYPE_TRACEPOINT, 0);
	struct perfx_watch watch = { sizeof(watch), .attr = (uintptr_t)&attr, .pattern = "*:t?ck" };
	struct perfx_watched watched = { sizeof(watched), .handle = 1 };

	OPEN_CHANNEL(1, 0);
	unload_module(EXAMPLE);
	EXPECT_EQ(-EINVAL, request(channel.fd, PERFX_IOC_WATCH, &watch));
	ASSERT_EQ(0, channel_add(&channel, &leader));
	attr.mmap = 1;
	EXPECT_EQ(-EINVAL, request(channel.fd, PERFX_IOC_WATCH, &watch));
	attr.mmap = 0;
	ASSERT_EQ(0, request(channel.fd, PERFX_IOC_WATCH, &watch));
	ASSERT_EQ(0, request(channel.fd, PERFX_IOC_WATCH, &watch));
	EXPECT_EQ(-ENOENT, request(channel.fd, PERFX_IOC_GET_WATCHED, &watched));

	for (int life = 0; life < 2; life++) {
		load_module(EXAMPLE);
		ASSERT_EQ(0, unload_module(EXAMPLE));
	}
	ASSERT_EQ(0, request(channel.fd, PERFX_IOC_GET_WATCHED, &watched));
	EXPECT_STREQ("tick", watched.schema.name);
	EXPECT_EQ(0, watched.watch);
	EXPECT_EQ(-ENOENT, REQUEST(channel.fd, GET_WATCHED, perfx_watched, .handle = 2));
	EXPECT_EQ(-ENOENT, REQUEST(channel.fd, GET_WATCHED, perfx_watched, .handle = 0));

	memset(watch.pattern, '*', sizeof(watch.pattern));
	EXPECT_EQ(-EINVAL, request(channel.fd, PERFX_IOC_WATCH, &watch));
}

TEST_HARNESS_MAIN
