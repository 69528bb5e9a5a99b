// SPDX-License-Identifier: GPL-2.0
/* A channel's lifetime, scope and rings. */
#include <linux/cpu.h>
#include <linux/log2.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "channel.h"
#include "event.h"
#include "hotplug.h"
#include "ring.h"
#include "sideband.h"
#include "tasks.h"
#include "watch.h"
#include "worker.h"

static atomic_t nr_channels;

static void free_channel(struct perfx_channel *channel)
{
	free_percpu(channel->last_switch);
	free_cpumask_var(channel->onlined);
	free_cpumask_var(channel->cpus);
	kfree(channel->rings[0]);
	put_pid_ns(channel->pid_ns);
	kfree(channel);
	atomic_dec(&nr_channels);
}

static int set_up(struct perfx_channel *channel)
{
	if (atomic_inc_return(&nr_channels) > PERFX_MAX_CHANNELS)
		return -ENOSPC;

	channel->rings[0] = kcalloc(2 * nr_cpu_ids, sizeof(*channel->rings[0]), GFP_KERNEL_ACCOUNT);
	channel->last_switch = alloc_percpu(struct perfx_last_switch);
	if (!channel->rings[0] || !channel->last_switch ||
	    !zalloc_cpumask_var(&channel->cpus, GFP_KERNEL) ||
	    !zalloc_cpumask_var(&channel->onlined, GFP_KERNEL))
		return -ENOMEM;

	channel->rings[1] = channel->rings[0] + nr_cpu_ids;
	cpumask_copy(channel->cpus, cpu_possible_mask);
	return perfx_hotplug_watch(channel);
}

struct perfx_channel *perfx_channel_create(struct pid_namespace *pid_ns, enum perfx_abi abi)
{
	struct perfx_channel *channel = kzalloc(sizeof(*channel), GFP_KERNEL_ACCOUNT);
	int err;

	if (!channel)
		return ERR_PTR(-ENOMEM);

	kref_init(&channel->ref);
	mutex_init(&channel->lock);
	xa_init(&channel->events);
	init_waitqueue_head(&channel->stream_wait);
	channel->pid_ns = get_pid_ns(pid_ns);
	channel->abi = abi;
	channel->watermark = ULONG_MAX;

	err = set_up(channel);
	if (err) {
		free_channel(channel);
		return ERR_PTR(err);
	}
	perfx_watches_init(channel);
	return channel;
}

/* Writers run with preemption off, unless they have left their record to the namer. */
void perfx_wait_for_writers(void)
{
	synchronize_rcu();
	perfx_worker_flush();
}

static void end_channel(struct kref *ref)
{
	struct perfx_channel *channel = container_of(ref, struct perfx_channel, ref);
	struct perfx_event *event;
	struct perfx_ring *ring;
	unsigned long handle;
	unsigned int i;

	/* After these nothing adds events or counters: we are the only one left who configures. */
	perfx_watches_exit(channel);
	perfx_hotplug_unwatch(channel);

	/* After this no new writer can find the channel. */
	xa_for_each(&channel->events, handle, event)
		perfx_event_disconnect(event);
	if (channel->tasks)
		perfx_sideband_unfollow(channel->tasks);

	/* After this none is left, and none queues a wake-up. */
	if (channel->nr_events || channel->tasks)
		perfx_wait_for_writers();

	perfx_for_each_ring(channel, i, ring)
		perfx_ring_destroy(ring);
	xa_for_each(&channel->events, handle, event)
		perfx_event_free(event);
	xa_destroy(&channel->events);
	perfx_tasks_destroy(channel->tasks);
	free_channel(channel);
}

void perfx_channel_put(struct perfx_channel *channel)
{
	kref_put(&channel->ref, end_channel);
}

static int read_cpus(struct cpumask *mask, const struct perfx_scope *scope)
{
	const u32 __user *cpus = u64_to_user_ptr(scope->cpus);
	u32 i, cpu;

	if (scope->nr_cpus > nr_cpu_ids)
		return -EINVAL;
	if (scope->nr_cpus)
		cpumask_clear(mask);

	for (i = 0; i < scope->nr_cpus; i++) {
		if (get_user(cpu, cpus + i))
			return -EFAULT;
		if (!perfx_cpu_is_possible(cpu))
			return -EINVAL;
		cpumask_set_cpu(cpu, mask);
	}
	return 0;
}

static int add_pids(struct perfx_tasks *tasks, struct pid_namespace *ns,
		    const struct perfx_scope *scope)
{
	const u32 __user *pids = u64_to_user_ptr(scope->pids);
	int err = 0;
	u32 i, pid;

	for (i = 0; i < scope->nr_pids && !err; i++) {
		if (get_user(pid, pids + i))
			return -EFAULT;
		err = perfx_tasks_add_pid(tasks, ns, pid, scope->kind == PERFX_SCOPE_PROCESSES);
		cond_resched();
	}
	return err;
}

