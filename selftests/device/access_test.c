// SPDX-License-Identifier: GPL-2.0
/* Who may use the device, how requests are checked, and the caps. */
#include <linux/capability.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysinfo.h>

#include "check.h"

static int keep_only(__u64 capabilities)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct data[2] = {
		{ .effective = capabilities, .permitted = capabilities },
		{ .effective = capabilities >> 32, .permitted = capabilities >> 32 },
	};

	return (int)syscall(SYS_capset, &header, data);
}

static int inject_sample(void)
{
	struct perf_event_attr attr = event_attr(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY);

	return channel_add(&channel, &attr) ?:
		       REQUEST(channel.fd, INJECT, perfx_inject, .type = PERF_RECORD_SAMPLE);
}

TEST(device_is_private_to_root)
{
	struct stat status;

	NEEDS_DEVICE();
	ASSERT_EQ(0, stat(PERFX_DEVICE, &status));
	EXPECT_EQ(S_IFCHR | 0600, status.st_mode);
	ASSERT_EQ(0, setuid(NOBODY));
	EXPECT_EQ(-EACCES, channel_open(&channel, 0, 0));
}

/* As the file's owner we pass the check of its mode. */
TEST(mode_alone_does_not_admit)
{
	NEEDS_DEVICE();
	ASSERT_EQ(0, keep_only(0));
	EXPECT_EQ(-EPERM, channel_open(&channel, 0, 0));
}

TEST(perfmon_records_but_cannot_inject)
{
	struct perf_event_attr attr = marker_attr();

	NEEDS_DEVICE();
	ASSERT_EQ(0, keep_only(1ULL << CAP_PERFMON));
	OPEN_CHANNEL(1, 0);
	EXPECT_EQ(-EPERM, inject_sample());
	ASSERT_EQ(1, channel_add(&channel, &attr));
	call_marker(3);
	ASSERT_EQ(0, channel_collect(&channel));
	EXPECT_EQ(3, count_samples(&channel, ANY, gettid()));
}

TEST(sys_admin_can_inject)
{
	NEEDS_DEVICE();
	ASSERT_EQ(0, keep_only(1ULL << CAP_SYS_ADMIN));
	OPEN_CHANNEL(1, 0);
	EXPECT_EQ(0, inject_sample());
}

TEST(requests_are_copied_by_their_size)
{
	struct {
		struct perfx_info info;
		__u64 later;
	} longer = { .info.size = sizeof(longer) };

	OPEN_CHANNEL(0, 0);
	EXPECT_EQ(0, request(channel.fd, PERFX_IOC_GET_INFO, &longer));
	EXPECT_EQ(sizeof(longer), longer.info.size);
	longer.later = 1;
	EXPECT_EQ(-E2BIG, request(channel.fd, PERFX_IOC_GET_INFO, &longer));
	longer.info.size = sizeof(longer.info) - 1;
	EXPECT_EQ(-EINVAL, request(channel.fd, PERFX_IOC_GET_INFO, &longer));
	EXPECT_EQ(-EFAULT, request(channel.fd, PERFX_IOC_GET_INFO, NULL));
	EXPECT_EQ(-ENOTTY, request(channel.fd, _IO(PERFX_IOC_MAGIC, 200), &longer));
	EXPECT_EQ(-ENOTTY, request(channel.fd, PERF_EVENT_IOC_ENABLE, NULL));
}

TEST(loss_struct_of_the_first_release_still_works)
{
	struct perfx_loss loss = {
		.size = PERFX_LOSS_SIZE_VER0,
		.handle = PERFX_ALL,
		.cpu = PERFX_ALL,
		.failed_counters = 1,
		.throttles = 1,
	};

	OPEN_CHANNEL(0, 0);
	EXPECT_EQ(0, request(channel.fd, PERFX_IOC_GET_LOSS, &loss));
	EXPECT_EQ(0, loss.failed_counters);
	EXPECT_EQ(1, loss.throttles);
	loss.size--;
	EXPECT_EQ(-EINVAL, request(channel.fd, PERFX_IOC_GET_LOSS, &loss));
}

TEST(wrong_handles_and_flags_are_refused)
{
	struct perf_event_attr attr = event_attr(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY);

	OPEN_CHANNEL(0, 0);
	EXPECT_EQ(-EINVAL, channel_start(&channel, 0));
	EXPECT_EQ(-EINVAL, channel_stop(&channel, 0));
	EXPECT_EQ(-EINVAL, channel_add_as(&channel, &attr, 1U << 31, 0));
	EXPECT_EQ(-EINVAL, channel_add_as(&channel, &attr, PERFX_EVENT_MEMBER, 0));
	EXPECT_EQ(-EINVAL, channel_add_as(&channel, &attr, 0, 1));
	EXPECT_EQ(-EFAULT, REQUEST(channel.fd, ADD_EVENT, perfx_add_event, .attr = 0));
	EXPECT_EQ(-EINVAL, REQUEST(channel.fd, PAUSE, perfx_pause, .paused = 2));
	EXPECT_EQ(-EINVAL, REQUEST(channel.fd, SET_ABI, perfx_set_abi, .abi = 3));
	EXPECT_EQ(-EINVAL, REQUEST(channel.fd, GET_LOSS, perfx_loss, .handle = 0));
	EXPECT_EQ(-EINVAL,
		  REQUEST(channel.fd, GET_LOSS, perfx_loss, .handle = PERFX_ALL, .reserved = 1));
}

TEST(channels_are_capped)
{
	int count = 0;

	NEEDS_DEVICE();
	while (count <= PERFX_MAX_CHANNELS && open(PERFX_DEVICE, O_RDONLY) >= 0)
		count++;
	EXPECT_EQ(ENOSPC, errno);
	ASSERT_BETWEEN(PERFX_MAX_CHANNELS / 2, PERFX_MAX_CHANNELS, count);
}

TEST(events_are_capped)
{
	struct perf_event_attr attr = event_attr(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY);

	OPEN_CHANNEL(0, 0);
	for (int i = 0; i < PERFX_MAX_EVENTS; i++)
		ASSERT_EQ(i, channel_add(&channel, &attr));
	EXPECT_EQ(-ENOSPC, channel_add(&channel, &attr));
}

TEST(ring_memory_is_capped)
{
	const __u64 ring_size = (__u64)PERFX_MAX_RING_PAGES * getpagesize();
	struct sysinfo memory;
	__u64 taken = 0, cap;
	int fd;

	ASSERT_EQ(0, sysinfo(&memory));
	cap = (__u64)memory.totalram * memory.mem_unit / 4;
	SKIP_UNLESS(cap < 8 * ring_size, "a quarter of this machine's memory is too much to take");
	do {
		OPEN_CHANNEL(0, 0);
		fd = REQUEST(channel.fd, OPEN_RING, perfx_open_ring,
			     .nr_pages = PERFX_MAX_RING_PAGES);
		taken += fd < 0 ? 0 : ring_size;
		ASSERT_GE(cap, taken);
	} while (fd >= 0);
	EXPECT_EQ(-ENOMEM, fd);
	EXPECT_LE(0, REQUEST(channel.fd, OPEN_RING, perfx_open_ring, .nr_pages = 1));
}

TEST_HARNESS_MAIN
