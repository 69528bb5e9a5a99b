// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdint.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "source.h"

/* The stock kernel needs a descriptor for each combination of fields. */
#define MAX_DESCRIPTORS 4096

static int status_of(long result)
{
	return result < 0 ? -errno : 0;
}

const char *source_unavailable(bool stock)
{
	if (geteuid())
		return "needs root";
	if (!stock && access(PERFX_DEVICE, F_OK))
		return "no " PERFX_DEVICE "; load perfx.ko";
	return NULL;
}

/* The last CPU, since a CPU field of 0 would look like padding. */
static int pin_to_last_cpu(struct source *source)
{
	cpu_set_t cpus;

	if (sched_getaffinity(0, sizeof(cpus), &cpus))
		return -errno;
	source->cpu = CPU_SETSIZE - 1;
	while (!CPU_ISSET(source->cpu, &cpus))
		source->cpu--;
	CPU_ZERO(&cpus);
	CPU_SET(source->cpu, &cpus);
	return status_of(sched_setaffinity(0, sizeof(cpus), &cpus));
}

int source_open_ring(const struct source *source, int cpu, struct ring *ring)
{
	struct perfx_open_ring request = {
		.size = sizeof(request),
		.flags = source->options.overwrite ? PERFX_RING_OVERWRITE : 0,
		.cpu = cpu,
		.nr_pages = source->options.pages,
	};

	return ring_map(ring, ioctl(source->channel, PERFX_IOC_OPEN_RING, &request),
			source->options.pages, source->options.overwrite);
}

static int open_channel(struct source *source)
{
	const bool system = source->options.whole_cpu;
	const __u32 tid = gettid(), cpu = source->cpu;
	struct perfx_set_abi abi = { .size = sizeof(abi), .abi = source->options.abi };
	struct perfx_scope scope = {
		.size = sizeof(scope),
		.kind = system ? PERFX_SCOPE_SYSTEM : PERFX_SCOPE_THREADS,
		.nr_pids = !system,
		.pids = system ? 0 : (uintptr_t)&tid,
		.nr_cpus = 1,
		.cpus = (uintptr_t)&cpu,
	};

	source->channel = open(PERFX_DEVICE, O_RDWR | O_CLOEXEC);
	if (source->channel < 0)
		return -errno;
	if (!source->options.default_abi && ioctl(source->channel, PERFX_IOC_SET_ABI, &abi))
		return -errno;
	if (ioctl(source->channel, PERFX_IOC_GET_INFO, &source->info) ||
	    ioctl(source->channel, PERFX_IOC_SET_SCOPE, &scope))
		return -errno;
	return source_open_ring(source, source->cpu, &source->ring);
}

static int open_stock_event(const struct source *source, struct perf_event_attr *attr)
{
	return syscall(SYS_perf_event_open, attr, source->options.whole_cpu ? -1 : 0, source->cpu,
		       -1, PERF_FLAG_FD_CLOEXEC);
}

/* The stock ring belongs to a silent event, and the others write into it. */
static int open_stock_ring(struct source *source)
{
	const struct rlimit limit = { MAX_DESCRIPTORS, MAX_DESCRIPTORS };
	struct event owner = source_event(source, PERF_COUNT_SW_DUMMY, 0);

	if (setrlimit(RLIMIT_NOFILE, &limit))
		return -errno;
	return ring_map(&source->ring, open_stock_event(source, &owner.attr), source->options.pages,
			source->options.overwrite);
}

int source_open(struct source *source, const struct source_options *options)
{
	*source = (struct source){
		.options = *options,
		.info = { .size = sizeof(source->info), .attr_size = PERF_ATTR_SIZE_VER5 },
	};
	return pin_to_last_cpu(source) ?:
		       (options->stock ? open_stock_ring(source) : open_channel(source));
}

