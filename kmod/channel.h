/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PERFX_CHANNEL_H
#define PERFX_CHANNEL_H

#include <linux/cpumask.h>
#include <linux/kref.h>
#include <linux/mutex.h>
#include <linux/notifier.h>
#include <linux/pid_namespace.h>
#include <linux/sched/clock.h>
#include <linux/workqueue.h>
#include <linux/xarray.h>

#include "perfx.h"

struct perfx_ring;

typedef u64 (*perfx_clock_t)(void);

enum perfx_mode {
	PERFX_MODE_UNSET,
	PERFX_MODE_IOCTL,
	PERFX_MODE_STREAM,
	PERFX_MODE_FLIGHT, /* it has no file, and its samples name their tasks */
};

/* All the flight recorder's rings overwrite. A clock must not push the drivers' events out. */
enum perfx_flight_set {
	PERFX_SET_DRIVERS,
	PERFX_SET_KERNEL,
	PERFX_NR_SETS
};

/* The context switch that a CPU last wrote SWITCH records for. */
struct perfx_last_switch {
	const struct task_struct *task;
	unsigned long count;
	u64 time;
};

/*
 * One open of the device, or the flight recorder. That and each ring's file hold a reference.
 *
 * Writers reach a channel through its events, with preemption off and without @lock. What they
 * read is fixed before the first event exists, except for the ring pointers. Events and rings are
 * never removed before the channel ends.
 */
struct perfx_channel {
	struct pid_namespace *pid_ns;
	perfx_clock_t clock; /* NULL for perf's own */
	struct perfx_tasks *tasks; /* NULL when every task is in scope */
	cpumask_var_t cpus;
	struct perfx_ring **rings[2]; /* [overwrite][cpu], or [enum perfx_flight_set][cpu] */
	struct perfx_last_switch __percpu *last_switch;
	enum perfx_abi abi;

	struct kref ref;
	struct mutex lock; /* all configuration */
	enum perfx_mode mode;
	bool has_scope;
	struct xarray events; /* by handle */
	unsigned int nr_events;
	unsigned long watermark; /* the smallest that an event asked for */
	struct perfx_stream *stream;
	wait_queue_head_t stream_wait;

	struct notifier_block watcher;
	struct list_head watches;
	unsigned int nr_watches;
	unsigned int nr_watched; /* events that they have added */
	unsigned long missed_events;

	unsigned long late_mmaps; /* see perfx_namer_catch_up() */

	struct hlist_node prepare_node;
	struct hlist_node online_node;
	struct work_struct hotplug_work;
	cpumask_var_t onlined; /* CPUs whose counters must be made anew */
	unsigned long failed_counters;
};

/* Visits every ring, of both kinds. @i is an unsigned int. */
#define perfx_for_each_ring(channel, i, ring) \
	for ((i) = 0; ((ring) = perfx_channel_next_ring(channel, &(i))); (i)++)

/* The first ring at or after *@i, which moves to it; or NULL. */
static inline struct perfx_ring *perfx_channel_next_ring(const struct perfx_channel *channel,
							 unsigned int *i)
{
	for (; *i < 2 * nr_cpu_ids; ++*i) {
		struct perfx_ring *ring = READ_ONCE(channel->rings[0][*i]);

		if (ring)
			return ring;
	}
	return NULL;
}

struct perfx_channel *perfx_channel_create(struct pid_namespace *pid_ns, enum perfx_abi abi);
int perfx_channels_in_use(void);
/* May sleep. */
void perfx_channel_put(struct perfx_channel *channel);

/* Returns when every record that was begun before the call is in its ring. */
void perfx_wait_for_writers(void);

/* The rest need the channel's lock. */
int perfx_channel_set_scope(struct perfx_channel *channel, const struct perfx_scope *scope);
/* Makes a ring that writers do not see until perfx_channel_add_ring(). Returns an ERR_PTR. */
struct perfx_ring *perfx_channel_new_ring(struct perfx_channel *channel,
					  const struct perfx_open_ring *request);
void perfx_channel_add_ring(struct perfx_channel *channel, struct perfx_ring *ring);
/* One for each CPU in rings[@set], for the module's own use. They wake the channel's stream_wait. */
int perfx_channel_add_rings(struct perfx_channel *channel, unsigned int set, unsigned int nr_pages,
			    u32 flags);
void perfx_channel_lower_watermark(struct perfx_channel *channel, unsigned long bytes);
void perfx_channel_pause(struct perfx_channel *channel, bool paused);

static inline bool perfx_cpu_is_possible(u32 cpu)
{
	return cpu < nr_cpu_ids && cpu_possible(cpu);
}

/* Any context, with preemption off. The usual clock is spared an indirect call. */
static __always_inline u64 perfx_channel_time(const struct perfx_channel *channel)
{
	return likely(!channel->clock) ? local_clock() : channel->clock();
}

/* @task's ids as the channel's opener sees them: 0 if it does not. Any context. */
static __always_inline void perfx_channel_pids(const struct perfx_channel *channel,
					       struct task_struct *task, u32 *pid, u32 *tid)
{
	if (likely(channel->pid_ns == &init_pid_ns)) {
		*pid = task->tgid;
		*tid = task->pid;
	} else {
		*pid = task_tgid_nr_ns(task, channel->pid_ns);
		*tid = task_pid_nr_ns(task, channel->pid_ns);
	}
}

#endif /* PERFX_CHANNEL_H */
