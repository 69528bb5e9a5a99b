// SPDX-License-Identifier: GPL-2.0
/* Recording through perf_event_open(): a descriptor for each event, thread and online CPU. */
#include <errno.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "capture/channel.h"

#define EVERY_THREAD   ((u32)-1)
#define PRECISION_BEST 3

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
	errno = ESRCH;
	return -1;
}

static int open_counter(const struct channel *channel, struct capture_event *event,
			const struct channel_counter *counter)
{
	int group = counter->leads ? -1 : leader_fd(channel, counter, event->leader);
	/* The first counter settles the precision for the rest. */
	bool searching = event->wants_best_precision && !event->ids.n;

	if (!counter->leads && group < 0)
		return -1;
	if (searching)
		event->attr.precise_ip = PRECISION_BEST;
	for (;; event->attr.precise_ip--) {
		int fd = (int)syscall(SYS_perf_event_open, &event->attr, counter->thread,
				      counter->cpu, group, PERF_FLAG_FD_CLOEXEC);

		if (fd >= 0 || !searching || !event->attr.precise_ip)
			return fd;
	}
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
	return "";
}

static int add_on_cpu(struct channel *channel, struct capture_event *event, size_t index, u32 cpu,
		      struct error *err)
{
	vec_for_each(thread, &channel->threads) {
		struct channel_counter counter = {
			.cpu = cpu,
			.thread = (pid_t)*thread,
			.event = index,
			.leads = event->leader == index,
		};

		counter.fd = open_counter(channel, event, &counter);
		if (counter.fd < 0 && errno == ESRCH)
			continue; /* the thread has just exited */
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

	if (event->is_driver)
		return fail(err, "'%s' is a driver's event, which only --backend=module records",
			    event->name);
	/* Tasks map their code on any CPU before they run it on a chosen one. */
	if (!cpus->n || event->attr.task)
		cpus = &channel->online;
	vec_for_each(cpu, cpus) {
		if (add_on_cpu(channel, event, index, *cpu, err))
			return -1;
	}
	return event->ids.n ? 0 : fail(err, "the tasks to record have exited");
}

static int kernel_run(struct channel *channel, bool running)
{
	vec_for_each(counter, &channel->counters) {
		if (counter->leads &&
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

/* Before Linux 6.0 the read is shorter, and there is nothing to add. */
static struct channel_loss kernel_loss(const struct channel *channel, u32 event, u32 cpu)
{
	struct channel_loss loss = {};

	vec_for_each(counter, &channel->counters) {
		struct {
			u64 value, id, lost;
		} reading;

		if ((event != PERFX_ALL && counter->event != event) ||
		    (cpu != PERFX_ALL && counter->cpu != cpu) ||
		    read(counter->fd, &reading, sizeof(reading)) != sizeof(reading))
			continue;
		if (is_software_event(&channel->request->events.v[counter->event].attr,
				      PERF_COUNT_SW_DUMMY))
			loss.sideband += reading.lost;
		else
			loss.samples += reading.lost;
	}
	return loss;
}

static void kernel_close(struct channel *channel)
{
	vec_for_each(counter, &channel->counters)
		close(counter->fd);
	vec_free(&channel->counters);
	vec_free(&channel->threads);
	vec_free(&channel->online);
}

const struct channel_backend kernel_backend = {
	.open = kernel_open,
	.add = kernel_add,
	.run = kernel_run,
	.pause = kernel_pause,
	.loss = kernel_loss,
	.close = kernel_close,
};
