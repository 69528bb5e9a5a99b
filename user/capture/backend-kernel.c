// SPDX-License-Identifier: GPL-2.0
/* Recording through perf_event_open(): a descriptor for each event, thread and online CPU. */
#include <errno.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "capture/cgroups.h"
#include "capture/channel.h"

#define EVERY_THREAD ((u32)-1)
#define TIMES	     (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)

static int kernel_open(struct channel *channel, struct error *err)
{
	const struct capture_scope *scope = channel->scope;

	sysfs_cpus(&channel->online, "online");
	vec_for_each(cpu, &scope->cpus) {
		if (!number_list_has(&channel->online, *cpu))
			return fail(err, "CPU %u is offline; only the module can wait for it",
				    *cpu);
	}
	if (scope->kind == PERFX_SCOPE_SYSTEM)
		vec_push(&channel->threads, EVERY_THREAD);
	vec_for_each(pid, &scope->pids) {
		if (scope->kind == PERFX_SCOPE_PROCESSES)
			sysfs_numbered(&channel->threads, "", "/proc/%u/task", *pid);
		else
			vec_push(&channel->threads, *pid);
	}
	return 0;
}

static int leader_fd(const struct channel *channel, const struct channel_counter *member,
		     size_t leader)
{
	vec_for_each(counter, &channel->counters) {
		if (counter->event == leader && counter->cpu == member->cpu &&
		    counter->thread == member->thread)
			return counter->fd;
	}
	/* The thread has exited, unless this CPU lacks the leader's event. */
	errno = channel->absent_cpus.v[leader] ? ENOENT : ESRCH;
	return -1;
}

static int open_counter(const struct channel *channel, const struct capture_event *event,
			const struct channel_counter *counter)
{
	const pid_t target =
		event->cgroup ? channel->cgroup : (pid_t)channel->threads.v[counter->thread];
	int group = counter->leads ? -1 : leader_fd(channel, counter, event->leader);
	struct perf_event_attr attr = event->attr;

	if (!counter->leads && group < 0)
		return -1;
	/* The times change only what read() gives, so the recording need not know. */
	attr.read_format |= TIMES;
	return (int)syscall(SYS_perf_event_open, &attr, target, counter->cpu, group,
			    PERF_FLAG_FD_CLOEXEC | (event->cgroup ? PERF_FLAG_PID_CGROUP : 0));
}

/* The first counter on a CPU owns the ring, and the others write into it. */
static int attach_ring(struct channel *channel, const struct channel_counter *counter,
		       bool overwrite, struct error *err)
{
	if (!overwrite)
		vec_push(&channel->wakers, counter->fd);
	vec_for_each(ring, &channel->rings) {
		if (ring->cpu != counter->cpu || ring->overwrite != overwrite)
			continue;
		if (ioctl(counter->fd, PERF_EVENT_IOC_SET_OUTPUT, ring->fd))
			return fail_errno(err, "cannot share the ring of CPU %u", ring->cpu);
		return 0;
	}
	return channel_add_ring(channel, counter->fd, counter->cpu, overwrite, err);
}

/* The kernel gives only an errno. Returns "" if that does not point to a field. */
static const char *likely_reason(const struct perf_event_attr *attr, int errnum)
{
	if (errnum == EOVERFLOW && attr->sample_max_stack)
		return "the stack is too deep; ask for less, or raise kernel.perf_event_max_stack";
	if (errnum == EINVAL && attr->use_clockid)
		return "invalid argument, probably the clock; try -k monotonic";
	if (errnum == ENOSPC && attr->type == PERF_TYPE_BREAKPOINT)
		return "no debug register is free; set fewer breakpoints";
	if ((errnum == EINVAL || errnum == EOPNOTSUPP) && attr->type == PERF_TYPE_BREAKPOINT)
		return "the CPU cannot watch this address, length and access; "
		       "try 1, 2, 4 or 8 aligned bytes, with w, rw or x";
	if ((errnum == EINVAL || errnum == EOPNOTSUPP) &&
	    (attr->sample_type & PERF_SAMPLE_BRANCH_STACK))
		return "it has no such branch stacks, which take a hardware event and a CPU that keeps them";
	if ((errnum == EINVAL || errnum == EOPNOTSUPP) && attr->precise_ip)
		return "the PMU refused it, probably for its precision; try :P";
	return "";
}

static int add_on_cpu(struct channel *channel, struct capture_event *event, size_t index, u32 cpu,
		      struct error *err)
{
	vec_for_each(thread, &channel->threads) {
		struct channel_counter counter = {
			.cpu = cpu,
			.thread = thread - channel->threads.v,
			.event = index,
			.leads = event->leader == index,
		};

		counter.fd = open_counter(channel, event, &counter);
		if (counter.fd < 0 && errno == ESRCH)
			continue; /* the thread has just exited */
		if (counter.fd < 0 && errno == ENOENT &&
		    (is_hardware_event(&event->attr) || !counter.leads)) {
			channel->absent_cpus.v[index]++;
			return 0;
		}
		if (counter.fd < 0 && errno == ENOENT && event->cgroup)
			return channel_refusal(
				event,
				"its cgroup has no perf_event controller; enable any controller in the parent's cgroup.subtree_control",
				err);
		if (counter.fd < 0)
			return channel_refusal(event, likely_reason(&event->attr, errno), err);
		vec_push(&channel->counters, counter);
		if (ioctl(counter.fd, PERF_EVENT_IOC_ID, vec_add(&event->ids)))
			return fail_errno(err, "cannot get the id of '%s'", event->name);
		if (channel->ring_pages &&
		    attach_ring(channel, &counter, event->attr.write_backward, err))
			return -1;
	}
	return 0;
}

