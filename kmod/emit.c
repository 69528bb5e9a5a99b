// SPDX-License-Identifier: GPL-2.0
/*
 * Samples of driver events, which are written as tracepoints, with RAW data. All of it but the
 * plan runs in any context. The usual sample is built in the ring, in one function; any other
 * is built aside and goes the way of a counter's.
 */
#include <linux/math64.h>
#include <linux/rculist.h>

#include "compat.h"
#include "direct.h"
#include "driver.h"
#include "filter.h"
#include "perfx_driver.h"
#include "sample.h"
#include "scratch.h"

void perfx_emit_plan(struct perfx_event *event)
{
	if (perfx_can_write_directly(event) && event->attr.sample_type & PERF_SAMPLE_RAW &&
	    event->attr.sample_period == 1)
		event->direct_size = event->fixed_size + sizeof(u32) + event->source->raw_size;
}

/* @raw is aligned to 4 bytes. */
static __always_inline void build_raw(void *raw, const struct perfx_source *source,
				      const u8 *payload)
{
	struct perfx_driver_header *header = raw;
	size_t size = source->schema.payload_size;
	u8 *to = raw + sizeof(*header);
	size_t i;

	put_unaligned(0, (u64 *)(raw + source->raw_size - sizeof(u64)));
	header->common_type = source->schema.id;
	header->common_flags = 0;
	header->common_preempt_count = 0;
	header->common_pid = current->pid;

	for (i = 0; i < round_down(size, sizeof(u64)); i += sizeof(u64))
		put_unaligned(get_unaligned((const u64 *)(payload + i)) &
				      *(const u64 *)(source->mask + i),
			      (u64 *)(to + i));
	for (; unlikely(i < size); i++)
		to[i] = payload[i] & source->mask[i];
}

/* Returns false, having written nothing, if there is a loss to announce or to count. */
static __always_inline bool write_directly(const struct perfx_event *event, const void *payload,
					   unsigned long ip)
{
	const struct perfx_sample sample = { .misc = PERF_RECORD_MISC_KERNEL,
					     .ip = ip,
					     .period = 1 };
	const u64 time = perfx_channel_time(event->channel);
	const unsigned int cpu = smp_processor_id();
	struct perfx_ring *ring = READ_ONCE(event->rings[cpu]);
	u64 *to = perfx_reserve_directly(ring, event->direct_size);
	u32 *raw;

	if (unlikely(!to))
		return false;
	raw = (u32 *)perfx_put_directly(to, event, &sample, cpu, time, event->direct_size);
	*raw = event->source->raw_size;
	build_raw(raw + 1, event->source, payload);
	perfx_ring_leave(ring);
	return true;
}

static bool period_has_passed(const struct perfx_event *event)
{
	u64 rest;

	div64_u64_rem(this_cpu_inc_return(event->cpu->hits), event->attr.sample_period, &rest);
	return !rest;
}

/* Not inline: sample.c counts on there being one frame between this and the driver. */
static noinline void write_indirectly(const struct perfx_event *event, const void *payload,
				      unsigned long ip)
{
	const size_t room = round_up(event->source->raw_size, sizeof(u64));
	struct perfx_sample sample = {
		.misc = PERF_RECORD_MISC_KERNEL,
		.ip = ip,
		.period = event->attr.sample_period,
		.raw_size = event->source->raw_size,
	};
	const struct perfx_filter *filter = perfx_filter_of(event);
	struct perfx_origin origin;
	struct pt_regs regs = {};
	void *raw;

	if (!filter && !period_has_passed(event))
		return;
	raw = perfx_scratch_get(room);
	if (!raw) {
		perfx_lose_sample(event);
		return;
	}

	build_raw(raw, event->source, payload);
	if (filter &&
	    !(perfx_filter_keeps(filter, raw, sample.raw_size) && period_has_passed(event)))
		goto put;
	sample.raw = raw;
	perfx_origin_init(&origin, event, current, perfx_channel_time(event->channel));
	perf_fetch_caller_regs(&regs);
	if (event->plain)
		perfx_write_sample(event, &origin, &sample);
	else
		perfx_sample_with_stacks(event, &origin, &sample, &regs);
put:
	perfx_scratch_put(room);
}

void __perfx_emit(struct perfx_driver_event *driver, const void *payload, size_t size)
{
	const struct perfx_source *source;
	const struct perfx_event *event;

	rcu_read_lock_sched();
	source = rcu_dereference_sched(driver->source);
	if (unlikely(!source) || WARN_ON_ONCE(size != source->schema.payload_size))
		goto unlock;

	list_for_each_entry_rcu(event, &source->listeners, source_link, true) {
		if (unlikely(!perfx_event_is_running(event) || !perfx_event_covers_cpu(event) ||
			     !perfx_event_covers_task(event, current)))
			continue;
		if (unlikely(!event->direct_size || perfx_filter_of(event) ||
			     !write_directly(event, payload, _RET_IP_)))
			write_indirectly(event, payload, _RET_IP_);
	}
unlock:
	rcu_read_unlock_sched();
}
EXPORT_SYMBOL_GPL(__perfx_emit);
