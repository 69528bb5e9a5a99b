// SPDX-License-Identifier: GPL-2.0
/* Random ioctls. Each starts as a valid request, or nearly all would stop at the size check. */
#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "stress.h"

#define REQUESTS_PER_CHANNEL 60

union request {
	__u32 size;
	struct perfx_info info;
	struct perfx_set_abi abi;
	struct perfx_scope scope;
	struct perfx_open_ring ring;
	struct perfx_add_event event;
	struct perfx_group group;
	struct perfx_pause pause;
	struct perfx_loss loss;
	struct perfx_driver_schema schema;
	struct perfx_inject inject;
	struct perfx_set_filter filter;
	struct perfx_watch watch;
	struct perfx_watched watched;
	struct perfx_ring_copy copy;
};

static const struct {
	unsigned long command;
	__u32 size;
} commands[] = {
	{ PERFX_IOC_GET_INFO, sizeof(struct perfx_info) },
	{ PERFX_IOC_SET_ABI, sizeof(struct perfx_set_abi) },
	{ PERFX_IOC_SET_SCOPE, sizeof(struct perfx_scope) },
	{ PERFX_IOC_OPEN_RING, sizeof(struct perfx_open_ring) },
	{ PERFX_IOC_ADD_EVENT, sizeof(struct perfx_add_event) },
	{ PERFX_IOC_START, sizeof(struct perfx_group) },
	{ PERFX_IOC_STOP, sizeof(struct perfx_group) },
	{ PERFX_IOC_PAUSE, sizeof(struct perfx_pause) },
	{ PERFX_IOC_GET_LOSS, sizeof(struct perfx_loss) },
	{ PERFX_IOC_GET_DRIVER_EVENT, sizeof(struct perfx_driver_schema) },
	{ PERFX_IOC_INJECT, sizeof(struct perfx_inject) },
	{ PERFX_IOC_SET_FILTER, sizeof(struct perfx_set_filter) },
	{ PERFX_IOC_WATCH, sizeof(struct perfx_watch) },
	{ PERFX_IOC_GET_WATCHED, sizeof(struct perfx_watched) },
	{ PERFX_IOC_SNAPSHOT, sizeof(struct perfx_ring_copy) },
	{ PERFX_IOC_HALT, sizeof(struct perfx_group) },
	{ PERFX_IOC_PEEK_LOSS, sizeof(struct perfx_loss) },
	{ PERFX_IOC_PEEK_LOSS + 1, sizeof(__u64) },
};

void mutate(void *object, size_t size)
{
	static const __u32 edges[] = {
		0, 1, 2, 3, 8, 64, 0xfff8, 0xffff, 0x10001, 0x7fffffff, 0x80000000, 0xffffffff
	};
	__u32 *words = object;

	while (random_below(2))
		words[random_below(size / sizeof(*words))] = edges[random_below(ARRAY_SIZE(edges))];
}

static void random_attr(struct perf_event_attr *attr)
{
	*attr = event_attr(PERF_TYPE_SOFTWARE, random_below(PERF_COUNT_SW_MAX));
	attr->sample_type = mrand48() & (FIXED_FIELDS | VARIABLE_FIELDS);
	attr->sample_regs_user = attr->sample_type & PERF_SAMPLE_REGS_USER ? random_below(512) : 0;
	attr->sample_stack_user =
		attr->sample_type & PERF_SAMPLE_STACK_USER ? 8U << random_below(13) : 0;
	attr->disabled = random_below(2);
	attr->inherit = random_below(2);
	attr->mmap = random_below(2);
	attr->comm = random_below(2);
	attr->ksymbol = !random_below(4);
	attr->precise_ip = !random_below(4);
	attr->context_switch = random_below(2);
	attr->write_backward = !random_below(4);
	if (!random_below(4)) {
		attr->type = PERF_TYPE_TRACEPOINT;
		attr->config = tracepoint_id("syscalls/sys_enter_getpgid");
	}
	mutate(attr, sizeof(*attr));
	if (attr->type == PERF_TYPE_SOFTWARE && attr->config <= PERF_COUNT_SW_TASK_CLOCK)
		attr->sample_period = attr->freq ? 10 : CLOCK_PERIOD_NS;
}

