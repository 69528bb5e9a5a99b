// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "stress.h"

int channel_open(struct channel *channel, bool own_thread, unsigned int pages)
{
	const __u32 tid = gettid();
	struct perfx_info info = { .size = sizeof(info) };
	struct perfx_scope scope = {
		.size = sizeof(scope),
		.kind = PERFX_SCOPE_THREADS,
		.nr_pids = 1,
		.pids = (uintptr_t)&tid,
	};
	int err = 0;

	*channel = (struct channel){ .fd = open(PERFX_DEVICE, O_RDWR | O_CLOEXEC) };
	if (channel->fd < 0 || ioctl(channel->fd, PERFX_IOC_GET_INFO, &info) ||
	    (own_thread && ioctl(channel->fd, PERFX_IOC_SET_SCOPE, &scope)))
		return -errno;
	require(info.nr_cpus <= MAX_CPUS);

	for (__u32 cpu = 0; cpu < info.nr_cpus && !err; cpu++) {
		struct perfx_open_ring ring = { .size = sizeof(ring),
						.cpu = cpu,
						.nr_pages = pages };
		const int fd = ioctl(channel->fd, PERFX_IOC_OPEN_RING, &ring);

		err = ring_map(&channel->rings[cpu], fd, pages, false);
		channel->nr_rings += fd >= 0;
	}
	return err;
}

struct perf_event_attr event_attr(__u32 type, __u64 config)
{
	return (struct perf_event_attr){
		.type = type,
		.size = sizeof(struct perf_event_attr),
		.config = config,
		.sample_period = 1,
		.sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TID | PERF_SAMPLE_TIME,
		.sample_id_all = 1,
	};
}

int channel_add(const struct channel *channel, const struct perf_event_attr *attr, __u32 flags)
{
	struct perf_event_attr copy = *attr;
	struct perfx_add_event request = {
		.size = sizeof(request),
		.flags = flags,
		.attr = (uintptr_t)&copy,
	};

	return ioctl(channel->fd, PERFX_IOC_ADD_EVENT, &request) ? -errno : 0;
}

int channel_add_busy_events(const struct channel *channel)
{
	struct perf_event_attr clock = event_attr(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK);
	struct perf_event_attr faults = event_attr(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS);

	clock.sample_period = CLOCK_PERIOD_NS;
	clock.sample_type |= PERF_SAMPLE_IP | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_STACK_USER;
	clock.sample_stack_user = 512;
	clock.inherit = 1;
	clock.mmap = 1;
	clock.mmap2 = 1;
	clock.comm = 1;
	clock.task = 1;
	clock.context_switch = 1;
	faults.sample_period = 16;
	return channel_add(channel, &clock, 0) ?: channel_add(channel, &faults, 0);
}

void channel_stop(const struct channel *channel)
{
	struct perfx_group all = { .size = sizeof(all), .handle = PERFX_ALL };

	require(!ioctl(channel->fd, PERFX_IOC_STOP, &all));
}

void channel_close_descriptors(struct channel *channel)
{
	close(channel->fd);
	channel->fd = -1;
	for (unsigned int i = 0; i < channel->nr_rings; i++) {
		close(channel->rings[i].fd);
		channel->rings[i].fd = -1;
	}
}

void channel_close(struct channel *channel)
{
	for (unsigned int i = 0; i < channel->nr_rings; i++) {
		if (channel->rings[i].control)
			munmap(channel->rings[i].control, getpagesize() + channel->rings[i].size);
	}
	channel_close_descriptors(channel);
}

__u64 tracepoint_id(const char *name)
{
	char text[128];
	FILE *file;
	__u64 id = 0;

	snprintf(text, sizeof(text), "/sys/kernel/tracing/events/%s/id", name);
	file = fopen(text, "r");
	if (!file)
		return 0;
	if (fgets(text, sizeof(text), file))
		id = strtoull(text, NULL, 10);
	fclose(file);
	return id;
}

__u32 driver_event_id(const char *name)
{
	struct perfx_driver_schema schema = { .size = sizeof(schema) };
	const int fd = open(PERFX_DEVICE, O_RDWR);
	bool exists;

	require(fd >= 0);
	while ((exists = !ioctl(fd, PERFX_IOC_GET_DRIVER_EVENT, &schema)) &&
	       strcmp(schema.name, name))
		schema.id++;
	close(fd);
	return exists ? schema.id : NO_DRIVER_EVENT;
}
