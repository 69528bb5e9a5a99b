// SPDX-License-Identifier: GPL-2.0
/*
 * A channel that follows tasks has a counter on each thread, which the kernel hands down to its
 * children. Any other has one on each CPU.
 */
#include <linux/cpuhotplug.h>
#include <linux/slab.h>

#include "attr.h"
#include "compat.h"
#include "counter.h"
#include "sample.h"
#include "sideband.h"

static enum cpuhp_state hotplug_state;
static atomic_t nr_counters;

static __always_inline void take_sample(const struct perfx_event *event,
					const struct perf_sample_data *data, struct pt_regs *regs,
					u64 time)
{
	struct perfx_origin origin;
	struct perfx_sample sample;

	perfx_origin_init(&origin, event, current, time);
	sample.misc = user_mode(regs) ? PERF_RECORD_MISC_USER : PERF_RECORD_MISC_KERNEL;
	sample.ip = instruction_pointer(regs);
	sample.addr = perfx_data_has(data, PERF_SAMPLE_ADDR) ? data->addr : 0;
	sample.period = data->period;
	sample.raw_size = 0;
	if (perfx_data_has(data, PERF_SAMPLE_RAW) && data->raw) {
		sample.raw = data->raw->frag.data;
		sample.raw_size = data->raw->frag.size;
	}

	if (likely(event->plain))
		perfx_write_sample(event, &origin, &sample);
	else
		perfx_sample_with_stacks(event, &origin, &sample, regs);
}

/* The handlers run in any context, even under the runqueue's lock, with preemption off. */
static void on_overflow(struct perf_event *counter, struct perf_sample_data *data,
			struct pt_regs *regs)
{
	const struct perfx_event *event = counter->overflow_handler_context;

	if (likely(perfx_event_is_running(event) && perfx_event_covers_cpu(event)))
		take_sample(event, data, regs, perfx_channel_time(event->channel));
}

static void on_context_switch(struct perf_event *counter, struct perf_sample_data *data,
			      struct pt_regs *regs)
{
	const struct perfx_event *event = counter->overflow_handler_context;

	if (perfx_event_is_running(event) && perfx_event_covers_cpu(event))
		take_sample(event, data, regs, perfx_sideband_switch_time(event->channel));
}

/* The counter only triggers, so it is told nothing about side band or layout. */
static void describe_counter(struct perf_event_attr *to, const struct perfx_event *event)
{
	const struct perf_event_attr *attr = &event->attr;
	/* The kernel fills in the first two, and refuses the third for function tracing. */
	u64 fields = PERF_SAMPLE_ADDR | PERF_SAMPLE_RAW | PERF_SAMPLE_STACK_USER;

	/* Given this bit, software events fire on every hit, whatever their period. */
	if (attr->freq || attr->sample_period == 1)
		fields |= PERF_SAMPLE_PERIOD;

	*to = (struct perf_event_attr){
		.size = sizeof(*to),
		.type = attr->type,
		.config = attr->config,
		.config1 = attr->config1,
		.config2 = attr->config2,
		.sample_period = attr->sample_period,
		.sample_type = attr->sample_type & fields,
		.freq = attr->freq,
		.exclude_user = attr->exclude_user,
		.exclude_kernel = attr->exclude_kernel,
		.exclude_hv = attr->exclude_hv,
		.exclude_idle = attr->exclude_idle,
		.exclude_host = attr->exclude_host,
		.exclude_guest = attr->exclude_guest,
		.exclude_callchain_user = attr->exclude_callchain_user,
	};
}

static int create_counter(struct perfx_event *event, unsigned int slot,
			  struct perf_event_attr *attr, int cpu, struct task_struct *task)
{
	bool on_switch = perfx_attr_is_software(attr, PERF_COUNT_SW_CONTEXT_SWITCHES);
	struct perf_event *counter = ERR_PTR(-ENOSPC);

	if (atomic_inc_return(&nr_counters) <= PERFX_MAX_COUNTERS)
		counter = perf_event_create_kernel_counter(
			attr, cpu, task, on_switch ? on_context_switch : on_overflow, event);
	if (IS_ERR(counter)) {
		atomic_dec(&nr_counters);
		return PTR_ERR(counter);
	}
	event->counters[slot] = counter;
	return 0;
}

/* This also ends the copies that children inherited. */
static void release_counter(struct perfx_event *event, unsigned int slot)
{
	if (!event->counters[slot])
		return;
	perf_event_release_kernel(event->counters[slot]);
	event->counters[slot] = NULL;
	atomic_dec(&nr_counters);
}

static int allocate_slots(struct perfx_event *event, unsigned int count)
{
	event->counters = kvcalloc(count, sizeof(*event->counters), GFP_KERNEL_ACCOUNT);
	if (!event->counters)
		return -ENOMEM;
	event->nr_counters = count;
	return 0;
}

static int create_on_cpu(struct perfx_event *event, unsigned int cpu)
{
	struct perf_event_attr attr;
	int err;

	if (!cpu_online(cpu))
		return 0;

	describe_counter(&attr, event);
	attr.disabled = !event->leader->running;
	err = create_counter(event, cpu, &attr, cpu, NULL);

	/* The CPU is on its way down or up. Either way, the hotplug work makes the counter. */
	if (err == -ENODEV && (!cpu_active(cpu) || cpumask_test_cpu(cpu, event->channel->onlined)))
		return 0;
	return err;
}

