// SPDX-License-Identifier: GPL-2.0
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/math64.h>

#include "event.h"
#include "gaps.h"

static void log_gap(const char *name, const struct perfx_gap_record *gap)
{
	switch (gap->kind) {
	case PERFX_GAP_UNCOUNTED:
		pr_notice("%s had no counter for %llu%% of the time so far; record fewer events\n",
			  name, div64_u64(gap->count, div_u64(gap->whole, 100)));
		break;
	case PERFX_GAP_ABSENT_CPUS:
		pr_notice("%s is not recorded on %llu of %llu CPUs, which have no such counter\n",
			  name, gap->count, gap->whole);
		break;
	case PERFX_GAP_PROBES_OFF:
		pr_notice("kprobes do not fire, so new programs get no maps; set %s to 1\n",
			  "kernel.ftrace_enabled and /sys/kernel/debug/kprobes/enabled");
		break;
	case PERFX_GAP_MISSED_MMAPS:
		pr_notice("mappings were missed, so some samples may have no symbol\n");
		break;
	case PERFX_GAP_FAILED_COUNTERS:
		pr_notice("an event could not be set up on a CPU that came online\n");
		break;
	case PERFX_GAP_FAILED_RINGS:
		pr_notice("no memory for the ring of a CPU that came online; lower ring_pages\n");
		break;
	case PERFX_GAP_MISSED_EVENTS:
		pr_notice("a driver event could not be added; at most %d are recorded\n",
			  PERFX_MAX_WATCHED);
		break;
	}
}

static void note(struct perfx_event_gaps *gaps, const struct perfx_event *event,
		 enum perfx_gap_kind kind, u64 count, u64 whole)
{
	struct perfx_gap_record *gap = &gaps->latest[kind];
	const bool first = !gap->count;

	if (!count || (count == gap->count && whole == gap->whole))
		return;

	*gap = (struct perfx_gap_record){
		.type = PERFX_RECORD_EVENT_UPDATE,
		.size = sizeof(*gap),
		.update = PERFX_UPDATE_GAP,
		.id = event->first_id + cpumask_first(cpu_possible_mask),
		.kind = kind,
		.count = count,
		.whole = whole,
	};
	__set_bit(kind, &gaps->unsent);
	if (first)
		log_gap(gaps->name, gap);
}

static void update_event(struct perfx_event_gaps *gaps, const struct perfx_event *event,
			 const struct perfx_loss *loss)
{
	const u64 uncounted = loss->time_enabled - loss->time_running;

	/* Under 1% is no news, unless a larger share has been told. */
	if (gaps->latest[PERFX_GAP_UNCOUNTED].count ||
	    (loss->time_enabled >= NSEC_PER_MSEC && uncounted >= div_u64(loss->time_enabled, 100)))
		note(gaps, event, PERFX_GAP_UNCOUNTED, uncounted, loss->time_enabled);
	note(gaps, event, PERFX_GAP_ABSENT_CPUS, loss->absent_cpus, num_online_cpus());
	note(gaps, event, PERFX_GAP_PROBES_OFF, !!loss->probe_outages, 0);
	note(gaps, event, PERFX_GAP_MISSED_MMAPS, loss->missed_mmaps, 0);
	/* These are the whole channel's. */
	if (!loss->handle) {
		note(gaps, event, PERFX_GAP_FAILED_COUNTERS, loss->failed_counters, 0);
		note(gaps, event, PERFX_GAP_FAILED_RINGS, loss->failed_rings, 0);
		note(gaps, event, PERFX_GAP_MISSED_EVENTS, loss->missed_events, 0);
	}

	/* The stream has THROTTLE records for this. */
	if (loss->throttles && !gaps->throttled)
		pr_notice("%s is being throttled; sample less often, or raise %s\n", gaps->name,
			  "kernel.perf_event_max_sample_rate");
	gaps->throttled = loss->throttles;
}

bool perfx_gaps_update(struct perfx_gaps *gaps, struct perfx_channel *channel)
{
	const struct perfx_event *event;
	struct perfx_loss loss;
	unsigned long handle;
	bool unsent = false;

	mutex_lock(&channel->lock);
	xa_for_each_range(&channel->events, handle, event, 0, PERFX_MAX_COUNTED - 1)
	{
		loss = (struct perfx_loss){ .handle = handle, .cpu = PERFX_ALL };
		perfx_events_count_loss(channel, &loss);
		update_event(&gaps->events[handle], event, &loss);
		unsent |= gaps->events[handle].unsent;
	}
	mutex_unlock(&channel->lock);
	return unsent;
}

size_t perfx_gaps_next(struct perfx_gaps *gaps, struct perfx_channel *channel, void *to)
{
	struct perfx_event_gaps *event;
	unsigned int kind;
	size_t size = 0;

	mutex_lock(&channel->lock);
	for (event = gaps->events; event < gaps->events + PERFX_MAX_COUNTED && !size; event++) {
		if (!event->unsent)
			continue;
		kind = __ffs(event->unsent);
		__clear_bit(kind, &event->unsent);
		size = sizeof(event->latest[kind]);
		memcpy(to, &event->latest[kind], size);
	}
	mutex_unlock(&channel->lock);
	return size;
}
