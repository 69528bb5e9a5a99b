// SPDX-License-Identifier: GPL-2.0
/*
 * The stream is the pipe header, the attrs, the machine, a snapshot of what runs, and then passes
 * over the rings, each of which ends a round.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/poll.h>
#include <linux/slab.h>

#include "code.h"
#include "gaps.h"
#include "ksymbol.h"
#include "machine.h"
#include "namer.h"
#include "params.h"
#include "pipe.h"
#include "pulse.h"
#include "ring.h"
#include "snapshot.h"
#include "stream.h"

#define PASS_INTERVAL (HZ / 10)
#define GAPS_EVERY    5 /* intervals; reading a counter disturbs its CPU */

enum phase {
	PIPE_HEADER,
	ATTRS,
	MACHINE,
	SNAPSHOT,
	BETWEEN_PASSES,
	IN_PASS
};

struct perfx_stream {
	struct perfx_channel *channel;
	struct perfx_pulse pulse;
	unsigned int intervals;
	struct perfx_gaps gaps;
	struct perfx_flight_machine machine;
	struct perfx_code code;
	bool callchain;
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
	u32 code_sent; /* an offset in the shelf of @code */
	struct perfx_stage stage;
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

static void call_for_pass(struct perfx_pulse *pulse)
{
	struct perfx_stream *stream = container_of(pulse, struct perfx_stream, pulse);
	bool due = READ_ONCE(stream->round_is_owed);
	unsigned int cpu;

	perfx_namer_catch_up(stream->channel);
	if (!(stream->intervals++ % GAPS_EVERY))
		due |= perfx_gaps_update(&stream->gaps, stream->channel);
	for_each_possible_cpu(cpu)
		due |= has_news(ring_of(stream, cpu));
	if (due) {
		WRITE_ONCE(stream->pass_is_due, true);
		wake_up_interruptible_poll(&stream->channel->stream_wait, EPOLLIN | EPOLLRDNORM);
	}
}

bool perfx_stream_is_readable(const struct perfx_stream *stream)
{
	unsigned int cpu;

	if (READ_ONCE(stream->phase) != BETWEEN_PASSES || READ_ONCE(stream->pass_is_due) ||
	    READ_ONCE(stream->stage.sent) != READ_ONCE(stream->stage.staged))
		return true;
	for_each_possible_cpu(cpu) {
		if (atomic_read(&ring_of(stream, cpu)->ready))
			return true;
	}
	return false;
}

/* A reader of an older kernel's stream does not expect the records that describe the machine. */
static bool stands_alone(const struct perfx_stream *stream)
{
	return stream->channel->abi == PERFX_ABI_CURRENT;
}

/* Each stage_*() returns the size of what it put at @to, or 0 to be asked again. */
static size_t stage_attr(struct perfx_stream *stream, void *to)
{
	const struct perfx_event *event = xa_load(&stream->channel->events, stream->next_attr++);

	if (stream->next_attr == stream->channel->nr_events)
		stream->phase = MACHINE;
	return perfx_pipe_attr(to, &event->attr, event->first_id);
}

/* Programs rely on the kernel's map being the first record after the attrs. */
static size_t stage_machine(struct perfx_stream *stream, void *to)
{
	const size_t size = perfx_pipe_kernel_map(to, first_event(stream));

	stream->phase = SNAPSHOT;
	return size + (stands_alone(stream) ? perfx_pipe_machine(to + size, &stream->machine) : 0);
}

/* Before code is freed. The reader may release these records meanwhile, which does no harm. */
static void sweep(struct perfx_code *code)
{
	const struct perfx_stream *stream = container_of(code, struct perfx_stream, code);
	const struct perf_event_header *header;
	const struct perfx_ring *ring;
	unsigned long at, head, room;
	unsigned int i;
	size_t size;

	perfx_for_each_ring(stream->channel, i, ring) {
		at = READ_ONCE(ring->control->data_tail);
		head = READ_ONCE(ring->control->data_head);
		smp_rmb(); /* (C) in ring.h */
		for (room = READ_ONCE(ring->size); at != head && head - at < room; at += size) {
			header = ring->data + (at & (room - 1));
			size = READ_ONCE(header->size);
			if (!size || size % sizeof(u64) || size > head - at)
				break;
			perfx_names_learn_record(&code->names, header, size, stream->callchain);
			cond_resched();
		}
	}
}

/* The next module or function that the reader has not had, or that @record, if any, needs. */
static size_t stage_code(struct perfx_stream *stream, const struct perf_event_header *record,
			 void *to)
{
	struct perfx_names *names = &stream->code.names;
	const struct perfx_code_record *code;
	size_t size;

	if (!stands_alone(stream))
		return 0;

	mutex_lock(&stream->code.lock);
	if (stream->code_sent == names->shelf->used && record) {
		if (names->shelf->used > names->shelf->room / 2) {
			perfx_names_forget(names);
			stream->code_sent = names->shelf->used;
		}
		perfx_names_learn_record(names, record, record->size, stream->callchain);
	}
	code = perfx_shelf_next(names->shelf, &stream->code_sent);
	size = code ? perfx_pipe_code(to, first_event(stream), code) : 0;
	mutex_unlock(&stream->code.lock);
	return size;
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

static ssize_t stage_snapshot(struct perfx_stream *stream, void *to)
{
	ssize_t size = perfx_snapshot_next(stream->snapshot, to);

	if (!size) {
		perfx_snapshot_destroy(stream->snapshot);
		stream->snapshot = NULL;
		begin_pass(stream);
	}
	return size;
}

/* Nobody maps these rings, so here their content can be trusted. */
static size_t stage_from_ring(struct perfx_stream *stream, struct perfx_ring *ring, void *to)
{
	unsigned long tail = ring->control->data_tail;
	const struct perf_event_header *header;
	size_t size;

	if (tail == stream->limit)
		return 0;

	header = ring->data + (tail & (ring->size - 1));
	size = stage_code(stream, header, to);
	if (size)
		return size;

	size = header->size;
	memcpy(to, (const void *)header, size);
	smp_mb(); /* (D) in ring.h */
	WRITE_ONCE(ring->control->data_tail, tail + size);
	return size;
}

/* A loss that no later record has announced. */
static size_t stage_loss(struct perfx_stream *stream, struct perfx_ring *ring, void *to)
{
	long count = atomic_long_xchg(&ring->unannounced, 0);
	struct perfx_origin origin = {};

	if (!count)
		return 0;

	preempt_disable();
	origin.time = perfx_channel_time(stream->channel);
	preempt_enable();
	perfx_origin_set_cpu(&origin, first_event(stream), stream->cpu);
	return perfx_encode_lost(to, first_event(stream), &origin, count);
}

static size_t stage_pass(struct perfx_stream *stream, void *to)
{
	struct perfx_ring *ring;
	size_t size;

	if (stream->cpu >= nr_cpu_ids) {
		size = stage_code(stream, NULL, to) ?:
			       perfx_gaps_next(&stream->gaps, stream->channel, to);
		if (size)
			return size;
		WRITE_ONCE(stream->round_is_owed, stream->pass_had_records);
		stream->phase = BETWEEN_PASSES;
		return perfx_pipe_round(to);
	}

	ring = ring_of(stream, stream->cpu);
	size = stage_from_ring(stream, ring, to);
	if (!size) {
		size = stage_loss(stream, ring, to);
		enter_ring(stream, cpumask_next(stream->cpu, cpu_possible_mask));
	}
	stream->pass_had_records |= size;
	return size;
}

static ssize_t next_record(struct perfx_stage *stage)
{
	struct perfx_stream *stream = container_of(stage, struct perfx_stream, stage);
	void *to = stage->record;
	ssize_t size = 0;

	while (!size) {
		switch (stream->phase) {
		case PIPE_HEADER:
			size = perfx_pipe_header(to);
			stream->phase = ATTRS;
			break;
		case ATTRS:
			size = stage_attr(stream, to);
			break;
		case MACHINE:
			size = stage_machine(stream, to);
			break;
		case SNAPSHOT:
			size = stage_code(stream, NULL, to) ?: stage_snapshot(stream, to);
			break;
		case BETWEEN_PASSES:
			if (!perfx_stream_is_readable(stream))
				return -EAGAIN;
			begin_pass(stream);
			break;
		case IN_PASS:
			size = stage_pass(stream, to);
			break;
		}
	}
	return size;
}

ssize_t perfx_stream_read(struct perfx_stream *stream, char __user *to, size_t count, bool block)
{
	ssize_t result;

	for (;;) {
		if (mutex_lock_interruptible(&stream->lock))
			return -ERESTARTSYS;
		result = perfx_stage_read(&stream->stage, to, count);
		mutex_unlock(&stream->lock);

		if (result != -EAGAIN || !block)
			return result;
		if (wait_event_interruptible(stream->channel->stream_wait,
					     perfx_stream_is_readable(stream)))
			return -ERESTARTSYS;
	}
}

static void describe_event(struct perf_event_attr *attr, const struct perfx_stream_params *params,
			   unsigned int index, enum perfx_abi abi)
{
	const bool modern = abi == PERFX_ABI_CURRENT;
	const bool first = index == 0;

	perfx_params_attr(attr, params, params->events[index], abi);
	attr->mmap = first;
	attr->comm = first;
	attr->task = first;
	attr->mmap2 = first && modern;
	attr->comm_exec = first && modern;
	attr->ksymbol = first && modern && PERFX_HAS_KSYMBOLS;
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

static int start(struct perfx_stream *stream)
{
	int err;

	if (stands_alone(stream)) {
		perfx_machine_describe(&stream->machine);
		stream->code.sweep = sweep;
		stream->code.names.generated = true;
		err = perfx_code_init(&stream->code);
		if (err)
			return err;
	}

	/* Start first, so that no task can slip between the snapshot and the side band. */
	perfx_events_run(stream->channel, PERFX_ALL, true);
	stream->snapshot = perfx_snapshot_create(first_event(stream));
	if (!stream->snapshot)
		return -ENOMEM;
	perfx_pulse_start(&stream->pulse, call_for_pass, PASS_INTERVAL);
	return 0;
}

struct perfx_stream *perfx_stream_create(struct perfx_channel *channel,
					 const struct perfx_stream_params *params)
{
	struct perfx_stream *stream;
	unsigned int i;
	int err;

	if (!perfx_pipe_fits_cpus())
		return ERR_PTR(-E2BIG);

	err = perfx_channel_add_rings(channel, 0, params->ring_pages, 0);
	err = err ?: add_events(channel, params);
	if (err)
		return ERR_PTR(err);

	stream = kvzalloc(sizeof(*stream), GFP_KERNEL_ACCOUNT);
	if (!stream)
		return ERR_PTR(-ENOMEM);
	stream->channel = channel;
	stream->callchain = params->callchain;
	stream->stage.next = next_record;
	for (i = 0; i < params->nr_events; i++)
		stream->gaps.events[i].name = params->events[i]->name;
	mutex_init(&stream->lock);

	err = start(stream);
	if (err) {
		perfx_stream_destroy(stream);
		return ERR_PTR(err);
	}
	return stream;
}

void perfx_stream_destroy(struct perfx_stream *stream)
{
	perfx_pulse_stop(&stream->pulse);
	perfx_code_exit(&stream->code);
	perfx_snapshot_destroy(stream->snapshot);
	kvfree(stream);
}
