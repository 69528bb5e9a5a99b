// SPDX-License-Identifier: GPL-2.0
/*
 * A channel that follows tasks has a counter on each thread, which the kernel hands down to its
 * children. Any other has one on each CPU.
 *
 * A hardware counter belongs to one PMU. So where the CPUs have different ones, a thread gets a
 * counter for each CPU: that is the only way to choose the PMU that every kernel has.
 */
#include <linux/slab.h>

#include "attr.h"
#include "compat.h"
#include "counter.h"
#include "filter.h"
#include "overflow.h"

#define ANY_CPU (-1)

static atomic_t nr_counters;

/* The counter only triggers, so it is told nothing about side band or layout. */
static void describe_counter(struct perf_event_attr *to, const struct perfx_event *event)
{
	const struct perf_event_attr *attr = &event->attr;
	/* The kernel fills in the first two, and refuses the third for function tracing. */
	u64 fields = PERF_SAMPLE_ADDR | PERF_SAMPLE_RAW | PERF_SAMPLE_STACK_USER;

	/* Given this bit, software events fire on every hit, whatever their period. */
	if (attr->freq || attr->sample_period == 1)
		fields |= PERF_SAMPLE_PERIOD;
	/* A precise sample's address does not go with its stack pointer, so its PMU must walk. */
	if (attr->precise_ip && perfx_attr_is_hardware(attr))
		fields |= PERF_SAMPLE_CALLCHAIN;

	*to = (struct perf_event_attr){
		.size = sizeof(*to),
		.type = attr->type,
		.config = attr->config,
		.config1 = attr->config1,
		.config2 = attr->config2,
		.bp_type = attr->bp_type,
		.sample_period = attr->sample_period,
		.sample_type = attr->sample_type & fields,
		.sample_max_stack = event->max_stack,
		.freq = attr->freq,
		.precise_ip = attr->precise_ip,
		/* Without this, PEBS gathers samples, and the handler gets only the last. */
		.wakeup_events = 1,
		.exclude_user = attr->exclude_user,
		.exclude_kernel = attr->exclude_kernel,
		.exclude_hv = attr->exclude_hv,
		.exclude_idle = attr->exclude_idle,
		.exclude_host = attr->exclude_host,
		.exclude_guest = attr->exclude_guest,
		.exclude_callchain_kernel = attr->exclude_callchain_kernel,
		.exclude_callchain_user = attr->exclude_callchain_user,
	};
	if (event->counts_matches) {
		to->sample_period = 1;
		to->sample_type |= PERF_SAMPLE_PERIOD | PERF_SAMPLE_RAW;
	}
}

static int create_counter(struct perfx_event *event, struct perf_event **slot,
			  struct perf_event_attr *attr, int cpu, struct task_struct *task)
{
	struct perf_event *counter = ERR_PTR(-ENOSPC);

	if (atomic_inc_return(&nr_counters) <= PERFX_MAX_COUNTERS)
		counter = perf_event_create_kernel_counter(attr, cpu, task,
							   perfx_overflow_handler(event), event);
	if (IS_ERR(counter)) {
		atomic_dec(&nr_counters);
		return PTR_ERR(counter);
	}
	*slot = counter;
	return 0;
}

/* This also ends the copies that children inherited. */
static void release_counter(struct perf_event **slot)
{
	if (!*slot)
		return;
	perf_event_release_kernel(*slot);
	*slot = NULL;
	atomic_dec(&nr_counters);
}

/* Before the counter of @cpu is released. */
static void stop_refreshing(struct perfx_event *event, unsigned int cpu)
{
	struct perfx_event_cpu *state = per_cpu_ptr(event->cpu, cpu);

	if (state->refreshed)
		cancel_work_sync(&state->refresh);
	state->refreshed = NULL;
}

static int allocate_slots(struct perfx_event *event, unsigned int count)
{
	if (count > PERFX_MAX_COUNTERS)
		return -ENOSPC;
	event->counters = kvcalloc(count, sizeof(*event->counters), GFP_KERNEL_ACCOUNT);
	if (!event->counters)
		return -ENOMEM;
	event->nr_counters = count;
	return 0;
}

/* Takes note of whether @cpu lacks a hardware event. That is no error while another has it. */
static int tolerate_absence(struct perfx_event *event, unsigned int cpu, int err)
{
	const bool absent = err == -ENOENT && perfx_attr_is_hardware(&event->attr);

	per_cpu_ptr(event->cpu, cpu)->absent = absent;
	return absent ? 0 : err;
}