static void random_inject(struct perfx_inject *inject)
{
	static __u64 data[RECORD_MAX];

	inject->handle = random_below(2);
	inject->cpu = random_below(4);
	inject->type = random_below(2) ? PERF_RECORD_SAMPLE : random_below(PERF_RECORD_MAX);
	inject->data = (uintptr_t)data;
	inject->callchain = (uintptr_t)data;
	inject->regs = (uintptr_t)data;
	inject->stack = (uintptr_t)data;
	inject->data_size = random_below(1U << random_below(17));
	inject->nr_callchain = random_below(1U << random_below(14));
	inject->stack_size = random_below(1U << random_below(17));
}

static void fill_request(unsigned long command, union request *request)
{
	static struct perf_event_attr attr;
	static __u32 pids[2], cpus[2];
	static char *copy;

	switch (command) {
	case PERFX_IOC_SET_SCOPE:
		pids[0] = getpid();
		pids[1] = getpid() + random_below(2);
		request->scope.kind = 1 + random_below(2);
		request->scope.nr_pids = 1 + random_below(2);
		request->scope.pids = (uintptr_t)pids;
		cpus[0] = random_below(4);
		cpus[1] = random_below(4);
		request->scope.nr_cpus = random_below(3);
		request->scope.cpus = request->scope.nr_cpus ? (uintptr_t)cpus : 0;
		break;
	case PERFX_IOC_OPEN_RING:
		request->ring.flags = random_below(2);
		request->ring.cpu = random_below(4);
		request->ring.nr_pages = 1U << random_below(6);
		break;
	case PERFX_IOC_ADD_EVENT:
		random_attr(&attr);
		request->event.flags = random_below(2) ? 0 : random_below(4);
		request->event.attr = (uintptr_t)&attr;
		break;
	case PERFX_IOC_WATCH:
		attr = event_attr(PERF_TYPE_TRACEPOINT, 0);
		mutate(&attr, sizeof(attr));
		request->watch.attr = (uintptr_t)&attr;
		request->watch.pattern[0] = '*';
		break;
	case PERFX_IOC_GET_WATCHED:
		request->watched.handle = random_below(3);
		break;
	case PERFX_IOC_SNAPSHOT:
		copy = copy ?: malloc((size_t)PERFX_MAX_RING_PAGES * getpagesize());
		request->copy.cpu = random_below(4);
		request->copy.data = (uintptr_t)copy;
		break;
	case PERFX_IOC_INJECT:
		random_inject(&request->inject);
		break;
	case PERFX_IOC_SET_FILTER:
		request->filter.handle = random_below(2);
		random_program(&request->filter);
		break;
	default:
		break;
	}
}

static void misuse_ring(int fd, size_t pages)
{
	const size_t length = (pages + random_below(3)) * getpagesize();
	void *base = mmap(NULL, length, PROT_READ | (random_below(4) ? PROT_WRITE : 0),
			  random_below(4) ? MAP_SHARED : MAP_PRIVATE, fd,
			  random_below(4) ? 0 : getpagesize());

	ioctl(fd, random_below(2) ? PERF_EVENT_IOC_PAUSE_OUTPUT : PERF_EVENT_IOC_RESET,
	      random_below(3));
	close(fd);
	if (base == MAP_FAILED)
		return;
	munmap(base, getpagesize());
	munmap(base, length);
}

bool random_ioctls(void)
{
	const int fd = open(PERFX_DEVICE, O_RDWR | O_NONBLOCK);
	bool accepted = false;

	require(fd >= 0);
	for (int i = 0; i < REQUESTS_PER_CHANNEL; i++) {
		const unsigned int pick = random_below(ARRAY_SIZE(commands));
		union request request = { .watched = { .size = commands[pick].size } };
		int result;

		fill_request(commands[pick].command, &request);
		mutate(&request, commands[pick].size);
		if (random_below(REQUESTS_PER_CHANNEL * 2))
			result = ioctl(fd, commands[pick].command, &request);
		else
			result = read(fd, &request, sizeof(request)) < 0 ? -1 : 0;
		if (result > 0)
			misuse_ring(result, request.ring.nr_pages);
		accepted |= result >= 0;
	}
	close(fd);
	return accepted;
}
