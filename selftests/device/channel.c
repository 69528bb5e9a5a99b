// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "channel.h"
#include "system.h"

int request(int fd, unsigned long command, void *argument)
{
	int result = ioctl(fd, command, argument);

	return result < 0 ? -errno : result;
}

static int map_ring(struct ring *ring, int fd, unsigned int pages)
{
	if (fd < 0)
		return fd;
	ring->fd = fd;
	ring->control = mmap(NULL, (size_t)(pages + 1) * getpagesize(), PROT_READ | PROT_WRITE,
			     MAP_SHARED, fd, 0);
	return ring->control == MAP_FAILED ? -errno : 0;
}

int channel_open(struct channel *channel, unsigned int pages, __u32 flags)
{
	struct perfx_info info = { .size = sizeof(info) };
	int err;

	memset(channel, 0, sizeof(*channel));
	channel->fd = open(PERFX_DEVICE, O_RDONLY | O_CLOEXEC);
	if (channel->fd < 0)
		return -errno;
	err = request(channel->fd, PERFX_IOC_GET_INFO, &info);
	if (info.nr_cpus > MAX_CPUS)
		return -E2BIG;

	channel->nr_cpus = info.nr_cpus;
	for (__u32 cpu = 0; pages && cpu < info.nr_cpus && !err; cpu++)
		err = map_ring(&channel->rings[cpu],
			       REQUEST(channel->fd, OPEN_RING, perfx_open_ring, .flags = flags,
				       .cpu = cpu, .nr_pages = pages),
			       pages);
	return err;
}

int channel_open_stock(struct channel *channel, const struct perf_event_attr *attr, pid_t pid,
		       unsigned int pages)
{
	int err = 0;

	memset(channel, 0, sizeof(*channel));
	channel->fd = -1;
	channel->nr_cpus = nr_cpus();
	channel->fields[channel->nr_events++] = attr->sample_type;
	for (int cpu = 0; cpu < nr_cpus() && !err; cpu++) {
		int fd =
			(int)syscall(SYS_perf_event_open, attr, pid, cpu, -1, PERF_FLAG_FD_CLOEXEC);

		err = map_ring(&channel->rings[cpu], fd < 0 ? -errno : fd, pages);
		if (!err)
			err = request(fd, PERF_EVENT_IOC_ID, &channel->ids[0][cpu]);
	}
	return err;
}

int channel_follow(struct channel *channel, enum perfx_scope_kind kind, pid_t pid)
{
	return REQUEST(channel->fd, SET_SCOPE, perfx_scope, .kind = kind, .nr_pids = 1,
		       .pids = (unsigned long)&pid);
}

int channel_add_as(struct channel *channel, const struct perf_event_attr *attr, __u32 flags,
		   __u32 leader)
{
	struct perfx_add_event add = {
		.size = sizeof(add),
		.flags = flags,
		.attr = (unsigned long)attr,
		.leader = leader,
	};
	int err = request(channel->fd, PERFX_IOC_ADD_EVENT, &add);

	memcpy(channel->reason, add.reason, sizeof(add.reason));
	if (err)
		return err;
	if (add.handle < MAX_EVENTS) {
		channel->fields[channel->nr_events++] = attr->sample_type;
		for (__u32 cpu = 0; cpu < channel->nr_cpus; cpu++)
			channel->ids[add.handle][cpu] = add.first_id + cpu;
	}
	return (int)add.handle;
}

int channel_add(struct channel *channel, const struct perf_event_attr *attr)
{
	bool driver = attr->type == PERF_TYPE_TRACEPOINT && attr->config >= PERFX_DRIVER_ID_MIN;

	return channel_add_as(channel, attr, driver ? PERFX_EVENT_DRIVER : 0, 0);
}

int channel_watch_self(struct channel *channel, const struct perf_event_attr *attr)
{
	return channel_follow(channel, PERFX_SCOPE_THREADS, gettid()) ?: channel_add(channel, attr);
}

int channel_start(const struct channel *channel, __u32 handle)
{
	return REQUEST(channel->fd, START, perfx_group, .handle = handle);
}

int channel_stop(const struct channel *channel, __u32 handle)
{
	return REQUEST(channel->fd, STOP, perfx_group, .handle = handle);
}

struct perfx_loss channel_loss(const struct channel *channel, __u32 handle, __u32 cpu)
{
	struct perfx_loss loss = { .size = sizeof(loss), .handle = handle, .cpu = cpu };

	if (request(channel->fd, PERFX_IOC_GET_LOSS, &loss))
		die("PERFX_IOC_GET_LOSS");
	return loss;
}

static int find_event(const struct channel *channel, __u64 id, __u32 cpu)
{
	for (int i = 0; i < channel->nr_events && cpu < MAX_CPUS; i++) {
		if (channel->ids[i][cpu] == id)
			return i;
	}
	return -1;
}

static void parse_sample(const struct channel *channel, struct record *record)
{
	const struct {
		__u64 id, ip;
		__u32 pid, tid;
		__u64 time, addr;
		__u32 cpu, reserved;
		__u64 period, rest[];
	} *sample = (const void *)record->body;
	const __u64 *rest = sample->rest;
	__u64 fields;

	record->event = find_event(channel, sample->id, sample->cpu);
	record->ip = sample->ip;
	record->pid = sample->pid;
	record->tid = sample->tid;
	record->time = sample->time;
	record->addr = sample->addr;
	record->cpu = sample->cpu;
	record->period = sample->period;

	fields = record->event < 0 ? 0 : channel->fields[record->event];
	if (fields & PERF_SAMPLE_CALLCHAIN) {
		record->nr_callchain = *rest++;
		record->callchain = rest;
		rest += record->nr_callchain;
	}
	if (fields & PERF_SAMPLE_RAW) {
		record->raw_size = *(const __u32 *)rest;
		record->raw = (const __u8 *)rest + sizeof(__u32);
	}
}

