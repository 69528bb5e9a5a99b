// SPDX-License-Identifier: GPL-2.0
/*
 * The stream is the pipe header, the attrs, a snapshot of what runs, and then passes over the
 * rings, each of which ends a round. One record at a time is staged, so any buffer size works.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/poll.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "attr.h"
#include "encode.h"
#include "gaps.h"
#include "ksymbol.h"
#include "params.h"
#include "ring.h"
#include "snapshot.h"
#include "stream.h"

/* These belong to the perf tool, so the kernel's headers lack them. */
#define PIPE_MAGIC	      0x32454c4946524550ULL /* "PERFILE2" */
#define RECORD_HEADER_ATTR    64
#define RECORD_FINISHED_ROUND 68

#define PASS_INTERVAL (HZ / 10)
#define GAPS_EVERY    5 /* intervals; reading a counter interrupts its CPU */

enum phase {
	PIPE_HEADER,
	ATTRS,
	SNAPSHOT,
	BETWEEN_PASSES,
	IN_PASS
};

struct perfx_stream {
	struct perfx_channel *channel;
	struct delayed_work timer;
	unsigned int intervals;
	struct perfx_gaps gaps;
	bool pass_is_due;
	/* A reader holds a round's records back until the next round, so one more must follow. */
	bool round_is_owed;

	struct mutex lock; /* all that follows; those who only poll peek without it */
	enum phase phase;
	unsigned int next_attr;
	struct perfx_snapshot *snapshot;
	unsigned int cpu; /* whose ring the pass is in */
	unsigned long limit; /* that ring's head when the pass reached it */
	bool pass_had_records;
	size_t staged; /* bytes in @record */
	size_t sent;
	u64 record[PERFX_MAX_RECORD / sizeof(u64)];
};

static struct perfx_ring *ring_of(const struct perfx_stream *stream, unsigned int cpu)
{
	return stream->channel->rings[0][cpu];
}

static const struct perfx_event *first_event(const struct perfx_stream *stream)
{
	return xa_load(&stream->channel->events, 0);
}

static bool has_news(const struct perfx_ring *ring)
{
	return READ_ONCE(ring->control->data_head) != READ_ONCE(ring->control->data_tail) ||
	       atomic_long_read(&ring->unannounced);
}

static void on_timer(struct work_struct *work)
{
	struct perfx_stream *stream = container_of(work, struct perfx_stream, timer.work);
	bool due = READ_ONCE(stream->round_is_owed);
	unsigned int cpu;

	if (!(stream->intervals++ % GAPS_EVERY))
		due |= perfx_gaps_update(&stream->gaps, stream->channel);
	for_each_possible_cpu(cpu)
		due |= has_news(ring_of(stream, cpu));
	if (due) {
		WRITE_ONCE(stream->pass_is_due, true);
		wake_up_interruptible_poll(&stream->channel->stream_wait, EPOLLIN | EPOLLRDNORM);
	}
	schedule_delayed_work(&stream->timer, PASS_INTERVAL);
}

bool perfx_stream_is_readable(const struct perfx_stream *stream)
{
	unsigned int cpu;

	if (READ_ONCE(stream->phase) != BETWEEN_PASSES || READ_ONCE(stream->pass_is_due) ||
	    READ_ONCE(stream->sent) != READ_ONCE(stream->staged))
		return true;
	for_each_possible_cpu(cpu) {
		if (atomic_read(&ring_of(stream, cpu)->ready))
			return true;
	}
	return false;
}

/* Each stage_*() returns the size of what it put in stream->record, or 0 to be asked again. */
static size_t stage_pipe_header(struct perfx_stream *stream)
{
	stream->record[0] = PIPE_MAGIC;
	stream->record[1] = 2 * sizeof(u64);
	stream->phase = ATTRS;
	return stream->record[1];
}

static size_t stage_header(struct perfx_stream *stream, u32 type, size_t size)
{
	*(struct perf_event_header *)stream->record = (struct perf_event_header){ type, 0, size };
	return size;
}

static size_t stage_attr(struct perfx_stream *stream)
{
	const struct perfx_event *event = xa_load(&stream->channel->events, stream->next_attr++);
	u64 *to = stream->record + 1;
	unsigned int cpu;

	memcpy(to, &event->attr, event->attr.size);
	to += event->attr.size / sizeof(u64);
	for_each_possible_cpu(cpu)
		*to++ = event->first_id + cpu;

	if (stream->next_attr == stream->channel->nr_events)
		stream->phase = SNAPSHOT;
	return stage_header(stream, RECORD_HEADER_ATTR, (to - stream->record) * sizeof(u64));
}

