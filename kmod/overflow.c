// SPDX-License-Identifier: GPL-2.0
/* All of this runs in any context, even under the runqueue's lock, with preemption off. */
#include <linux/math64.h>

#include "arch.h"
#include "attr.h"
#include "compat.h"
#include "direct.h"
#include "filter.h"
#include "overflow.h"
#include "sample.h"
#include "sideband.h"

static __always_inline u16 mode_of(struct pt_regs *regs)
{
	return user_mode(regs) ? PERF_RECORD_MISC_USER : PERF_RECORD_MISC_KERNEL;
}

static __always_inline u64 address_of(const struct perf_sample_data *data)
{
	return perfx_data_has(data, PERF_SAMPLE_ADDR) ? data->addr : 0;
}

static __always_inline bool has_raw(const struct perf_sample_data *data)
{
	return perfx_data_has(data, PERF_SAMPLE_RAW) && data->raw;
}

static __always_inline void describe(struct perfx_sample *sample,
				     const struct perf_sample_data *data, struct pt_regs *regs)
{
	sample->misc = mode_of(regs);
	sample->ip = instruction_pointer(regs);
	sample->addr = address_of(data);
	sample->period = data->period;
	sample->callchain = NULL;
	sample->raw_size = 0;
	if (has_raw(data)) {
		sample->raw = data->raw->frag.data;
		sample->raw_size = data->raw->frag.size;
	}
}

static __always_inline void write(const struct perfx_event *event, struct perfx_sample *sample,
				  struct pt_regs *regs, u64 time)
{
	struct perfx_origin origin;

	perfx_origin_init(&origin, event, current, time);
	if (likely(event->plain))
		perfx_write_sample(event, &origin, sample);
	else
		perfx_sample_with_stacks(event, &origin, sample, regs);
}

static __always_inline bool is_wanted(const struct perfx_event *event)
{
	return perfx_event_is_running(event) && perfx_event_covers_cpu(event);
}

static void write_throttle(const struct perfx_event *event, u32 type)
{
	const struct perfx_note note = { .type = type };
	struct perfx_origin origin;

	perfx_origin_init(&origin, event, current, perfx_channel_time(event->channel));
	perfx_write_note(event, &origin, &note);
}

/*
 * The kernel marks a counter that it throttles before the last call of its handler. It lifts that
 * at a tick or a switch without a call, so the next overflow on this CPU is our first sign.
 */
static noinline void track_throttling(const struct perfx_event *event,
				      const struct perf_event *counter)
{
	const bool throttled = counter->hw.interrupts == PERFX_THROTTLED;

	if (this_cpu_xchg(event->cpu->throttled, throttled))
		write_throttle(event, PERF_RECORD_UNTHROTTLE);
	if (throttled) {
		this_cpu_inc(event->cpu->throttles);
		write_throttle(event, PERF_RECORD_THROTTLE);
	}
}

static __always_inline void watch_throttling(const struct perfx_event *event,
					     const struct perf_event *counter)
{
	if (unlikely(counter->hw.interrupts == PERFX_THROTTLED ||
		     this_cpu_read(event->cpu->throttled)))
		track_throttling(event, counter);
}

static noinline void write_hit(const struct perfx_event *event, struct perf_sample_data *data,
			       struct pt_regs *regs)
{
	const struct perfx_filter *filter = perfx_filter_of(event);
	struct perfx_sample sample;

	describe(&sample, data, regs);
	/* A counter with a period has handed over to on_counted_hit(). */
	if (unlikely(filter) && (READ_ONCE(event->counts_matches) ||
				 !perfx_filter_keeps(filter, sample.raw, sample.raw_size)))
		return;
	write(event, &sample, regs, perfx_channel_time(event->channel));
}

/* A software event, a tracepoint or a breakpoint, which fires where its cause is. */
static void on_hit(struct perf_event *counter, struct perf_sample_data *data, struct pt_regs *regs)
{
	const struct perfx_event *event = counter->overflow_handler_context;

	if (unlikely(!is_wanted(event)))
		return;
	watch_throttling(event, counter);
	write_hit(event, data, regs);
}

/*
 * Returns false, having written nothing, for a hit that needs write_hit(). An event @with_raw has
 * that field, and no ADDR.
 */
static __always_inline bool write_directly(const struct perfx_event *event,
					   const struct perf_sample_data *data,
					   struct pt_regs *regs, bool with_raw)
{
	const u64 time = perfx_channel_time(event->channel);
	const unsigned int cpu = smp_processor_id();
	struct perfx_ring *ring = READ_ONCE(event->rings[cpu]);
	size_t size = event->fixed_size;
	u64 *to;

	if (with_raw)
		size += sizeof(u32) + data->raw->frag.size;
	if (unlikely(size % sizeof(u64)))
		return false;
	to = perfx_reserve_directly(ring, size);
	if (unlikely(!to))
		return false;
	to = perfx_put_directly(
		to, event,
		&(const struct perfx_sample){ .misc = mode_of(regs),
					      .ip = instruction_pointer(regs),
					      .addr = with_raw ? 0 : address_of(data),
					      .period = data->period },
		cpu, time, size);
	if (with_raw)
		perfx_put_padded_raw(to, data->raw->frag.data, data->raw->frag.size);
	perfx_ring_leave(ring);
	return true;
}