static int create_on_cpus(struct perfx_event *event)
{
	int err = allocate_slots(event, nr_cpu_ids);
	unsigned int cpu;

	for_each_cpu(cpu, event->channel->cpus)
		err = err ?: create_on_cpu(event, cpu);
	return err;
}

/*
 * These counters run even while the event is stopped, behind its gate: the kernel exports no way
 * to enable the copies that children have inherited.
 */
static int create_on_thread(struct perfx_event *event, unsigned int slot,
			    const struct perfx_thread *thread)
{
	unsigned int lacks = event->needs & ~thread->state;
	struct perf_event_attr attr;

	if (lacks & PERFX_TASK_NAMED)
		return -ESRCH;

	describe_counter(&attr, event);
	attr.inherit = event->attr.inherit;
	attr.enable_on_exec = !!(lacks & PERFX_TASK_EXECED);
	attr.disabled = attr.enable_on_exec;
	return create_counter(event, slot, &attr, -1, thread->task);
}

/* The list comes first, so that no child gets a counter of its own on top of an inherited one. */
static int create_on_threads(struct perfx_event *event)
{
	struct perfx_thread *threads;
	int count = perfx_tasks_list(event->channel->tasks, &threads);
	bool any = false;
	int i, err;

	if (count < 0)
		return count;

	err = allocate_slots(event, count);
	for (i = 0; i < count && !err; i++) {
		err = create_on_thread(event, i, &threads[i]);
		any |= !err;
		if (err == -ESRCH)
			err = 0;
	}
	perfx_threads_put(threads, count);
	return err ?: any ? 0 : -ESRCH;
}

static int explain(const struct perfx_event *event, int err, char *reason)
{
	const struct perf_event_attr *attr = &event->attr;

	if (err == -ESRCH)
		return perfx_refuse(reason, err, "scope: its tasks have exited");
	if (err == -ENOMEM)
		return perfx_refuse(reason, err, "event: out of memory");
	if (err == -ENOSPC)
		return perfx_refuse(reason, err, "event: no room for more counters");
	if (attr->type == PERF_TYPE_TRACEPOINT && (err == -ENOENT || err == -EINVAL))
		return perfx_refuse(reason, -ENOENT, "config: tracepoint %llu is unknown or %s",
				    attr->config, "cannot be sampled like this");
	if (err == -ENOENT)
		return perfx_refuse(reason, err, "config: this machine has no such %s",
				    attr->type == PERF_TYPE_SOFTWARE ? "software event" :
								       "hardware counter");
	return perfx_refuse(reason, err, "config: the kernel refused to sample it (error %d)", err);
}

int perfx_counters_create(struct perfx_event *event, char *reason)
{
	int err = event->channel->tasks ? create_on_threads(event) : create_on_cpus(event);

	return err ? explain(event, err, reason) : 0;
}

void perfx_counters_release(struct perfx_event *event)
{
	unsigned int slot;

	for (slot = 0; slot < event->nr_counters; slot++)
		release_counter(event, slot);
	kvfree(event->counters);
}

void perfx_counters_run(struct perfx_event *event, bool run)
{
	unsigned int cpu;

	if (event->channel->tasks)
		return;

	for (cpu = 0; cpu < event->nr_counters; cpu++) {
		if (!event->counters[cpu])
			continue;
		if (run)
			perf_event_enable(event->counters[cpu]);
		else
			perf_event_disable(event->counters[cpu]);
	}
}

/* A counter dies when its CPU goes offline, and does not come back with it. */
static void renew_on_cpu(struct perfx_channel *channel, unsigned int cpu)
{
	struct perfx_event *event;
	unsigned long handle;

	xa_for_each(&channel->events, handle, event) {
		if (!event->nr_counters)
			continue;
		release_counter(event, cpu);
		if (create_on_cpu(event, cpu))
			channel->failed_counters++;
	}
}

static void renew_counters(struct work_struct *work)
{
	struct perfx_channel *channel = container_of(work, struct perfx_channel, hotplug_work);
	unsigned int cpu;

	mutex_lock(&channel->lock);
	for_each_cpu(cpu, channel->cpus) {
		if (cpumask_test_and_clear_cpu(cpu, channel->onlined) && !channel->tasks)
			renew_on_cpu(channel, cpu);
	}
	mutex_unlock(&channel->lock);
}

/* Creating a counter takes the hotplug lock, which our caller holds, so that is left to a work. */
static int on_cpu_online(unsigned int cpu, struct hlist_node *node)
{
	struct perfx_channel *channel = container_of(node, struct perfx_channel, hotplug_node);

	cpumask_set_cpu(cpu, channel->onlined);
	queue_work(system_highpri_wq, &channel->hotplug_work);
	return 0;
}

int perfx_hotplug_watch(struct perfx_channel *channel)
{
	INIT_WORK(&channel->hotplug_work, renew_counters);
	return cpuhp_state_add_instance_nocalls(hotplug_state, &channel->hotplug_node);
}

void perfx_hotplug_unwatch(struct perfx_channel *channel)
{
	cpuhp_state_remove_instance_nocalls(hotplug_state, &channel->hotplug_node);
	cancel_work_sync(&channel->hotplug_work);
}

int perfx_hotplug_init(void)
{
	int state =
		cpuhp_setup_state_multi(CPUHP_AP_ONLINE_DYN, "perfx:online", on_cpu_online, NULL);

	if (state < 0)
		return state;
	hotplug_state = state;
	return 0;
}

void perfx_hotplug_exit(void)
{
	cpuhp_remove_multi_state(hotplug_state);
}

int perfx_counters_in_use(void)
{
	return atomic_read(&nr_counters);
}
