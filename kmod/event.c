// SPDX-License-Identifier: GPL-2.0
/* Adding, starting and stopping events, and their loss totals. */
#include <linux/slab.h>

#include "attr.h"
#include "canary.h"
#include "counter.h"
#include "driver.h"
#include "encode.h"
#include "event.h"
#include "filter.h"
#include "mmap.h"
#include "ring.h"
#include "sideband.h"

#define DEFAULT_MAX_STACK PERF_MAX_STACK_DEPTH

/* Ids are unique across channels, so the records of several can share a file. 0 is never one. */
static atomic64_t last_id;

static const bool closed_gate;

static int check_clock(const struct perfx_channel *channel, const struct perf_event_attr *attr,
		       char *reason)
{
	if (channel->nr_events && perfx_attr_clock(attr) != channel->clock)
		return perfx_refuse(reason, -EINVAL, "use_clockid: a channel has one clock");
	return 0;
}

/* A reader finds the format of RAW data by this number alone. */
static int check_tracepoint_id(struct perfx_channel *channel, const struct perf_event_attr *attr,
			       bool from_driver, char *reason)
{
	const struct perfx_event *other;
	unsigned long handle;

	if (attr->type != PERF_TYPE_TRACEPOINT || attr->config < PERFX_DRIVER_ID_MIN)
		return 0;

	xa_for_each(&channel->events, handle, other) {
		if (other->attr.type == attr->type && other->attr.config == attr->config &&
		    other->from_driver != from_driver)
			return perfx_refuse(
				reason, -EEXIST,
				"config: a tracepoint and a driver event share this id");
	}
	return 0;
}

int perfx_event_check(struct perfx_channel *channel, const struct perf_event_attr *attr,
		      struct perfx_add_event *request)
{
	const struct perfx_event *leader = xa_load(&channel->events, request->leader);
	bool from_driver = request->flags & PERFX_EVENT_DRIVER;
	char *reason = request->reason;

	if (request->flags & ~(PERFX_EVENT_DRIVER | PERFX_EVENT_MEMBER))
		return perfx_refuse(reason, -EINVAL, "flags: unknown bit");
	if (request->flags & PERFX_EVENT_MEMBER ? !leader || leader->leader != leader :
						  request->leader)
		return perfx_refuse(reason, -EINVAL, "leader: not the leader of a group");
	if (channel->nr_events == PERFX_MAX_EVENTS)
		return perfx_refuse(reason, -ENOSPC, "event: a channel holds at most %d",
				    PERFX_MAX_EVENTS);
	if (attr->enable_on_exec && !channel->tasks)
		return perfx_refuse(reason, -EINVAL, "enable_on_exec: the scope names no task");

	return perfx_attr_check(attr, channel->abi, from_driver, reason) ?:
		       check_clock(channel, attr, reason)		 ?:
		       check_tracepoint_id(channel, attr, from_driver, reason);
}

static struct perfx_event *create(struct perfx_channel *channel, const struct perf_event_attr *attr,
				  const struct perfx_add_event *request)
{
	struct perfx_event *event = kzalloc(sizeof(*event), GFP_KERNEL_ACCOUNT);

	if (!event)
		return NULL;
	event->cpu = alloc_percpu_gfp(struct perfx_event_cpu, GFP_KERNEL_ACCOUNT);
	if (!event->cpu) {
		kfree(event);
		return NULL;
	}

	event->channel = channel;
	event->attr = *attr;
	event->gate = &closed_gate;
	event->first_id = atomic64_fetch_add(nr_cpu_ids, &last_id) + 1;
	event->from_driver = request->flags & PERFX_EVENT_DRIVER;
	event->rings = channel->rings[attr->write_backward];
	if (channel->mode == PERFX_MODE_FLIGHT)
		event->rings =
			channel->rings[event->from_driver ? PERFX_SET_DRIVERS : PERFX_SET_KERNEL];
	event->max_stack = attr->sample_max_stack ?: DEFAULT_MAX_STACK;
	event->wakeup_events = attr->watermark ? 0 : attr->wakeup_events;
	event->names_task = channel->mode == PERFX_MODE_FLIGHT;
	event->leader = event;
	if (request->flags & PERFX_EVENT_MEMBER)
		event->leader = xa_load(&channel->events, request->leader);

	event->running = !attr->disabled || attr->enable_on_exec;
	event->needs = PERFX_TASK_MEMBER | (attr->inherit ? 0 : PERFX_TASK_NAMED);
	if (event->leader->attr.disabled && event->leader->attr.enable_on_exec)
		event->needs |= PERFX_TASK_EXECED;
	perfx_encode_plan(event);
	return event;
}