static void parse_trailer(const struct channel *channel, struct record *record, const void *end)
{
	const struct {
		__u32 pid, tid;
		__u64 time;
		__u32 cpu, reserved;
		__u64 id;
	} *trailer = end - TRAILER_SIZE;

	record->event = find_event(channel, trailer->id, trailer->cpu);
	record->pid = trailer->pid;
	record->tid = trailer->tid;
	record->time = trailer->time;
	record->cpu = trailer->cpu;
}

void channel_parse(const struct channel *channel, const struct perf_event_header *header,
		   struct record *record)
{
	*record = (struct record){ .header = *header, .body = (const __u8 *)(header + 1) };
	if (header->type == PERF_RECORD_SAMPLE)
		parse_sample(channel, record);
	else
		parse_trailer(channel, record, (const void *)header + header->size);
}

/* Copies the record at @position out of the ring. */
static const struct perf_event_header *unwrap(const struct perf_event_mmap_page *control,
					      __u64 position)
{
	static __u64 copy[1 << 13];
	const __u8 *data = (const __u8 *)control + control->data_offset;
	size_t offset = position % control->data_size;
	size_t size = ((const struct perf_event_header *)(data + offset))->size;
	size_t first = size < control->data_size - offset ? size : control->data_size - offset;

	if (!size || size % sizeof(__u64))
		die("a record has a wrong size");
	memcpy(copy, data + offset, first);
	memcpy((__u8 *)copy + first, data, size - first);
	return (const void *)copy;
}

size_t channel_drain(struct channel *channel, void (*visit)(const struct record *, void *),
		     void *data)
{
	struct record record;
	size_t count = 0;

	for (__u32 cpu = 0; cpu < channel->nr_cpus; cpu++) {
		struct perf_event_mmap_page *control = channel->rings[cpu].control;
		__u64 head, tail;

		if (!control)
			continue;
		head = __atomic_load_n(&control->data_head, __ATOMIC_ACQUIRE);
		for (tail = control->data_tail; tail < head; tail += record.header.size, count++) {
			channel_parse(channel, unwrap(control, tail), &record);
			visit(&record, data);
		}
		__atomic_store_n(&control->data_tail, tail, __ATOMIC_RELEASE);
	}
	return count;
}

static void keep(const struct record *record, void *data)
{
	struct perf_event_header *copy = malloc(record->header.size);
	struct channel *channel = data;
	size_t count = channel->nr_records++;

	if (!(count & (count - 1)))
		channel->records = reallocarray(channel->records, 2 * count + 1, sizeof(*record));
	if (!copy || !channel->records)
		die("out of memory");
	memcpy(copy, record->body - sizeof(*copy), record->header.size);
	channel_parse(channel, copy, &channel->records[count]);
}

static int by_time(const void *left, const void *right)
{
	const struct record *a = left, *b = right;

	return (a->time > b->time) - (a->time < b->time);
}

int channel_collect(struct channel *channel)
{
	int err = channel->fd < 0 ? 0 : channel_stop(channel, PERFX_ALL);

	if (channel_drain(channel, keep, channel))
		qsort(channel->records, channel->nr_records, sizeof(struct record), by_time);
	return err;
}

size_t count_records(const struct channel *channel, __u32 type, int event, pid_t tid)
{
	size_t count = 0;

	for_each_record(channel, record)
		count += record->header.type == type && (event == ANY || record->event == event) &&
			 (tid == ANY || record->tid == (__u32)tid);
	return count;
}

size_t count_samples(const struct channel *channel, int event, pid_t tid)
{
	return count_records(channel, PERF_RECORD_SAMPLE, event, tid);
}

__u64 count_announced(const struct channel *channel)
{
	__u64 count = 0;

	for_each_record(channel, record) {
		if (record->header.type == PERF_RECORD_LOST)
			count += ((const __u64 *)record->body)[1];
	}
	return count;
}

struct perf_event_attr event_attr(__u32 type, __u64 config)
{
	return (struct perf_event_attr){
		.size = sizeof(struct perf_event_attr),
		.type = type,
		.config = config,
		.sample_period = 1,
		.sample_type = BASE_FIELDS | (type == PERF_TYPE_TRACEPOINT ? PERF_SAMPLE_RAW : 0),
		.sample_id_all = 1,
		/* The default clock can differ between CPUs. */
		.use_clockid = 1,
		.clockid = CLOCK_MONOTONIC,
	};
}

struct perf_event_attr tracepoint_attr(const char *name)
{
	char path[128], id[16] = "0";

	snprintf(path, sizeof(path), "/sys/kernel/tracing/events/%s/id", name);
	read_text(path, id, sizeof(id));
	return event_attr(PERF_TYPE_TRACEPOINT, strtoul(id, NULL, 10));
}

struct perf_event_attr marker_attr(void)
{
	return tracepoint_attr("syscalls/sys_enter_getpgid");
}

struct perf_event_attr driver_attr(const struct channel *channel, const char *system,
				   const char *name, struct perfx_driver_schema *schema)
{
	*schema = (struct perfx_driver_schema){ .size = sizeof(*schema) };
	for (; !request(channel->fd, PERFX_IOC_GET_DRIVER_EVENT, schema); schema->id++) {
		if (!strcmp(schema->system, system) && !strcmp(schema->name, name))
			return event_attr(PERF_TYPE_TRACEPOINT, schema->id);
	}
	return event_attr(PERF_TYPE_TRACEPOINT, 0);
}