static void enter_ring(struct perfx_stream *stream, unsigned int cpu)
{
	struct perfx_ring *ring;

	stream->cpu = cpu;
	if (cpu >= nr_cpu_ids)
		return;

	ring = ring_of(stream, cpu);
	atomic_xchg(&ring->ready, 0);
	stream->limit = READ_ONCE(ring->control->data_head);
	smp_rmb(); /* (C) in ring.h */
}

static void begin_pass(struct perfx_stream *stream)
{
	WRITE_ONCE(stream->pass_is_due, false);
	stream->phase = IN_PASS;
	stream->pass_had_records = false;
	enter_ring(stream, cpumask_first(cpu_possible_mask));
}

static ssize_t stage_snapshot(struct perfx_stream *stream)
{
	ssize_t size = perfx_snapshot_next(stream->snapshot, stream->record);

	if (!size) {
		perfx_snapshot_destroy(stream->snapshot);
		stream->snapshot = NULL;
		begin_pass(stream);
	}
	return size;
}

/* Nobody maps these rings, so here their content can be trusted. */
static size_t stage_from_ring(struct perfx_stream *stream, struct perfx_ring *ring)
{
	unsigned long tail = ring->control->data_tail;
	const struct perf_event_header *header;
	size_t size;

	if (tail == stream->limit)
		return 0;

	header = ring->data + (tail & (ring->size - 1));
	size = header->size;
	memcpy(stream->record, (const void *)header, size);
	smp_mb(); /* (D) in ring.h */
	WRITE_ONCE(ring->control->data_tail, tail + size);
	return size;
}

/* A loss that no later record has announced. */
static size_t stage_loss(struct perfx_stream *stream, struct perfx_ring *ring)
{
	long count = atomic_long_xchg(&ring->unannounced, 0);
	struct perfx_origin origin = {};

	if (!count)
		return 0;

	preempt_disable();
	origin.time = perfx_channel_time(stream->channel);
	preempt_enable();
	perfx_origin_set_cpu(&origin, first_event(stream), stream->cpu);
	return perfx_encode_lost(stream->record, first_event(stream), &origin, count);
}

static size_t stage_pass(struct perfx_stream *stream)
{
	struct perfx_ring *ring;
	size_t size;

	if (stream->cpu >= nr_cpu_ids) {
		size = perfx_gaps_next(&stream->gaps, stream->channel, stream->record);
		if (size)
			return size;
		WRITE_ONCE(stream->round_is_owed, stream->pass_had_records);
		stream->phase = BETWEEN_PASSES;
		return stage_header(stream, RECORD_FINISHED_ROUND,
				    sizeof(struct perf_event_header));
	}

	ring = ring_of(stream, stream->cpu);
	size = stage_from_ring(stream, ring);
	if (!size) {
		size = stage_loss(stream, ring);
		enter_ring(stream, cpumask_next(stream->cpu, cpu_possible_mask));
	}
	stream->pass_had_records |= size;
	return size;
}

/* Makes sure that unsent bytes are staged. Returns 0, -EAGAIN or -EINTR. */
static int stage(struct perfx_stream *stream)
{
	ssize_t size = 0;

	if (stream->sent < stream->staged)
		return 0;

	while (!size) {
		switch (stream->phase) {
		case PIPE_HEADER:
			size = stage_pipe_header(stream);
			break;
		case ATTRS:
			size = stage_attr(stream);
			break;
		case SNAPSHOT:
			size = stage_snapshot(stream);
			break;
		case BETWEEN_PASSES:
			if (!perfx_stream_is_readable(stream))
				return -EAGAIN;
			begin_pass(stream);
			break;
		case IN_PASS:
			size = stage_pass(stream);
			break;
		}
	}
	if (size < 0)
		return size;
	stream->staged = size;
	stream->sent = 0;
	return 0;
}

static ssize_t read_staged(struct perfx_stream *stream, char __user *to, size_t count)
{
	size_t done = 0;
	size_t size;
	int err = 0;

	while (done < count && !(done && signal_pending(current))) {
		err = stage(stream);
		if (err)
			break;

		/* End at a record if we can, so that a killed cat leaves none cut in two. */
		size = stream->staged - stream->sent;
		if (done && size > count - done)
			break;
		size = min(size, count - done);
		if (copy_to_user(to + done, (void *)stream->record + stream->sent, size)) {
			err = -EFAULT;
			break;
		}
		stream->sent += size;
		done += size;
		cond_resched();
	}
	return done ?: err;
}