static int connect(struct perfx_event *event, char *reason)
{
	int err = 0;

	if (event->from_driver)
		err = perfx_driver_connect(event, reason);
	else if (!perfx_attr_is_dummy(&event->attr))
		err = perfx_counters_create(event, reason);
	return err ?: perfx_sideband_connect(event, reason);
}

/* Accepts an event that is only partly connected. */
void perfx_event_disconnect(struct perfx_event *event)
{
	perfx_sideband_disconnect(event);
	perfx_counters_release(event);
	perfx_driver_disconnect(event);
}

void perfx_event_free(struct perfx_event *event)
{
	perfx_filter_free(event->filter);
	free_percpu(event->cpu);
	kfree(event);
}

int perfx_event_add_watched(struct perfx_channel *channel, const struct perf_event_attr *attr,
			    struct perfx_add_event *request, const struct perfx_watch_rule *watch)
{
	struct perfx_event *event;
	int err;

	lockdep_assert_held(&channel->lock);
	err = perfx_event_check(channel, attr, request);
	if (err)
		return err;
	event = create(channel, attr, request);
	if (!event)
		return perfx_refuse(request->reason, -ENOMEM, "event: out of memory");

	event->watch = watch;
	if (!channel->nr_events)
		channel->clock = perfx_attr_clock(attr);
	err = connect(event, request->reason);
	if (!err && xa_insert(&channel->events, channel->nr_events, event, GFP_KERNEL_ACCOUNT))
		err = perfx_refuse(request->reason, -ENOMEM, "event: out of memory");
	if (err) {
		perfx_event_disconnect(event);
		perfx_wait_for_writers();
		perfx_event_free(event);
		return err;
	}

	if (attr->watermark && attr->wakeup_watermark)
		perfx_channel_lower_watermark(channel, attr->wakeup_watermark);
	request->handle = channel->nr_events++;
	request->first_id = event->first_id;
	/* Only now, so that an event that fails halfway has written nothing. */
	WRITE_ONCE(event->gate, &event->leader->running);
	return 0;
}

int perfx_event_add(struct perfx_channel *channel, const struct perf_event_attr *attr,
		    struct perfx_add_event *request)
{
	return perfx_event_add_watched(channel, attr, request, NULL);
}

/* @leader is NULL for all groups. */
static void set_gates(struct perfx_channel *channel, struct perfx_event *leader, bool run)
{
	struct perfx_event *event;
	unsigned long handle;

	xa_for_each(&channel->events, handle, event) {
		if (!leader || event == leader)
			WRITE_ONCE(event->running, run);
	}
}

static void set_counters(struct perfx_channel *channel, const struct perfx_event *leader, bool run)
{
	struct perfx_event *event;
	unsigned long handle;

	xa_for_each(&channel->events, handle, event) {
		if (!leader || event->leader == leader)
			perfx_counters_run(event, run);
	}
}

/* Counters start one by one, so it is the leader's gate that makes a group start at an instant. */
int perfx_events_run(struct perfx_channel *channel, u32 handle, bool run)
{
	const struct perfx_event *event = xa_load(&channel->events, handle);
	struct perfx_event *leader = event ? event->leader : NULL;

	lockdep_assert_held(&channel->lock);
	if (!event && handle != PERFX_ALL)
		return -EINVAL;

	if (run) {
		set_counters(channel, leader, true);
		set_gates(channel, leader, true);
	} else {
		set_gates(channel, leader, false);
		/* In this order we sleep while a CPU is stuck, and do not spin in an IPI to it. */
		perfx_wait_for_writers();
		set_counters(channel, leader, false);
	}
	return 0;
}