/* The kernel throttles such a counter only if one hit weighs many, and then again and again. */
static noinline void on_first_throttle(struct perf_event *counter, struct perf_sample_data *data,
				       struct pt_regs *regs)
{
	WRITE_ONCE(counter->overflow_handler, on_hit);
	on_hit(counter, data, regs);
}

/* For a counter that fires at every hit. */
static __always_inline void on_every_hit(struct perf_event *counter, struct perf_sample_data *data,
					 struct pt_regs *regs, bool with_raw)
{
	const struct perfx_event *event = counter->overflow_handler_context;

	if (unlikely(!is_wanted(event)))
		return;
	if (unlikely(counter->hw.interrupts == PERFX_THROTTLED))
		on_first_throttle(counter, data, regs);
	else if (unlikely(perfx_filter_of(event) || (with_raw && !has_raw(data)) ||
			  !write_directly(event, data, regs, with_raw)))
		write_hit(event, data, regs);
}

static void on_plain_hit(struct perf_event *counter, struct perf_sample_data *data,
			 struct pt_regs *regs)
{
	on_every_hit(counter, data, regs, false);
}

static void on_raw_hit(struct perf_event *counter, struct perf_sample_data *data,
		       struct pt_regs *regs)
{
	on_every_hit(counter, data, regs, true);
}

/*
 * Each hit of a filtered tracepoint that has a period. The kernel has just added the hit's weight
 * to the counter. Taking it back for a hit that is dropped leaves the sum of those that matched.
 */
static void on_counted_hit(struct perf_event *counter, struct perf_sample_data *data,
			   struct pt_regs *regs)
{
	const struct perfx_event *event = counter->overflow_handler_context;
	const struct perfx_filter *filter = perfx_filter_of(event);
	const u64 period = event->attr.sample_period;
	const u64 sum = local64_read(&counter->count);
	struct perfx_sample sample;

	describe(&sample, data, regs);
	if (!filter || !is_wanted(event) ||
	    !perfx_filter_keeps(filter, sample.raw, sample.raw_size)) {
		local64_sub(data->period, &counter->count);
		return;
	}
	sample.period = period * (div64_u64(sum, period) - div64_u64(sum - data->period, period));
	if (sample.period || period == 1)
		write(event, &sample, regs, perfx_channel_time(event->channel));
}

static void on_context_switch(struct perf_event *counter, struct perf_sample_data *data,
			      struct pt_regs *regs)
{
	const struct perfx_event *event = counter->overflow_handler_context;
	struct perfx_sample sample;

	if (!is_wanted(event))
		return;
	describe(&sample, data, regs);
	write(event, &sample, regs, perfx_sideband_switch_time(event->channel));
}

/*
 * An interrupt of a virtual CPU is taken in the host's code, just after the exit. KVM marks the
 * thread for that long, so that the tick charges the guest. A PMU can tell the two apart itself.
 */
static bool interrupted_guest(const struct perfx_event *event)
{
	return current->flags & PF_VCPU &&
	       !(perfx_attr_is_hardware(&event->attr) && event->attr.exclude_guest);
}

/* A clock or a hardware counter. */
static void on_interrupt(struct perf_event *counter, struct perf_sample_data *data,
			 struct pt_regs *regs)
{
	const struct perfx_event *event = counter->overflow_handler_context;
	const struct perf_callchain_entry *chain = perfx_early_callchain(counter, data);
	struct perfx_sample sample;

	if (unlikely(!is_wanted(event)))
		return;
	watch_throttling(event, counter);
	describe(&sample, data, regs);

	if (unlikely(interrupted_guest(event))) {
		/* Where the guest was, and in which mode, is not exported. */
		sample.misc = PERF_RECORD_MISC_GUEST_KERNEL;
		sample.ip = 0;
		regs = NULL;
	} else if (unlikely(event->attr.precise_ip)) {
		if (perfx_arch_ip_is_exact(regs))
			sample.misc |= PERF_RECORD_MISC_EXACT_IP;
		if (chain) {
			sample.callchain = chain->ip;
			sample.nr_callchain = chain->nr;
		}
	}
	write(event, &sample, regs, perfx_channel_time(event->channel));
}

perf_overflow_handler_t perfx_overflow_handler(const struct perfx_event *event)
{
	const struct perf_event_attr *attr = &event->attr;

	if (perfx_attr_is_hardware(attr) || perfx_attr_is_software(attr, PERF_COUNT_SW_CPU_CLOCK) ||
	    perfx_attr_is_software(attr, PERF_COUNT_SW_TASK_CLOCK))
		return on_interrupt;
	if (perfx_attr_is_software(attr, PERF_COUNT_SW_CONTEXT_SWITCHES))
		return on_context_switch;
	if (event->counts_matches)
		return on_counted_hit;
	if (attr->freq || attr->sample_period != 1 || attr->type == PERF_TYPE_BREAKPOINT ||
	    !perfx_can_write_directly(event))
		return on_hit;
	if (!(attr->sample_type & PERF_SAMPLE_RAW))
		return on_plain_hit;
	return attr->sample_type & PERF_SAMPLE_ADDR ? on_hit : on_raw_hit;
}