/* Makes an idle counter, to learn which PMU has the event on @cpu. The caller releases it. */
static int try_cpu(struct perfx_event *event, unsigned int cpu, struct perf_event **trial)
{
	struct perf_event_attr attr;
	int err;

	describe_counter(&attr, event);
	attr.disabled = 1;
	/* For a task, since that mostly works on an offline CPU too. */
	err = create_counter(event, trial, &attr, cpu, current);
	per_cpu_ptr(event->cpu, cpu)->untried = err == -ENOENT && !cpu_online(cpu);
	if (err)
		return err;

	/* Other PMUs make their own records, or fill a buffer that we do not have. */
	if ((*trial)->pmu->task_ctx_nr != perf_hw_context || (*trial)->pmu->setup_aux)
		return -EOPNOTSUPP;
	return 0;
}

/* Finds which CPUs have a hardware event, and whether one PMU serves them all. */
static int survey(struct perfx_event *event)
{
	/* The first stays, or x86 would set up every CPU's buffers anew for each of the others. */
	struct perf_event *first = NULL, *trial = NULL;
	bool in_scope = false;
	unsigned int cpu;
	int err = 0;

	for_each_possible_cpu(cpu) {
		err = try_cpu(event, cpu, first ? &trial : &first);
		if (err == -ENOENT) {
			event->hybrid |= cpu_online(cpu);
			continue;
		}
		if (err)
			goto release;
		event->pmu_type = first->pmu->type;
		event->hybrid |= trial && trial->pmu != first->pmu;
		in_scope |= cpumask_test_cpu(cpu, event->channel->cpus);
		release_counter(&trial);
	}
	err = in_scope ? 0 : first ? -ENXIO : -ENOENT;
release:
	release_counter(&trial);
	release_counter(&first);
	return err;
}

static int create_on_cpu(struct perfx_event *event, unsigned int cpu)
{
	struct perf_event_attr attr;
	int err;

	if (!cpu_online(cpu))
		return 0;

	describe_counter(&attr, event);
	attr.disabled = !event->leader->running;
	err = create_counter(event, &event->counters[cpu], &attr, cpu, NULL);

	/* The CPU is on its way down or up. Either way, the hotplug work makes the counter. */
	if (err == -ENODEV && (!cpu_active(cpu) || cpumask_test_cpu(cpu, event->channel->onlined)))
		return 0;
	return tolerate_absence(event, cpu, err);
}

static int create_on_cpus(struct perfx_event *event)
{
	int err = allocate_slots(event, nr_cpu_ids);
	unsigned int cpu;

	for_each_cpu(cpu, event->channel->cpus)
		err = err ?: create_on_cpu(event, cpu);
	return err;
}

static unsigned int slots_per_thread(const struct perfx_event *event)
{
	return event->hybrid ? nr_cpu_ids : 1;
}

/* A counter that every CPU has. It starts and is inherited like @attr, but only keeps time. */
static void describe_stopwatch(struct perf_event_attr *to, const struct perf_event_attr *attr)
{
	*to = (struct perf_event_attr){
		.size = sizeof(*to),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.inherit = attr->inherit,
		.disabled = attr->disabled,
		.enable_on_exec = attr->enable_on_exec,
	};
}

/*
 * These counters run even while the event is stopped, behind its gate: the kernel exports no way
 * to enable the copies that children have inherited.
 */
static int create_on_thread(struct perfx_event *event, struct perf_event **slots,
			    const struct perfx_thread *thread)
{
	unsigned int lacks = event->needs & ~thread->state;
	struct perf_event_attr attr, stopwatch;
	unsigned int cpu;
	int err;

	if (lacks & PERFX_TASK_NAMED)
		return -ESRCH;

	describe_counter(&attr, event);
	attr.inherit = event->attr.inherit;
	attr.enable_on_exec = !!(lacks & PERFX_TASK_EXECED);
	attr.disabled = attr.enable_on_exec;
	if (!event->hybrid)
		return create_counter(event, slots, &attr, ANY_CPU, thread->task);

	/* Time on the CPUs that we leave out must not look like starvation. */
	describe_stopwatch(&stopwatch, &attr);
	for_each_possible_cpu(cpu) {
		const bool counts = cpumask_test_cpu(cpu, event->channel->cpus) &&
				    !per_cpu_ptr(event->cpu, cpu)->untried;

		err = create_counter(event, slots + cpu, counts ? &attr : &stopwatch, cpu,
				     thread->task);
		err = tolerate_absence(event, cpu, err);
		if (err)
			return err;
	}
	return 0;
}

