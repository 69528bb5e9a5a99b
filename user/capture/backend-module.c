// SPDX-License-Identifier: GPL-2.0
/* Recording through /dev/perfx. */
#include <errno.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "capture/channel.h"

static bool means_absent(int errnum)
{
	return errnum == ENOENT || errnum == ENODEV || errnum == ENXIO;
}

bool module_is_loaded(void)
{
	int fd = open(PERFX_DEVICE, O_RDONLY | O_CLOEXEC);

	if (fd < 0)
		return !means_absent(errno);
	close(fd);
	return true;
}

bool module_acts_old(void)
{
	char *abi = sysfs_text("/sys/module/perfx/parameters/abi");
	bool old = abi && strcmp(abi, "current") != 0;

	free(abi);
	return old;
}

static int open_device(struct channel *channel, struct error *err)
{
	channel->device = open(PERFX_DEVICE, O_RDWR | O_CLOEXEC);
	if (channel->device >= 0)
		return 0;
	if (means_absent(errno))
		return fail(err, "there is no " PERFX_DEVICE "; load the module with "
				 "'insmod perfx.ko', or use --backend=kernel");
	if (errno == EACCES || errno == EPERM) {
		error_set(err,
			  "no permission to open " PERFX_DEVICE "; run as root "
			  "(it takes CAP_PERFMON and a kernel that is not locked down), or %s",
			  channel->request->backend == BACKEND_MODULE ?
				  "use --backend=kernel" :
				  "lower kernel.perf_event_paranoid");
		err->errnum = EPERM;
		return -1;
	}
	return fail_errno(err, "cannot open " PERFX_DEVICE);
}

static int set_scope(const struct channel *channel, struct error *err)
{
	const struct capture_scope *scope = channel->scope;
	struct perfx_scope arg = {
		.size = sizeof(arg),
		.kind = scope->kind,
		.nr_pids = scope->pids.n,
		.nr_cpus = scope->cpus.n,
		.pids = (uintptr_t)scope->pids.v,
		.cpus = (uintptr_t)scope->cpus.v,
	};

	if (!ioctl(channel->device, PERFX_IOC_SET_SCOPE, &arg))
		return 0;
	if (errno == ENOSPC)
		return fail(err, "cannot follow more than %d threads; use -a", PERFX_MAX_TASKS);
	return fail_errno(err, "cannot follow the chosen tasks and CPUs");
}

static int open_ring(struct channel *channel, u32 cpu, bool overwrite, struct error *err)
{
	struct perfx_open_ring arg = {
		.size = sizeof(arg),
		.flags = overwrite ? PERFX_RING_OVERWRITE : 0,
		.cpu = cpu,
		.nr_pages = channel_ring_pages(channel, overwrite),
	};
	int fd = ioctl(channel->device, PERFX_IOC_OPEN_RING, &arg);

	if (fd < 0) {
		error_set_errno(err, "cannot create a ring of %u pages for CPU %u", arg.nr_pages,
				cpu);
		error_append(err, "; ask for fewer with -m");
		return -1;
	}
	if (!overwrite)
		vec_push(&channel->wakers, fd);
	return channel_add_ring(channel, fd, cpu, overwrite, err);
}

/* Offline CPUs get rings too, as they may come online. */
static int open_rings(struct channel *channel, struct error *err)
{
	struct number_list possible = {};
	int ret = 0;

	sysfs_cpus(&possible, "possible");
	for (size_t i = 0; i < possible.n && !ret; i++) {
		ret = open_ring(channel, possible.v[i], false, err);
		if (!ret && channel->request->overwrite)
			ret = open_ring(channel, possible.v[i], true, err);
	}
	vec_free(&possible);
	return ret;
}

static int module_open(struct channel *channel, struct error *err)
{
	struct perfx_set_abi abi = { .size = sizeof(abi), .abi = channel->request->abi };
	struct perfx_info info = { .size = sizeof(info) };

	if (open_device(channel, err))
		return -1;
	if (channel->request->abi_given && ioctl(channel->device, PERFX_IOC_SET_ABI, &abi))
		return fail_errno(err, "cannot set the module's ABI");
	if (ioctl(channel->device, PERFX_IOC_GET_INFO, &info))
		return fail_errno(err, "cannot query " PERFX_DEVICE);
	channel->nr_cpus = info.nr_cpus;
	if (set_scope(channel, err))
		return -1;
	return channel->ring_pages ? open_rings(channel, err) : 0;
}

/* Handles count from 0 in the order of adding, so they equal the indexes. */
static int module_add(struct channel *channel, struct capture_events *events, size_t index,
		      struct error *err)
{
	struct capture_event *event = &events->v[index];
	struct perfx_add_event arg = {
		.size = sizeof(arg),
		.flags = event->is_driver && !event->is_awaited ? PERFX_EVENT_DRIVER : 0,
		.attr = (uintptr_t)&event->attr,
	};

