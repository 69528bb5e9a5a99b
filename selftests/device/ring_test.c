// SPDX-License-Identifier: GPL-2.0
/* Mappings, losses, wake-ups and the flight recorder. */
#include <signal.h>

#include "check.h"

#define STORM 1000

static int map_error(int fd, size_t pages, int prot, int flags, off_t first_page)
{
	void *at = mmap(NULL, pages * getpagesize(), prot, flags, fd, first_page * getpagesize());

	return at == MAP_FAILED ? errno : 0;
}

static __u8 *ring_data(int cpu)
{
	return (__u8 *)channel.rings[cpu].control + getpagesize();
}

TEST(wrong_rings_and_mappings_fail)
{
	const int rw = PROT_READ | PROT_WRITE;
	int fd;

	OPEN_CHANNEL(0, 0);
	EXPECT_EQ(-EINVAL, REQUEST(channel.fd, OPEN_RING, perfx_open_ring, .nr_pages = 0));
	EXPECT_EQ(-EINVAL, REQUEST(channel.fd, OPEN_RING, perfx_open_ring, .nr_pages = 3));
	EXPECT_EQ(-EINVAL, REQUEST(channel.fd, OPEN_RING, perfx_open_ring,
				   .nr_pages = 2 * PERFX_MAX_RING_PAGES));
	EXPECT_EQ(-EINVAL, REQUEST(channel.fd, OPEN_RING, perfx_open_ring, .nr_pages = 1,
				   .cpu = channel.nr_cpus));
	EXPECT_EQ(-EINVAL,
		  REQUEST(channel.fd, OPEN_RING, perfx_open_ring, .nr_pages = 1, .flags = 2));
	fd = REQUEST(channel.fd, OPEN_RING, perfx_open_ring, .nr_pages = 2);
	ASSERT_LE(0, fd);
	EXPECT_EQ(FD_CLOEXEC, fcntl(fd, F_GETFD));
	EXPECT_EQ(-EEXIST, REQUEST(channel.fd, OPEN_RING, perfx_open_ring, .nr_pages = 2));

	EXPECT_EQ(EINVAL, map_error(fd, 2, rw, MAP_SHARED, 0));
	EXPECT_EQ(EINVAL, map_error(fd, 4, rw, MAP_SHARED, 0));
	EXPECT_EQ(EINVAL, map_error(fd, 3, rw, MAP_SHARED, 1));
	EXPECT_EQ(EINVAL, map_error(fd, 3, rw, MAP_PRIVATE, 0));
	EXPECT_EQ(EINVAL, map_error(fd, 3, PROT_READ, MAP_SHARED, 0));
	EXPECT_EQ(ENODEV, map_error(channel.fd, 3, PROT_READ, MAP_SHARED, 0));
	EXPECT_EQ(0, map_error(fd, 3, rw, MAP_SHARED, 0));
}

TEST(mapping_cannot_be_split_or_grown)
{
	size_t page = getpagesize();

	OPEN_CHANNEL(1, 0);
	EXPECT_EQ(-1, munmap(ring_data(0), page));
	EXPECT_EQ(MAP_FAILED, mremap(channel.rings[0].control, 2 * page, 3 * page, MREMAP_MAYMOVE));
}

TEST(data_pages_cannot_be_written)
{
	int zero = open("/dev/zero", O_RDONLY);

	OPEN_CHANNEL(1, 0);
	EXPECT_EQ(8, read(zero, &channel.rings[0].control->data_tail, 8));
	EXPECT_EQ(-1, read(zero, ring_data(0), 8));
	EXPECT_EQ(EFAULT, errno);
}

TEST(new_ring_holds_only_zeros)
{
	size_t size = (size_t)ROOMY_RING * getpagesize();

	/* Leave dirty pages for the allocator to hand out again. */
	munmap(memset(touch_pages(ROOMY_RING), 0xff, size), size);
	OPEN_CHANNEL(ROOMY_RING, 0);
	EXPECT_EQ(0, ring_data(0)[0]);
	EXPECT_EQ(0, memcmp(ring_data(0), ring_data(0) + 1, size - 1));
}

/* A child does not inherit the mapping. */
static int write_to_data(void *unused)
{
	volatile __u8 *ring = mmap(NULL, (1 + ROOMY_RING) * getpagesize(), PROT_READ | PROT_WRITE,
				   MAP_SHARED, channel.rings[1].fd, 0);

	ring[getpagesize()] = 1;
	return 0;
}

