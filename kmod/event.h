/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PERFX_EVENT_H
#define PERFX_EVENT_H

#include <linux/perf_event.h>

#include "channel.h"
#include "tasks.h"

/* Nanoseconds for which a hardware event wanted a counter, and for which it had one. */
struct perfx_times {
	u64 enabled;
	u64 running;
};

struct perfx_watch_rule;

struct perfx_event_cpu {
	unsigned long lost_samples;
	unsigned long lost_sideband;
	unsigned long until_wakeup; /* samples since the last attr.wakeup_events */
	u64 hits; /* of a driver event, since its last sample */
	unsigned long throttles;
	unsigned int throttled; /* the last record was a THROTTLE */

	/* counter.c, under the channel's lock */
	bool absent; /* this CPU's PMU lacks the event */
	bool untried; /* it seemed to, but the CPU was offline, and some PMUs disown those */
	struct perfx_times earlier; /* of the counters that died with the CPU */
	struct work_struct refresh; /* brings the times of @refreshed up to date, if that is set */
	struct perf_event *refreshed;
};

/* The fields of a sample that have a fixed size, in the order in which they are written. */
enum perfx_slot {
	PERFX_SLOT_IDENTIFIER,
	PERFX_SLOT_IP,
	PERFX_SLOT_TID,
	PERFX_SLOT_TIME,
	PERFX_SLOT_ADDR,
	PERFX_SLOT_ID,
	PERFX_SLOT_STREAM_ID,
	PERFX_SLOT_CPU,
	PERFX_SLOT_PERIOD,
	PERFX_NR_SLOTS,
};

/* An event of a channel. Writers read it without a lock; only *@gate and @cpu ever change. */
struct perfx_event {
	struct perfx_channel *channel;
	const bool *gate; /* the leader's @running, once the event is complete */
	struct perfx_ring **rings; /* by CPU */
	u64 first_id;
	u8 slots[PERFX_NR_SLOTS]; /* the word that holds each field, or 0 */
	u8 fixed_words; /* the header and those fields */
	u16 fixed_size; /* of a sample, without its variable parts */
	u16 trailer_size;
	u16 max_stack;
	bool has_rare_slots; /* ADDR, ID or STREAM_ID */
	bool plain; /* samples have no callchain, registers or stack */
	bool names_task; /* samples end in a struct perfx_flight_task */
	bool running; /* meaningful in a leader */
	u32 wakeup_events;
	unsigned int needs; /* the PERFX_TASK_* bits of the threads that it applies to */
	struct perfx_event_cpu __percpu *cpu;
	struct perfx_filter *filter; /* but this may be set once, at any time; see filter.h */
	struct perf_event_attr attr;

	struct perfx_event *leader; /* itself, unless it is a member */
	bool from_driver;

	/* counter.c */
	struct perf_event **counters; /* by CPU, by thread, or by thread and then CPU */
	unsigned int nr_counters;
	bool hybrid; /* no one PMU counts it on every CPU */
	bool counts_matches; /* they fire at every hit, and the period is ours to keep */
	int pmu_type; /* of the first that does */
	/* driver.c */
	struct perfx_source *source;
	struct list_head source_link;
	u16 direct_size; /* of a sample, if it can be built in the ring; else 0 */
	/* watch.c */
	const struct perfx_watch_rule *watch; /* that added it, or NULL */
	/* sideband.c */
	unsigned int sideband; /* the kinds that it is connected to */
	struct list_head sideband_link;
	unsigned long missed_before; /* the mapping probe's misses before the event existed */
	unsigned long outages_before; /* the same for the canary's */
};

/*
 * These need the channel's lock. perfx_event_add() checks @attr, ignores @request->attr, and fills
 * in the outputs of @request.
 */
int perfx_event_add(struct perfx_channel *channel, const struct perf_event_attr *attr,
		    struct perfx_add_event *request);
/* The same, for an event that @watch adds. */
int perfx_event_add_watched(struct perfx_channel *channel, const struct perf_event_attr *attr,
			    struct perfx_add_event *request, const struct perfx_watch_rule *watch);
/* The checks alone. */
int perfx_event_check(struct perfx_channel *channel, const struct perf_event_attr *attr,
		      struct perfx_add_event *request);
int perfx_events_run(struct perfx_channel *channel, u32 handle, bool run);
int perfx_events_count_loss(struct perfx_channel *channel, struct perfx_loss *loss);

/* These wait for no other CPU, and are called without the channel's lock. */
int perfx_events_halt(struct perfx_channel *channel, u32 handle);
int perfx_events_peek_loss(struct perfx_channel *channel, struct perfx_loss *loss);

/* Teardown: disconnect, perfx_wait_for_writers(), free. */
void perfx_event_disconnect(struct perfx_event *event);
void perfx_event_free(struct perfx_event *event);

/* The rest run in any context, with preemption off. */
static __always_inline bool perfx_event_is_running(const struct perfx_event *event)
{
	return READ_ONCE(*READ_ONCE(event->gate));
}

static __always_inline bool perfx_event_covers_cpu(const struct perfx_event *event)
{
	return cpumask_test_cpu(smp_processor_id(), event->channel->cpus);
}

static __always_inline bool perfx_event_covers_task(const struct perfx_event *event,
						    const struct task_struct *task)
{
	const struct perfx_tasks *tasks = event->channel->tasks;

	return !tasks || (perfx_tasks_state(tasks, task) & event->needs) == event->needs;
}

#endif /* PERFX_EVENT_H */