static int kernel_add(struct channel *channel, struct capture_events *events, size_t index,
		      struct error *err)
{
	struct capture_event *event = &events->v[index];
	const struct number_list *cpus = &channel->scope->cpus;
	int ret = 0;

	if (event->is_driver)
		return fail(err, "'%s' is a driver's event, which only --backend=module records",
			    event->name);
	vec_push(&channel->absent_cpus, 0);
	/* Tasks map their code on any CPU before they run it on a chosen one. */
	if (!cpus->n || event->attr.task)
		cpus = &channel->online;
	channel->cgroup = event->cgroup ? cgroup_open(event->cgroup, err) : -1;
	if (event->cgroup && channel->cgroup < 0)
		return -1;
	vec_for_each(cpu, cpus)
		ret = ret ?: add_on_cpu(channel, event, index, *cpu, err);
	if (event->cgroup)
		close(channel->cgroup);
	if (ret || event->ids.n)
		return ret;
	if (event->leader != index && channel->absent_cpus.v[event->leader])
		return fail(err, "cannot record '%s': no CPU has both it and its group's leader",
			    event->name);
	errno = cpus->n < channel->online.n ? ENXIO : ENOENT;
	return channel->absent_cpus.v[index] ? channel_refusal(event, "", err) :
					       fail(err, "the tasks to record have exited");
}

static int kernel_filter(struct channel *channel, struct capture_event *event, size_t index,
			 struct error *err)
{
	const char *expression = text_string(&event->program.for_kernel);

	vec_for_each(counter, &channel->counters) {
		if (counter->event != index ||
		    !ioctl(counter->fd, PERF_EVENT_IOC_SET_FILTER, expression))
			continue;
		if (errno != EINVAL || !event->program.needs_kernel)
			return fail_errno(err, "the kernel refuses the filter of '%s'",
					  event->name);
		return fail(
			err,
			"the kernel refuses the filter of '%s'; check its use of %s, and that this kernel has that",
			event->name, event->program.needs_kernel);
	}
	return 0;
}

static int kernel_run(struct channel *channel, u32 event, bool running)
{
	vec_for_each(counter, &channel->counters) {
		if (counter->leads && (event == PERFX_ALL || counter->event == event) &&
		    ioctl(counter->fd, running ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0))
			return -1;
	}
	return 0;
}

static int kernel_pause(struct channel *channel, bool paused)
{
	vec_for_each(ring, &channel->rings) {
		if (ring->overwrite && ioctl(ring->fd, PERF_EVENT_IOC_PAUSE_OUTPUT, paused))
			return -1;
	}
	return 0;
}

/* Before Linux 6.0 the read is shorter, and ->lost stays 0. */
struct reading {
	u64 value, enabled, running, id, lost;
};

/*
 * A thread's counters are all enabled wherever it runs, but each can run only on its own CPU. So
 * with -C, time that it spent elsewhere cannot be told from time without a counter.
 */
static void add_times(const struct channel *channel, const struct reading *reading,
		      u64 *thread_enabled, struct channel_loss *loss)
{
	if (channel->scope->kind == PERFX_SCOPE_SYSTEM) {
		loss->time_enabled += reading->enabled;
		loss->time_running += reading->running;
		return;
	}
	if (channel->scope->cpus.n)
		return;
	loss->time_running += reading->running;
	if (reading->enabled > *thread_enabled) {
		loss->time_enabled += reading->enabled - *thread_enabled;
		*thread_enabled = reading->enabled;
	}
}

static struct channel_loss kernel_loss(const struct channel *channel, u32 event, u32 cpu)
{
	u64 *enabled = xcalloc(channel->threads.n, sizeof(*enabled));
	struct channel_loss loss = {};

	vec_for_each(counter, &channel->counters) {
		const struct perf_event_attr *attr =
			&channel->request->events.v[counter->event].attr;
		struct reading reading = {};

		/* Reading a counter waits for its CPU. */
		if (channel->is_wary || (event != PERFX_ALL && counter->event != event) ||
		    (cpu != PERFX_ALL && counter->cpu != cpu))
			continue;
		/* A pinned counter that found no room reads as empty. */
		if (read(counter->fd, &reading, sizeof(reading)) <= 0)
			loss.unpinned++;
		if (is_software_event(attr, PERF_COUNT_SW_DUMMY))
			loss.sideband += reading.lost;
		else
			loss.samples += reading.lost;
		if (event != PERFX_ALL && is_hardware_event(attr))
			add_times(channel, &reading, &enabled[counter->thread], &loss);
	}
	free(enabled);
	loss.time_running = min(loss.time_running, loss.time_enabled);
	if (event != PERFX_ALL)
		loss.absent_cpus = channel->absent_cpus.v[event];
	return loss;
}

static void kernel_close(struct channel *channel)
{
	vec_for_each(counter, &channel->counters)
		close(counter->fd);
	vec_free(&channel->counters);
	vec_free(&channel->threads);
	vec_free(&channel->online);
	vec_free(&channel->absent_cpus);
}

const struct channel_backend kernel_backend = {
	.open = kernel_open,
	.add = kernel_add,
	.filter = kernel_filter,
	.run = kernel_run,
	.pause = kernel_pause,
	.loss = kernel_loss,
	.close = kernel_close,
};