static int follow_tasks(struct perfx_channel *channel, const struct perfx_scope *scope)
{
	struct perfx_tasks *tasks;
	int err;

	if (scope->nr_pids > PERFX_MAX_TASKS)
		return -ENOSPC;
	tasks = perfx_tasks_create(channel);
	if (!tasks)
		return -ENOMEM;

	/* Follow first, so that a member cannot exit unseen. */
	err = perfx_sideband_follow(tasks);
	if (err)
		goto destroy;
	err = add_pids(tasks, channel->pid_ns, scope);
	if (err)
		goto unfollow;

	/* Pairs with the acquire in ring_poll(), which takes no lock. */
	smp_store_release(&channel->tasks, tasks);
	return 0;

unfollow:
	perfx_sideband_unfollow(tasks);
	synchronize_rcu();
destroy:
	perfx_tasks_destroy(tasks);
	return err;
}

int perfx_channel_set_scope(struct perfx_channel *channel, const struct perfx_scope *scope)
{
	int err;

	lockdep_assert_held(&channel->lock);
	if (scope->kind > PERFX_SCOPE_PROCESSES ||
	    (scope->kind == PERFX_SCOPE_SYSTEM) != !scope->nr_pids)
		return -EINVAL;
	if (channel->has_scope || channel->nr_events)
		return -EBUSY;

	err = read_cpus(channel->cpus, scope);
	if (!err && scope->nr_pids)
		err = follow_tasks(channel, scope);
	if (err)
		cpumask_copy(channel->cpus, cpu_possible_mask);
	channel->has_scope = !err;
	return err;
}

static struct perfx_ring *new_ring(struct perfx_channel *channel, unsigned int set,
				   const struct perfx_open_ring *request)
{
	bool overwrite = request->flags & PERFX_RING_OVERWRITE;
	struct perfx_ring *ring;

	lockdep_assert_held(&channel->lock);
	if (request->flags & ~PERFX_RING_OVERWRITE || !perfx_cpu_is_possible(request->cpu) ||
	    !is_power_of_2(request->nr_pages) || request->nr_pages > PERFX_MAX_RING_PAGES)
		return ERR_PTR(-EINVAL);
	if (channel->rings[set][request->cpu])
		return ERR_PTR(-EEXIST);

	ring = perfx_ring_create(request->cpu, request->nr_pages, overwrite);
	if (!ring)
		return ERR_PTR(-ENOMEM);
	ring->channel = channel;
	perfx_ring_lower_watermark(ring, channel->watermark);
	return ring;
}

struct perfx_ring *perfx_channel_new_ring(struct perfx_channel *channel,
					  const struct perfx_open_ring *request)
{
	return new_ring(channel, !!(request->flags & PERFX_RING_OVERWRITE), request);
}

static void add_ring(struct perfx_channel *channel, unsigned int set, struct perfx_ring *ring)
{
	lockdep_assert_held(&channel->lock);

	/* The CPU may have come online since the ring was made. From here on, hotplug sees it. */
	cpus_read_lock();
	if (cpu_online(ring->cpu))
		perfx_ring_populate(ring);
	/* Pairs with the address dependency of those who load the pointer without the lock. */
	smp_store_release(&channel->rings[set][ring->cpu], ring);
	cpus_read_unlock();
}

void perfx_channel_add_ring(struct perfx_channel *channel, struct perfx_ring *ring)
{
	add_ring(channel, ring->overwrite, ring);
}

int perfx_channel_add_rings(struct perfx_channel *channel, unsigned int set, unsigned int nr_pages,
			    u32 flags)
{
	struct perfx_open_ring request = { .flags = flags, .nr_pages = nr_pages };
	struct perfx_ring *ring;
	unsigned int cpu;

	for_each_possible_cpu(cpu) {
		request.cpu = cpu;
		ring = new_ring(channel, set, &request);
		if (IS_ERR(ring))
			return PTR_ERR(ring);
		ring->waiters = &channel->stream_wait;
		add_ring(channel, set, ring);
	}
	return 0;
}

void perfx_channel_lower_watermark(struct perfx_channel *channel, unsigned long bytes)
{
	struct perfx_ring *ring;
	unsigned int i;

	lockdep_assert_held(&channel->lock);
	channel->watermark = min(channel->watermark, bytes);
	perfx_for_each_ring(channel, i, ring)
		perfx_ring_lower_watermark(ring, bytes);
}

void perfx_channel_pause(struct perfx_channel *channel, bool paused)
{
	struct perfx_ring *ring;
	unsigned int i;

	lockdep_assert_held(&channel->lock);
	perfx_for_each_ring(channel, i, ring) {
		if (ring->overwrite)
			perfx_ring_pause(ring, paused);
	}
	if (paused)
		synchronize_rcu();
}

int perfx_channels_in_use(void)
{
	return atomic_read(&nr_channels);
}