	if (event->cgroup) {
		errno = EOPNOTSUPP;
		return channel_refusal(event, "-G needs the kernel's back end", err);
	}
	if (event->leader != index) {
		arg.flags |= PERFX_EVENT_MEMBER;
		arg.leader = event->leader;
	}
	if (ioctl(channel->device, PERFX_IOC_ADD_EVENT, &arg))
		return channel_refusal(event, arg.reason, err);
	for (u32 cpu = 0; cpu < channel->nr_cpus; cpu++)
		vec_push(&event->ids, arg.first_id + cpu);
	return 0;
}

static int module_filter(struct channel *channel, struct capture_event *event, size_t index,
			 struct error *err)
{
	const struct trace_filter *program = &event->program;
	struct perfx_set_filter arg = {
		.size = sizeof(arg),
		.handle = index,
		.nr_tests = program->tests.n,
		.nr_words = program->data.n,
		.tests = (uintptr_t)program->tests.v,
		.data = (uintptr_t)program->data.v,
	};

	if (program->needs_kernel)
		error_set(err, "cannot filter '%s': only the kernel's own filter can test %s%s",
			  event->name, program->needs_kernel,
			  event->is_driver ? "" : "; use --backend=kernel");
	else if (!ioctl(channel->device, PERFX_IOC_SET_FILTER, &arg))
		return 0;
	else if (errno == EOPNOTSUPP)
		error_set(err, "cannot filter '%s' at a frequency; give a period with -c",
			  event->name);
	else if (errno == ENOTTY)
		error_set(err, "cannot filter '%s': this perfx.ko is too old; load a newer one",
			  event->name);
	else
		return fail_errno(err, "cannot filter '%s'", event->name);
	err->errnum = EOPNOTSUPP;
	return -1;
}

static int module_run(struct channel *channel, u32 event, bool running)
{
	struct perfx_group arg = { .size = sizeof(arg), .handle = event };

	return ioctl(channel->device, running ? PERFX_IOC_START : PERFX_IOC_STOP, &arg);
}

static int module_pause(struct channel *channel, bool paused)
{
	struct perfx_pause arg = { .size = sizeof(arg), .paused = paused };

	return ioctl(channel->device, PERFX_IOC_PAUSE, &arg);
}

static bool module_halt(struct channel *channel)
{
	struct perfx_group arg = { .size = sizeof(arg), .handle = PERFX_ALL };

	return !ioctl(channel->device, PERFX_IOC_HALT, &arg);
}

static bool module_copy(struct channel *channel, struct capture_ring *ring, struct text *out)
{
	struct perfx_ring_copy arg = {
		.size = sizeof(arg),
		.cpu = ring->cpu,
		.data = (uintptr_t)text_room(&channel->copy, ring->size),
		.position = ring->taken,
	};

	if (ioctl(channel->device, PERFX_IOC_SNAPSHOT, &arg))
		return false;
	ring->taken = arg.position;
	ring->unfinished = arg.unfinished;
	ring->skipped += arg.skipped;
	capture_ring_reverse(channel->copy.v, arg.data_size, out);
	return true;
}

static struct channel_loss module_loss(const struct channel *channel, u32 event, u32 cpu)
{
	struct perfx_loss arg = { .size = sizeof(arg), .handle = event, .cpu = cpu };
	/* The whole channel's totals go with its first event. */
	bool leads = !event || event == PERFX_ALL;

	if (ioctl(channel->device, channel->is_wary ? PERFX_IOC_PEEK_LOSS : PERFX_IOC_GET_LOSS,
		  &arg))
		return (struct channel_loss){};
	return (struct channel_loss){
		.samples = arg.samples,
		.sideband = arg.sideband,
		.missed_mmaps = arg.missed_mmaps,
		.untracked_tasks = leads ? arg.untracked_tasks : 0,
		.failed_counters = leads ? arg.failed_counters : 0,
		.failed_rings = leads ? arg.failed_rings : 0,
		.missed_events = leads ? arg.missed_events : 0,
		.time_enabled = arg.time_enabled,
		.time_running = arg.time_running,
		.absent_cpus = arg.absent_cpus,
		.probe_outages = arg.probe_outages,
	};
}

static void module_close(struct channel *channel)
{
	vec_for_each(ring, &channel->rings)
		close(ring->fd);
	if (channel->device >= 0)
		close(channel->device);
}

const struct channel_backend module_backend = {
	.lacks = CAN_NAMESPACES | CAN_BUILD_ID,
	.open = module_open,
	.add = module_add,
	.filter = module_filter,
	.run = module_run,
	.pause = module_pause,
	.halt = module_halt,
	.copy = module_copy,
	.loss = module_loss,
	.close = module_close,
};