/* The list comes first, so that no child gets a counter of its own on top of an inherited one. */
static int create_on_threads(struct perfx_event *event)
{
	const unsigned int stride = slots_per_thread(event);
	struct perfx_thread *threads;
	int count = perfx_tasks_list(event->channel->tasks, &threads);
	bool any = false;
	int i, err;

	if (count < 0)
		return count;

	err = allocate_slots(event, count * stride);
	for (i = 0; i < count && !err; i++) {
		err = create_on_thread(event, event->counters + i * stride, &threads[i]);
		any |= !err;
		if (err == -ESRCH)
			err = 0;
	}
	perfx_threads_put(threads, count);
	return err ?: any ? 0 : -ESRCH;
}

static int explain_hardware(const struct perf_event_attr *attr, int err, char *reason)
{
	if (err == -ENOENT)
		return perfx_refuse(reason, err,
				    "config: this machine has no such hardware counter");
	if (err == -ENXIO)
		return perfx_refuse(reason, err, "config: only CPUs outside the scope have it");
	if (err == -EOVERFLOW)
		return perfx_refuse(reason, err, "sample_max_stack: %s",
				    "with precise_ip, at most kernel.perf_event_max_stack");
	if (attr->precise_ip)
		return perfx_refuse(reason, err,
				    "precise_ip: the PMU refused the event at level %u (error %d)",
				    (unsigned int)attr->precise_ip, err);
	if (attr->type >= PERF_TYPE_MAX)
		return perfx_refuse(reason, err, "type: PMU %u %s (error %d)", attr->type,
				    "is not a core PMU, or cannot sample like this", err);
	return perfx_refuse(reason, err, "config: the PMU refused to sample it (error %d)", err);
}

static int explain(const struct perf_event_attr *attr, int err, char *reason)
{
	if (err == -ESRCH)
		return perfx_refuse(reason, err, "scope: its tasks have exited");
	if (err == -ENOMEM)
		return perfx_refuse(reason, err, "event: out of memory");
	if (err == -ENOSPC && attr->type == PERF_TYPE_BREAKPOINT)
		return perfx_refuse(reason, err, "bp_addr: no debug register is free");
	if (err == -ENOSPC)
		return perfx_refuse(reason, err, "event: no room for more counters");
	if (perfx_attr_is_hardware(attr))
		return explain_hardware(attr, err, reason);
	if (attr->type == PERF_TYPE_BREAKPOINT)
		return perfx_refuse(reason, err, "bp_addr: %s; %s",
				    "the CPU cannot watch this address, length and access",
				    "try 1, 2, 4 or 8 aligned bytes, with w, rw or x");
	if (attr->type == PERF_TYPE_TRACEPOINT && (err == -ENOENT || err == -EINVAL))
		return perfx_refuse(reason, -ENOENT, "config: tracepoint %llu is unknown or %s",
				    attr->config, "cannot be sampled like this");
	if (err == -ENOENT)
		return perfx_refuse(reason, err, "config: this machine has no such software event");
	return perfx_refuse(reason, err, "config: the kernel refused to sample it (error %d)", err);
}

int perfx_counters_create(struct perfx_event *event, char *reason)
{
	int err = perfx_attr_is_hardware(&event->attr) ? survey(event) : 0;

	if (!err)
		err = event->channel->tasks ? create_on_threads(event) : create_on_cpus(event);
	return err ? explain(&event->attr, err, reason) : 0;
}

static void release_slots(struct perf_event **counters, unsigned int count)
{
	unsigned int slot;

	for (slot = 0; slot < count; slot++)
		release_counter(&counters[slot]);
	kvfree(counters);
}

void perfx_counters_release(struct perfx_event *event)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		stop_refreshing(event, cpu);
	release_slots(event->counters, event->nr_counters);
}

/*
 * The copies that children have inherited cannot be changed, so all counters are made anew. The
 * new ones are silent until the filter is published, and the old ones from then on.
 */