TEST(ring_of_an_offline_cpu_can_be_read_but_not_written)
{
	const char *online = "/sys/devices/system/cpu/cpu1/online";
	struct child child;
	int status;

	NEEDS_DEVICE();
	SKIP_UNLESS(write_text(online, "0"), "cannot take CPU 1 offline");
	EXPECT_EQ(0, channel_open(&channel, ROOMY_RING, 0));
	EXPECT_EQ(ROOMY_RING * getpagesize(), channel.rings[1].control->data_size);
	for (int page = 0; page < ROOMY_RING; page += 2)
		EXPECT_EQ(0, ring_data(1)[page * getpagesize()]);

	child = child_start(write_to_data, NULL);
	status = child_finish(&child);
	ASSERT_TRUE(write_text(online, "1"));
	EXPECT_TRUE(WIFSIGNALED(status) && WTERMSIG(status) == SIGBUS);
}

TEST(mapping_keeps_the_channel_and_the_module)
{
	struct perf_event_attr attr = marker_attr();

	OPEN_CHANNEL(1, 0);
	ASSERT_EQ(0, channel_watch_self(&channel, &attr));
	close(channel.fd);
	channel.fd = -1;
	for (__u32 cpu = 0; cpu < channel.nr_cpus; cpu++)
		close(channel.rings[cpu].fd);

	call_marker(3);
	ASSERT_EQ(0, channel_collect(&channel));
	EXPECT_EQ(3, count_samples(&channel, 0, gettid()));
	EXPECT_EQ(-EWOULDBLOCK, unload_module("perfx"));
}

TEST(garbage_in_the_control_page_costs_only_records)
{
	struct perf_event_attr attr = marker_attr();
	struct perf_event_mmap_page *control, saved;

	OPEN_CHANNEL(1, 0);
	pin_to(0);
	ASSERT_EQ(0, channel_watch_self(&channel, &attr));
	control = channel.rings[0].control;
	saved = *control;
	memset(control, 0x5a, getpagesize());
	call_marker(10);
	*control = saved;
	call_marker(1);
	ASSERT_EQ(0, channel_collect(&channel));

	EXPECT_EQ(10, count_announced(&channel));
	EXPECT_EQ(1, count_samples(&channel, 0, gettid()));
}

TEST(delivered_plus_lost_is_the_workloads_count)
{
	struct perf_event_attr attr = marker_attr();
	struct perfx_loss loss;
	size_t delivered;

	OPEN_CHANNEL(1, 0);
	ASSERT_EQ(0, channel_watch_self(&channel, &attr));
	for (int round = 0; round < 2; round++) {
		ASSERT_EQ(0, channel_start(&channel, 0));
		for (int cpu = 0; cpu < nr_cpus(); cpu++) {
			pin_to(cpu);
			call_marker(STORM);
		}
		ASSERT_EQ(0, channel_collect(&channel));
	}

	loss = channel_loss(&channel, PERFX_ALL, PERFX_ALL);
	delivered = count_samples(&channel, 0, ANY);
	EXPECT_EQ(2U * STORM * nr_cpus(), delivered + loss.samples);
	EXPECT_EQ((size_t)nr_cpus(), count_records(&channel, PERF_RECORD_LOST, 0, ANY));
	/* The second round's loss came at the very end. */
	EXPECT_LT(0, loss.unannounced);
	EXPECT_EQ(loss.samples, count_announced(&channel) + loss.unannounced);
	EXPECT_EQ(loss.samples, nr_cpus() * channel_loss(&channel, 0, 0).samples);
	EXPECT_EQ(0, loss.sideband);
}

TEST(records_without_a_ring_count_as_lost)
{
	struct perf_event_attr attr = marker_attr();
	struct perfx_loss loss;

	OPEN_CHANNEL(0, 0);
	attr.comm = 1;
	ASSERT_EQ(0, channel_watch_self(&channel, &attr));
	call_marker(7);
	ASSERT_TRUE(write_text("/proc/self/comm", "renamed"));
	loss = channel_loss(&channel, 0, PERFX_ALL);
	EXPECT_EQ(7, loss.samples);
	EXPECT_EQ(1, loss.sideband);
}

TEST(channels_do_not_disturb_each_other)
{
	struct perf_event_attr attr = marker_attr();
	static struct channel small;

	OPEN_CHANNEL(ROOMY_RING, 0);
	ASSERT_EQ(0, channel_open(&small, 1, 0));
	ASSERT_EQ(0, channel_watch_self(&channel, &attr));
	ASSERT_EQ(0, channel_watch_self(&small, &attr));
	call_marker(STORM);
	ASSERT_EQ(0, channel_stop(&small, 0));
	call_marker(STORM);
	ASSERT_EQ(0, channel_collect(&channel));

	EXPECT_EQ(2 * STORM, count_samples(&channel, 0, ANY));
	EXPECT_LT(0, channel_loss(&small, 0, PERFX_ALL).samples);
	EXPECT_LE(channel.ids[0][0] + channel.nr_cpus, small.ids[0][0]);
}