int perfx_events_halt(struct perfx_channel *channel, u32 handle)
{
	const struct perfx_event *event = xa_load(&channel->events, handle);

	if (!event && handle != PERFX_ALL)
		return -EINVAL;
	set_gates(channel, event ? event->leader : NULL, false);
	return 0;
}

static bool selects(u32 choice, unsigned long value)
{
	return choice == PERFX_ALL || choice == value;
}

static void add_probe_loss(const struct perfx_event *event, struct perfx_loss *loss)
{
	if (perfx_attr_wants_mmap(&event->attr)) {
		const unsigned long missed = perfx_mmap_missed() - event->missed_before +
					     READ_ONCE(event->channel->late_mmaps);

		loss->missed_mmaps = max_t(u64, loss->missed_mmaps, missed);
	}
	if (perfx_attr_needs_kprobes(&event->attr)) {
		perfx_kprobes_fire();
		loss->probe_outages = max_t(u64, loss->probe_outages,
					    perfx_kprobe_outages() - event->outages_before);
	}
}

static void add_event_loss(const struct perfx_event *event, struct perfx_loss *loss)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu) {
		const struct perfx_event_cpu *totals = per_cpu_ptr(event->cpu, cpu);

		if (!selects(loss->cpu, cpu))
			continue;
		loss->samples += READ_ONCE(totals->lost_samples);
		loss->sideband += READ_ONCE(totals->lost_sideband);
		loss->throttles += READ_ONCE(totals->throttles);
		loss->absent_cpus += READ_ONCE(totals->absent) && cpu_online(cpu) &&
				     cpumask_test_cpu(cpu, event->channel->cpus);
	}
	add_probe_loss(event, loss);
}

/* All but the times. Events and rings stay once they are there, so this needs no lock. */
static int count_loss(struct perfx_channel *channel, struct perfx_loss *loss)
{
	const struct perfx_event *event;
	const struct perfx_ring *ring;
	/* Pairs with the release in follow_tasks(). */
	const struct perfx_tasks *tasks = smp_load_acquire(&channel->tasks);
	unsigned long handle;
	unsigned int i;

	if (loss->reserved ||
	    (loss->handle != PERFX_ALL && !xa_load(&channel->events, loss->handle)) ||
	    (loss->cpu != PERFX_ALL && !perfx_cpu_is_possible(loss->cpu)))
		return -EINVAL;

	*loss = (struct perfx_loss){
		.size = loss->size,
		.handle = loss->handle,
		.cpu = loss->cpu,
		.untracked_tasks = tasks ? READ_ONCE(tasks->overflows) : 0,
		.failed_counters = READ_ONCE(channel->failed_counters),
		.missed_events = READ_ONCE(channel->missed_events),
	};
	xa_for_each(&channel->events, handle, event) {
		if (selects(loss->handle, handle))
			add_event_loss(event, loss);
	}
	perfx_for_each_ring(channel, i, ring) {
		if (!selects(loss->cpu, ring->cpu))
			continue;
		loss->unannounced += atomic_long_read(&ring->unannounced);
		loss->failed_rings += READ_ONCE(ring->starved);
	}
	return 0;
}

static void add_times(struct perfx_channel *channel, struct perfx_loss *loss, bool fresh)
{
	const struct perfx_event *event;
	unsigned long handle;

	lockdep_assert_held(&channel->lock);
	xa_for_each(&channel->events, handle, event) {
		if (selects(loss->handle, handle))
			perfx_counters_add_times(event, loss, fresh);
	}
}

int perfx_events_count_loss(struct perfx_channel *channel, struct perfx_loss *loss)
{
	int err = count_loss(channel, loss);

	if (!err)
		add_times(channel, loss, true);
	return err;
}

int perfx_events_peek_loss(struct perfx_channel *channel, struct perfx_loss *loss)
{
	int err = count_loss(channel, loss);

	/* Whoever has the lock may be waiting for a CPU that is stuck. */
	if (!err && mutex_trylock(&channel->lock)) {
		add_times(channel, loss, false);
		mutex_unlock(&channel->lock);
	}
	return err;
}
