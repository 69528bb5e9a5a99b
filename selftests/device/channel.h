/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A channel with a ring on every CPU, and its records, parsed. Each test is a process of its own,
 * so nothing is freed. Functions that return int give a negative errno on failure.
 */
#ifndef DEVICE_CHANNEL_H
#define DEVICE_CHANNEL_H

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

#include "uapi/perfx.h"

#define MAX_CPUS   1024
#define MAX_EVENTS 8

/* Every event has these fields, and may add CALLCHAIN and RAW. */
#define BASE_FIELDS                                                                     \
	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | \
	 PERF_SAMPLE_ADDR | PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD)
#define TRAILER_SIZE (4 * sizeof(__u64))

struct record {
	struct perf_event_header header;
	int event; /* its handle, or -1 for an unknown id */
	__u32 pid, tid, cpu;
	__u64 time, ip, addr, period;
	__u64 nr_callchain;
	const __u64 *callchain;
	__u32 raw_size;
	const __u8 *raw;
	const __u8 *body; /* all that follows the header */
};

struct ring {
	int fd;
	struct perf_event_mmap_page *control;
};

struct channel {
	int fd;
	unsigned int nr_cpus;
	struct ring rings[MAX_CPUS];
	int nr_events;
	__u64 fields[MAX_EVENTS];
	__u64 ids[MAX_EVENTS][MAX_CPUS];
	char reason[PERFX_REASON_SIZE];
	struct record *records; /* what channel_collect() has gathered */
	size_t nr_records;
};

#define for_each_record(channel, each)                       \
	for (const struct record *each = (channel)->records; \
	     (each) < (channel)->records + (channel)->nr_records; (each)++)

/* An ioctl whose struct is given by its members. */
#define REQUEST(fd, name, type, ...) \
	request(fd, PERFX_IOC_##name, &(struct type){ .size = sizeof(struct type), __VA_ARGS__ })

int request(int fd, unsigned long command, void *argument);

/* With 0 @pages, it has no rings. @flags are PERFX_RING_*. */
int channel_open(struct channel *channel, unsigned int pages, __u32 flags);
int channel_follow(struct channel *channel, enum perfx_scope_kind kind, pid_t pid);
/* Returns the event's handle. */
int channel_add(struct channel *channel, const struct perf_event_attr *attr);
int channel_add_as(struct channel *channel, const struct perf_event_attr *attr, __u32 flags,
		   __u32 leader);
/* Follows the calling thread, and adds the event. */
int channel_watch_self(struct channel *channel, const struct perf_event_attr *attr);
int channel_start(const struct channel *channel, __u32 handle);
int channel_stop(const struct channel *channel, __u32 handle);
struct perfx_loss channel_loss(const struct channel *channel, __u32 handle, __u32 cpu);

/* The same rings and records from perf_event_open(), for one event of @pid. */
int channel_open_stock(struct channel *channel, const struct perf_event_attr *attr, pid_t pid,
		       unsigned int pages);

/* @header must stay in place while @record is used. */
void channel_parse(const struct channel *channel, const struct perf_event_header *header,
		   struct record *record);
/* Consumes all rings. A record lasts until @visit returns. Returns how many there were. */
size_t channel_drain(struct channel *channel, void (*visit)(const struct record *, void *),
		     void *data);
/* Stops all events, then adds what the rings hold to channel->records, in order of time. */
int channel_collect(struct channel *channel);

/* Of the collected records. @event and @tid may be ANY. */
#define ANY (-1)
size_t count_records(const struct channel *channel, __u32 type, int event, pid_t tid);
size_t count_samples(const struct channel *channel, int event, pid_t tid);
/* The number that LOST records announce. */
__u64 count_announced(const struct channel *channel);

/* A running event with a period of 1 and BASE_FIELDS. */
struct perf_event_attr event_attr(__u32 type, __u64 config);
/* The same for a tracepoint such as "sched/sched_switch", with RAW. Its config is 0 if unknown. */
struct perf_event_attr tracepoint_attr(const char *name);
/* The tracepoint that call_marker() hits, and nothing else on the system does. */
struct perf_event_attr marker_attr(void);
/* Fills in @schema, and returns the event's attr; its config is 0 if unknown. */
struct perf_event_attr driver_attr(const struct channel *channel, const char *system,
				   const char *name, struct perfx_driver_schema *schema);

#endif