struct event source_event(const struct source *source, __u64 config, __u64 sample_type)
{
	const bool current = source->info.abi == PERFX_ABI_CURRENT;
	const struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = current ? PERF_ATTR_SIZE_VER5 : source->info.attr_size,
		.config = config,
		.sample_period = 1,
		.sample_type = sample_type,
		.disabled = 1,
		.exclude_kernel = 1,
		.use_clockid = current,
		.clockid = current ? CLOCK_MONOTONIC : 0,
		.write_backward = source->options.overwrite,
		.watermark = !!source->options.watermark,
		.wakeup_watermark = source->options.watermark,
	};

	return (struct event){ .attr = attr };
}

int source_add(const struct source *source, struct event *event)
{
	struct perfx_add_event request = {
		.size = sizeof(request),
		.attr = (uintptr_t)&event->attr,
	};

	if (source->options.stock) {
		event->handle = open_stock_event(source, &event->attr);
		if (event->handle < 0 || ioctl(event->handle, PERF_EVENT_IOC_ID, &event->id))
			return -errno;
		return status_of(ioctl(event->handle, PERF_EVENT_IOC_SET_OUTPUT, source->ring.fd));
	}
	if (ioctl(source->channel, PERFX_IOC_ADD_EVENT, &request))
		return -errno;
	event->handle = request.handle;
	event->id = request.first_id + source->cpu;
	return 0;
}

static int control(const struct source *source, const struct event *event, unsigned long stock,
		   unsigned long ours)
{
	struct perfx_group group = { .size = sizeof(group), .handle = event->handle };

	return status_of(source->options.stock ? ioctl(event->handle, stock, 0) :
						 ioctl(source->channel, ours, &group));
}

int source_start(const struct source *source, const struct event *event)
{
	return control(source, event, PERF_EVENT_IOC_ENABLE, PERFX_IOC_START);
}

int source_stop(const struct source *source, const struct event *event)
{
	return control(source, event, PERF_EVENT_IOC_DISABLE, PERFX_IOC_STOP);
}

int source_inject(const struct source *source, const struct event *event, const struct facts *facts)
{
	struct perfx_inject request = {
		.size = sizeof(request),
		.handle = event->handle,
		.cpu = facts->cpu,
		.type = facts->type,
		.misc = facts->misc,
		.pid = facts->pid,
		.tid = facts->tid,
		.other_pid = facts->other_pid,
		.other_tid = facts->other_tid,
		.time = facts->time,
		.ip = facts->ip,
		.addr = facts->addr,
		.period = facts->period,
		.data = (uintptr_t)facts->data,
		.data_size = facts->data_size,
		.callchain = (uintptr_t)facts->callchain,
		.nr_callchain = facts->nr_callchain,
		.regs = (uintptr_t)facts->regs,
		.stack = (uintptr_t)facts->stack,
		.stack_size = facts->stack_size,
		.len = facts->len,
		.pgoff = facts->pgoff,
		.ino = facts->ino,
		.ino_generation = facts->ino_generation,
		.maj = facts->maj,
		.min = facts->min,
		.prot = facts->prot,
		.map_flags = facts->map_flags,
	};

	return status_of(ioctl(source->channel, PERFX_IOC_INJECT, &request));
}

static const char *event_mismatch(const union record *record, const struct event *event,
				  const struct facts *facts)
{
	struct facts with_id = *facts;

	with_id.id = event->id;
	return layout_mismatch(record, &event->attr, &with_id);
}

const char *next_mismatch(const struct source *source, const struct event *event,
			  const struct facts *facts)
{
	return event_mismatch(ring_next(&source->ring), event, facts);
}

const char *search_mismatch(const struct source *source, const struct event *event,
			    const struct facts *facts)
{
	const char *mismatch = "the ring holds no record of that type";
	const union record *record;

	while ((record = ring_next(&source->ring))) {
		if (mismatch && record->header.type == facts->type)
			mismatch = event_mismatch(record, event, facts);
	}
	return mismatch;
}
