// SPDX-License-Identifier: GPL-2.0
/* The callbacks run under the hotplug lock, which nests inside a channel's. */
#include <linux/cpuhotplug.h>

#include "counter.h"
#include "hotplug.h"
#include "ring.h"

static enum cpuhp_state prepare_state, online_state;

/* Before the CPU runs, so that it loses no record. If memory is short, it loses and counts all. */
static int on_cpu_prepare(unsigned int cpu, struct hlist_node *node)
{
	struct perfx_channel *channel = container_of(node, struct perfx_channel, prepare_node);
	struct perfx_ring *ring;
	unsigned int kind;

	for (kind = 0; kind < ARRAY_SIZE(channel->rings); kind++) {
		ring = READ_ONCE(channel->rings[kind][cpu]);
		if (ring)
			perfx_ring_populate(ring);
	}
	return 0;
}

static void renew_counters(struct work_struct *work)
{
	struct perfx_channel *channel = container_of(work, struct perfx_channel, hotplug_work);
	struct perfx_event *event;
	unsigned long handle;
	unsigned int cpu;

	mutex_lock(&channel->lock);
	for_each_cpu(cpu, channel->cpus) {
		if (!cpumask_test_and_clear_cpu(cpu, channel->onlined))
			continue;
		xa_for_each(&channel->events, handle, event) {
			if (perfx_counters_renew(event, cpu))
				WRITE_ONCE(channel->failed_counters, channel->failed_counters + 1);
		}
	}
	mutex_unlock(&channel->lock);
}

/* Creating a counter takes the hotplug lock, so that is left to a work. */
static int on_cpu_online(unsigned int cpu, struct hlist_node *node)
{
	struct perfx_channel *channel = container_of(node, struct perfx_channel, online_node);

	cpumask_set_cpu(cpu, channel->onlined);
	queue_work(system_highpri_wq, &channel->hotplug_work);
	return 0;
}

int perfx_hotplug_watch(struct perfx_channel *channel)
{
	int err;

	INIT_WORK(&channel->hotplug_work, renew_counters);
	err = cpuhp_state_add_instance_nocalls(prepare_state, &channel->prepare_node);
	if (err)
		return err;
	err = cpuhp_state_add_instance_nocalls(online_state, &channel->online_node);
	if (err)
		cpuhp_state_remove_instance_nocalls(prepare_state, &channel->prepare_node);
	return err;
}

void perfx_hotplug_unwatch(struct perfx_channel *channel)
{
	cpuhp_state_remove_instance_nocalls(online_state, &channel->online_node);
	cpuhp_state_remove_instance_nocalls(prepare_state, &channel->prepare_node);
	cancel_work_sync(&channel->hotplug_work);
}

int perfx_hotplug_init(void)
{
	int state;

	state = cpuhp_setup_state_multi(CPUHP_BP_PREPARE_DYN, "perfx:prepare", on_cpu_prepare,
					NULL);
	if (state < 0)
		return state;
	prepare_state = state;

	state = cpuhp_setup_state_multi(CPUHP_AP_ONLINE_DYN, "perfx:online", on_cpu_online, NULL);
	if (state < 0) {
		cpuhp_remove_multi_state(prepare_state);
		return state;
	}
	online_state = state;
	return 0;
}

void perfx_hotplug_exit(void)
{
	cpuhp_remove_multi_state(online_state);
	cpuhp_remove_multi_state(prepare_state);
}