static int storm_on_cpu_0(void *unused)
{
	/* Most likely the parent is asleep by now; the test holds either way. */
	usleep(50000);
	pin_to(0);
	call_marker(STORM);
	return 0;
}

TEST(poll_wakes_a_sleeping_reader_once)
{
	struct perf_event_attr attr = marker_attr();
	struct child child = child_start(storm_on_cpu_0, NULL);
	struct pollfd ring = { .events = POLLIN };

	OPEN_CHANNEL(1, 0);
	ring.fd = channel.rings[0].fd;
	ASSERT_EQ(0, channel_add(&channel, &attr));
	EXPECT_EQ(0, poll(&ring, 1, 0));
	ASSERT_EQ(1, write(child.gate, "", 1));
	EXPECT_EQ(1, poll(&ring, 1, PATIENCE_MS));
	EXPECT_EQ(POLLIN, ring.revents);
	ASSERT_EQ(child.pid, waitpid(child.pid, NULL, 0));
	EXPECT_EQ(0, poll(&ring, 1, 0));
}

/* Each of these fires on the way to waking the reader, and each sample asks for a wake-up. */
TEST(event_on_the_wake_up_path_does_not_livelock)
{
	static const char *const names[] = { "irq_vectors/irq_work_entry", "sched/sched_waking",
					     "ipi/ipi_send_cpu", "lock/lock_acquire" };
	struct pollfd ring = { .events = POLLIN };
	int wakeups = 0;

	OPEN_CHANNEL(ROOMY_RING, 0);
	pin_to(0);
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		struct perf_event_attr attr = tracepoint_attr(names[i]);

		attr.wakeup_events = 1;
		if (attr.config)
			ASSERT_LE(0, channel_add(&channel, &attr));
	}
	ring.fd = channel.rings[0].fd;
	for (int i = 0; i < 20; i++) {
		usleep(1000);
		wakeups += poll(&ring, 1, 0);
		channel.rings[0].control->data_tail = channel.rings[0].control->data_head;
	}
	EXPECT_EQ(0, channel_stop(&channel, PERFX_ALL));
	EXPECT_LT(0, wakeups);
}

/* The argument of the marker call that is @age records old. */
static __u64 argument_at(size_t age)
{
	const size_t size = getpagesize();
	const __u64 head = channel.rings[0].control->data_head;
	const struct perf_event_header *newest = (const void *)(ring_data(0) + head % size);
	__u64 copy[32], argument;
	struct record record;

	for (size_t i = 0; i < newest->size; i++)
		((__u8 *)copy)[i] = ring_data(0)[(head + age * newest->size + i) % size];
	channel_parse(&channel, (const void *)copy, &record);
	memcpy(&argument, record.raw + MARKER_ARGUMENT_OFFSET, sizeof(argument));
	return argument;
}

TEST(flight_recorder_keeps_the_newest_and_its_side_band_apart)
{
	struct perf_event_attr names = event_attr(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY);
	struct perf_event_attr attr = marker_attr();
	const struct perf_event_mmap_page *forward;

	OPEN_CHANNEL(1, PERFX_RING_OVERWRITE);
	pin_to(0);
	forward = mmap(NULL, 2UL * getpagesize(), PROT_READ | PROT_WRITE, MAP_SHARED,
		       REQUEST(channel.fd, OPEN_RING, perfx_open_ring, .nr_pages = 1), 0);
	ASSERT_NE(MAP_FAILED, forward);
	attr.write_backward = 1;
	names.comm = 1;
	ASSERT_EQ(0, channel_watch_self(&channel, &attr));
	ASSERT_EQ(1, channel_add(&channel, &names));

	call_marker(STORM);
	ASSERT_EQ(0, REQUEST(channel.fd, PAUSE, perfx_pause, .paused = 1));
	call_marker(5);
	ASSERT_TRUE(write_text("/proc/self/comm", "paused"));
	for (size_t age = 0; age < 30; age++)
		ASSERT_EQ(STORM - 1 - age, argument_at(age));
	EXPECT_LT(0, forward->data_head);
	EXPECT_EQ(5, channel_loss(&channel, PERFX_ALL, PERFX_ALL).unannounced);

	ASSERT_EQ(0, REQUEST(channel.fd, PAUSE, perfx_pause, .paused = 0));
	call_marker(3);
	EXPECT_EQ(2, argument_at(0));
	EXPECT_EQ(0, channel_loss(&channel, PERFX_ALL, PERFX_ALL).unannounced);
}

TEST_HARNESS_MAIN