ssize_t perfx_stream_read(struct perfx_stream *stream, char __user *to, size_t count, bool block)
{
	ssize_t result;

	for (;;) {
		if (mutex_lock_interruptible(&stream->lock))
			return -ERESTARTSYS;
		result = read_staged(stream, to, count);
		mutex_unlock(&stream->lock);

		if (result != -EAGAIN || !block)
			return result;
		if (wait_event_interruptible(stream->channel->stream_wait,
					     perfx_stream_is_readable(stream)))
			return -ERESTARTSYS;
	}
}

static int add_rings(struct perfx_channel *channel, unsigned int nr_pages)
{
	struct perfx_open_ring request = { .nr_pages = nr_pages };
	struct perfx_ring *ring;
	unsigned int cpu;

	for_each_possible_cpu(cpu) {
		request.cpu = cpu;
		ring = perfx_channel_new_ring(channel, &request);
		if (IS_ERR(ring))
			return PTR_ERR(ring);
		ring->waiters = &channel->stream_wait;
		perfx_channel_add_ring(channel, ring);
	}
	return 0;
}

static void describe_event(struct perf_event_attr *attr, const struct perfx_stream_params *params,
			   unsigned int index, enum perfx_abi abi)
{
	const bool modern = abi == PERFX_ABI_CURRENT;
	const bool first = index == 0;

	*attr = (struct perf_event_attr){
		/* A reader refuses an attr that is longer than it knows, and this one serves. */
		.size = PERF_ATTR_SIZE_VER0,
		.type = params->events[index]->type,
		.config = params->events[index]->config,
		.sample_period = params->period ?: params->freq,
		.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
			       PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD |
			       (modern ? PERF_SAMPLE_IDENTIFIER : PERF_SAMPLE_ID) |
			       (params->callchain ? PERF_SAMPLE_CALLCHAIN : 0),
		.read_format = PERF_FORMAT_ID,
		.disabled = 1,
		.freq = !params->period,
		.sample_id_all = abi != PERFX_ABI_2_6_37,
		.exclude_guest = abi != PERFX_ABI_2_6_37,
		.mmap = first,
		.comm = first,
		.task = first,
		.mmap2 = first && modern,
		.comm_exec = first && modern,
		.ksymbol = first && modern && PERFX_HAS_KSYMBOLS,
	};
	attr->context_switch =
		modern && perfx_attr_is_software(attr, PERF_COUNT_SW_CONTEXT_SWITCHES);
}

static int add_events(struct perfx_channel *channel, const struct perfx_stream_params *params)
{
	struct perfx_add_event request = {};
	struct perf_event_attr attr;
	unsigned int i;
	int err;

	for (i = 0; i < params->nr_events; i++) {
		describe_event(&attr, params, i, channel->abi);
		err = perfx_event_add(channel, &attr, &request);
		if (err) {
			/* read() has only an errno to give. */
			pr_notice_ratelimited("cannot record %s: %s\n", params->events[i]->name,
					      request.reason);
			return err;
		}
	}
	return 0;
}

struct perfx_stream *perfx_stream_create(struct perfx_channel *channel)
{
	struct perfx_stream_params params;
	struct perfx_stream *stream;
	unsigned int i;
	int err;

	if (sizeof(struct perf_event_header) + PERF_ATTR_SIZE_VER0 +
		    num_possible_cpus() * sizeof(u64) >
	    PERFX_MAX_RECORD)
		return ERR_PTR(-E2BIG);

	perfx_params_stream(&params);
	err = add_rings(channel, params.ring_pages) ?: add_events(channel, &params);
	if (err)
		return ERR_PTR(err);

	stream = kvzalloc(sizeof(*stream), GFP_KERNEL_ACCOUNT);
	if (!stream)
		return ERR_PTR(-ENOMEM);
	stream->channel = channel;
	for (i = 0; i < params.nr_events; i++)
		stream->gaps.events[i].name = params.events[i]->name;
	mutex_init(&stream->lock);
	INIT_DELAYED_WORK(&stream->timer, on_timer);

	/* Start first, so that no task can slip between the snapshot and the side band. */
	perfx_events_run(channel, PERFX_ALL, true);
	stream->snapshot = perfx_snapshot_create(first_event(stream));
	if (!stream->snapshot) {
		kvfree(stream);
		return ERR_PTR(-ENOMEM);
	}
	schedule_delayed_work(&stream->timer, PASS_INTERVAL);
	return stream;
}

void perfx_stream_destroy(struct perfx_stream *stream)
{
	cancel_delayed_work_sync(&stream->timer);
	perfx_snapshot_destroy(stream->snapshot);
	kvfree(stream);
}