int perfx_counters_hand_over(struct perfx_event *event, struct perfx_filter *filter)
{
	struct perf_event **spare = NULL;
	unsigned int nr_spare = 0;
	int err;

	swap(event->counters, spare);
	swap(event->nr_counters, nr_spare);
	WRITE_ONCE(event->counts_matches, true);
	err = event->channel->tasks ? create_on_threads(event) : create_on_cpus(event);
	if (err) {
		WRITE_ONCE(event->counts_matches, false);
		swap(event->counters, spare);
		swap(event->nr_counters, nr_spare);
	} else {
		perfx_filter_publish(event, filter);
	}
	release_slots(spare, nr_spare);
	return err;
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

/* With the times of its inherited copies. @counter may be NULL. */
static struct perfx_times read_times(struct perf_event *counter, bool fresh)
{
	struct perfx_times times = {};

	if (counter && fresh) {
		perf_event_read_value(counter, &times.enabled, &times.running);
	} else if (counter) {
		/* Of the copies, these have only those that have ended. */
		times.enabled = data_race(counter->total_time_enabled) +
				atomic64_read(&counter->child_total_time_enabled);
		smp_rmb(); /* an update in between must not look like time without a counter */
		times.running = data_race(counter->total_time_running) +
				atomic64_read(&counter->child_total_time_running);
		times.running = min(times.running, times.enabled);
	}
	return times;
}

static void refresh_times(struct work_struct *work)
{
	read_times(container_of(work, struct perfx_event_cpu, refresh)->refreshed, true);
}

static struct perfx_times times_on_cpu(const struct perfx_event *event, unsigned int cpu,
				       bool fresh)
{
	struct perfx_event_cpu *state = per_cpu_ptr(event->cpu, cpu);
	const struct perfx_times *earlier = &state->earlier;
	/* A read from here would spin while @cpu is stuck, so that one reads for the next time. */
	const bool defers = fresh && event->channel->mode != PERFX_MODE_IOCTL;
	struct perfx_times times = read_times(event->counters[cpu], fresh && !defers);

	if (defers && !state->refreshed) {
		INIT_WORK(&state->refresh, refresh_times);
		state->refreshed = event->counters[cpu];
	}
	if (defers && state->refreshed && cpu_online(cpu))
		schedule_work_on(cpu, &state->refresh);
	times.enabled += earlier->enabled;
	times.running += earlier->running;
	return times;
}

/* Each of a thread's counters is enabled wherever that runs, but can run only on its own CPU. */
static struct perfx_times times_on_thread(const struct perfx_event *event, unsigned int first,
					  bool fresh)
{
	struct perfx_times total = {}, times;
	unsigned int i;

	for (i = 0; i < slots_per_thread(event); i++) {
		times = read_times(event->counters[first + i], fresh);
		total.enabled = max(total.enabled, times.enabled);
		total.running += times.running;
	}
	total.running = min(total.running, total.enabled);
	return total;
}

void perfx_counters_add_times(const struct perfx_event *event, struct perfx_loss *loss, bool fresh)
{
	const bool on_threads = event->channel->tasks;
	const unsigned int stride = on_threads ? slots_per_thread(event) : 1;
	struct perfx_times times;
	unsigned int slot;

	if (!perfx_attr_is_hardware(&event->attr))
		return;

	for (slot = 0; slot < event->nr_counters; slot += stride) {
		if (loss->cpu != PERFX_ALL && (on_threads || loss->cpu != slot))
			continue;
		if (!on_threads && !cpu_possible(slot))
			continue;
		times = on_threads ? times_on_thread(event, slot, fresh) :
				     times_on_cpu(event, slot, fresh);
		loss->time_enabled += times.enabled;
		loss->time_running += times.running;
		cond_resched();
	}
}

/* Fails if @cpu turns out to have the event, on a PMU that the threads' counters do not reach. */
static int try_late_cpu(struct perfx_event *event, unsigned int cpu)
{
	struct perf_event *trial = NULL;
	int err = try_cpu(event, cpu, &trial);

	if (!err && (event->hybrid || trial->pmu->type != event->pmu_type))
		err = -ENODEV;
	release_counter(&trial);
	return tolerate_absence(event, cpu, err);
}

int perfx_counters_renew(struct perfx_event *event, unsigned int cpu)
{
	if (event->channel->tasks)
		return per_cpu_ptr(event->cpu, cpu)->untried ? try_late_cpu(event, cpu) : 0;
	if (!event->nr_counters)
		return 0;

	per_cpu_ptr(event->cpu, cpu)->earlier = times_on_cpu(event, cpu, true);
	stop_refreshing(event, cpu);
	release_counter(&event->counters[cpu]);
	return create_on_cpu(event, cpu);
}

int perfx_counters_in_use(void)
{
	return atomic_read(&nr_counters);
}
