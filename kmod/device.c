// SPDX-License-Identifier: GPL-2.0
/* /dev/perfx: who may open it, and how ioctl arguments get in and out. */
#include <linux/file.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/nospec.h>
#include <linux/poll.h>
#include <linux/slab.h>
#include <linux/tracepoint.h>
#include <linux/uaccess.h>

#include "access.h"
#include "attr.h"
#include "counter.h"
#include "driver.h"
#include "filter.h"
#include "flight.h"
#include "hotplug.h"
#include "inject.h"
#include "machine.h"
#include "namer.h"
#include "params.h"
#include "peek.h"
#include "pulse.h"
#include "scratch.h"
#include "stream.h"
#include "watch.h"
#include "worker.h"

static int get_info(struct perfx_channel *channel, void *arg)
{
	struct perfx_info *info = arg;

	info->abi = channel->abi;
	info->nr_cpus = nr_cpu_ids;
	perfx_attr_describe(info);
	return 0;
}

static int set_abi(struct perfx_channel *channel, void *arg)
{
	const struct perfx_set_abi *request = arg;

	if (request->abi > PERFX_ABI_2_6_37)
		return -EINVAL;
	if (channel->nr_events)
		return -EBUSY;
	channel->abi = request->abi;
	return 0;
}

static int set_scope(struct perfx_channel *channel, void *arg)
{
	return perfx_channel_set_scope(channel, arg);
}

static int open_ring(struct perfx_channel *channel, void *arg)
{
	const struct perfx_open_ring *request = arg;
	struct perfx_ring *ring = perfx_channel_new_ring(channel, request);
	struct file *file;
	int fd;

	if (IS_ERR(ring))
		return PTR_ERR(ring);

	fd = get_unused_fd_flags(O_CLOEXEC);
	if (fd < 0)
		goto destroy;
	file = perfx_ring_file_create(ring);
	if (IS_ERR(file)) {
		put_unused_fd(fd);
		fd = PTR_ERR(file);
		goto destroy;
	}

	perfx_channel_add_ring(channel, ring);
	fd_install(fd, file);
	return fd;

destroy:
	perfx_ring_destroy(ring);
	return fd;
}

static int add_event(struct perfx_channel *channel, void *arg)
{
	struct perfx_add_event *request = arg;
	struct perf_event_attr attr;
	int err;

	memset(request->reason, 0, sizeof(request->reason));
	err = perfx_attr_copy(&attr, u64_to_user_ptr(request->attr), channel->abi, request->reason);
	return err ?: perfx_event_add(channel, &attr, request);
}

static int start(struct perfx_channel *channel, void *arg)
{
	const struct perfx_group *group = arg;

	return perfx_events_run(channel, group->handle, true);
}

static int stop(struct perfx_channel *channel, void *arg)
{
	const struct perfx_group *group = arg;

	return perfx_events_run(channel, group->handle, false);
}

static int stop_at_once(struct perfx_channel *channel, void *arg)
{
	const struct perfx_group *group = arg;
	int err = perfx_events_halt(channel, group->handle);

	if (!err)
		perfx_namer_catch_up(channel);
	return err;
}

static int pause(struct perfx_channel *channel, void *arg)
{
	const struct perfx_pause *request = arg;

	if (request->paused > 1)
		return -EINVAL;
	perfx_channel_pause(channel, request->paused);
	return 0;
}

static int get_loss(struct perfx_channel *channel, void *arg)
{
	return perfx_events_count_loss(channel, arg);
}

static int peek_loss(struct perfx_channel *channel, void *arg)
{
	return perfx_events_peek_loss(channel, arg);
}

static int snapshot(struct perfx_channel *channel, void *arg)
{
	struct perfx_ring_copy *request = arg;
	struct perfx_ring *ring;
	struct perfx_peek peek;
	ssize_t size;

	if (request->reserved || !perfx_cpu_is_possible(request->cpu))
		return -EINVAL;
	ring = READ_ONCE(channel->rings[true][array_index_nospec(request->cpu, nr_cpu_ids)]);
	if (!ring)
		return -ENXIO;
	size = perfx_ring_copy(ring, request->position, &peek,
			       USER_SOCKPTR(u64_to_user_ptr(request->data)));
	if (size < 0)
		return size;
	/* The side band that is read next must reach as far as these samples. */
	perfx_namer_catch_up(channel);
	request->position = peek.position;
	request->data_size = size;
	request->unfinished = peek.unfinished;
	request->skipped = peek.skipped;
	return 0;
}

static int watch(struct perfx_channel *channel, void *arg)
{
	struct perfx_watch *request = arg;
	struct perfx_watch_rule rule = { .leader = request->leader };
	int err;

	memset(request->reason, 0, sizeof(request->reason));
	memcpy(rule.pattern, request->pattern, sizeof(rule.pattern));
	err = perfx_attr_copy(&rule.attr, u64_to_user_ptr(request->attr), channel->abi,
			      request->reason);
	err = err ?: perfx_watch_add(channel, &rule, request->reason);
	return min(err, 0);
}

static int get_watched(struct perfx_channel *channel, void *arg)
{
	return perfx_watch_describe(channel, arg);
}

static int get_driver_event(struct perfx_channel *channel, void *arg)
{
	return perfx_driver_describe(arg);
}

static int inject(struct perfx_channel *channel, void *arg)
{
	return perfx_inject(channel, arg);
}

static int set_filter(struct perfx_channel *channel, void *arg)
{
	return perfx_filter_set(channel, arg);
}

#define CONFIGURES BIT(0) /* it excludes read() */
#define ANSWERS	   BIT(1) /* its struct is copied back, even after a failure */
#define UNLOCKED   BIT(2) /* the lock's holder may be waiting for a CPU that is stuck */

/* For a struct that has grown: @first_size, that of its first release, stays acceptable. */
#define GROWN_COMMAND(name, handler, type, first_size, flags) \
	[_IOC_NR(PERFX_IOC_##name)] = { handler, first_size, sizeof(struct type), flags }
#define COMMAND(name, handler, type, flags) \
	GROWN_COMMAND(name, handler, type, sizeof(struct type), flags)

static const struct command {
	int (*run)(struct perfx_channel *channel, void *arg);
	u32 least_size;
	u32 size;
	unsigned int flags;
} commands[] = {
	COMMAND(GET_INFO, get_info, perfx_info, ANSWERS),
	COMMAND(SET_ABI, set_abi, perfx_set_abi, CONFIGURES),
	COMMAND(SET_SCOPE, set_scope, perfx_scope, CONFIGURES),
	COMMAND(OPEN_RING, open_ring, perfx_open_ring, CONFIGURES),
	COMMAND(ADD_EVENT, add_event, perfx_add_event, CONFIGURES | ANSWERS),
	COMMAND(START, start, perfx_group, CONFIGURES),
	COMMAND(STOP, stop, perfx_group, CONFIGURES),
	COMMAND(PAUSE, pause, perfx_pause, CONFIGURES),
	GROWN_COMMAND(GET_LOSS, get_loss, perfx_loss, PERFX_LOSS_SIZE_VER0, ANSWERS),
	COMMAND(GET_DRIVER_EVENT, get_driver_event, perfx_driver_schema, ANSWERS),
	COMMAND(INJECT, inject, perfx_inject, CONFIGURES),
	COMMAND(SET_FILTER, set_filter, perfx_set_filter, CONFIGURES),
	COMMAND(WATCH, watch, perfx_watch, CONFIGURES | ANSWERS),
	COMMAND(GET_WATCHED, get_watched, perfx_watched, UNLOCKED | ANSWERS),
	COMMAND(SNAPSHOT, snapshot, perfx_ring_copy, UNLOCKED | ANSWERS),
	COMMAND(HALT, stop_at_once, perfx_group, UNLOCKED),
	COMMAND(PEEK_LOSS, peek_loss, perfx_loss, UNLOCKED | ANSWERS),
};

static int claim_mode(struct perfx_channel *channel, enum perfx_mode mode)
{
	lockdep_assert_held(&channel->lock);
	if (channel->mode == PERFX_MODE_UNSET)
		WRITE_ONCE(channel->mode, mode);
	return channel->mode == mode ? 0 : -EBUSY;
}

/* Returns how many bytes of the struct both sides know. */
static int copy_argument(void *to, const struct command *command, const u32 __user *from)
{
	u32 size;
	int err;

	if (get_user(size, from))
		return -EFAULT;
	if (size < command->least_size)
		return -EINVAL;
	if (size > PAGE_SIZE)
		return -E2BIG;
	err = copy_struct_from_user(to, command->size, from, size);
	return err ?: min(size, command->size);
}

static int run_command(struct perfx_channel *channel, const struct command *command, void *arg)
{
	int result = 0;

	if (command->flags & UNLOCKED)
		return READ_ONCE(channel->mode) == PERFX_MODE_STREAM ? -EBUSY :
								       command->run(channel, arg);
	if (mutex_lock_killable(&channel->lock))
		return -EINTR;
	if (command->flags & CONFIGURES)
		result = claim_mode(channel, PERFX_MODE_IOCTL);
	if (!result)
		result = command->run(channel, arg);
	mutex_unlock(&channel->lock);
	return result;
}

static long device_ioctl(struct file *file, unsigned int cmd, unsigned long address)
{
	void __user *user = (void __user *)address;
	const struct command *command;
	int size, result;
	void *arg;

	if (cmd != _IO(PERFX_IOC_MAGIC, _IOC_NR(cmd)) || _IOC_NR(cmd) >= ARRAY_SIZE(commands))
		return -ENOTTY;
	command = &commands[array_index_nospec(_IOC_NR(cmd), ARRAY_SIZE(commands))];
	arg = kmalloc(command->size, GFP_KERNEL);
	if (!arg)
		return -ENOMEM;

	size = copy_argument(arg, command, user);
	result = size < 0 ? size : run_command(file->private_data, command, arg);
	if (size > 0 && command->flags & ANSWERS && copy_to_user(user, arg, size))
		result = -EFAULT;
	kfree(arg);
	return result;
}

/* A failure to start is kept in channel->stream, and is the answer to every later read. */
static struct perfx_stream *get_stream(struct perfx_channel *channel)
{
	struct perfx_stream *stream = ERR_PTR(-EBUSY);
	struct perfx_stream_params params;

	/* Pairs with the release below. */
	if (smp_load_acquire(&channel->stream))
		return channel->stream;
	/* The parameter lock is outside a channel's, for the flight recorder's sake. */
	perfx_params_stream(&params);
	if (mutex_lock_killable(&channel->lock))
		return ERR_PTR(-EINTR);
	if (!claim_mode(channel, PERFX_MODE_STREAM)) {
		stream = channel->stream ?: perfx_stream_create(channel, &params);
		/* Pairs with the acquire in device_poll(). */
		smp_store_release(&channel->stream, stream);
	}
	mutex_unlock(&channel->lock);
	return stream;
}

static ssize_t device_read(struct file *file, char __user *to, size_t count, loff_t *offset)
{
	struct perfx_stream *stream = get_stream(file->private_data);

	if (IS_ERR(stream))
		return PTR_ERR(stream);
	return perfx_stream_read(stream, to, count, !(file->f_flags & O_NONBLOCK));
}

static __poll_t device_poll(struct file *file, poll_table *table)
{
	struct perfx_channel *channel = file->private_data;
	const struct perfx_stream *stream;

	poll_wait(file, &channel->stream_wait, table);
	/* Pairs with the release in get_stream(). */
	stream = smp_load_acquire(&channel->stream);
	if (READ_ONCE(channel->mode) == PERFX_MODE_IOCTL || IS_ERR(stream))
		return EPOLLERR;
	/* The first read yields the header at once. */
	return !stream || perfx_stream_is_readable(stream) ? EPOLLIN | EPOLLRDNORM : 0;
}

static int device_open(struct inode *inode, struct file *file)
{
	struct perfx_channel *channel;
	int err;

	err = perfx_check_access();
	if (err)
		return err;

	perfx_machine_identify();
	channel = perfx_channel_create(task_active_pid_ns(current), perfx_params_abi());
	if (IS_ERR(channel))
		return PTR_ERR(channel);
	file->private_data = channel;
	return stream_open(inode, file);
}

static int device_release(struct inode *inode, struct file *file)
{
	struct perfx_channel *channel = file->private_data;

	if (!IS_ERR_OR_NULL(channel->stream))
		perfx_stream_destroy(channel->stream);
	perfx_channel_put(channel);
	return 0;
}

static const struct file_operations device_fops = {
	.owner = THIS_MODULE,
	.open = device_open,
	.release = device_release,
	.read = device_read,
	.poll = device_poll,
	.unlocked_ioctl = device_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
};

static struct miscdevice device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "perfx",
	.fops = &device_fops,
	.mode = 0600,
};

static int __init perfx_init(void)
{
	int err;

	perfx_machine_identify();
	err = perfx_scratch_init();
	if (err)
		return err;
	err = perfx_hotplug_init();
	if (err)
		goto free_scratch;
	err = perfx_namer_init();
	if (err)
		goto stop_hotplug;
	err = perfx_worker_init();
	if (err)
		goto stop_namer;
	err = perfx_pulses_init();
	if (err)
		goto stop_worker;
	err = perfx_flight_init();
	if (err)
		goto stop_pulses;
	err = perfx_flight_file_init();
	if (err)
		goto stop_flight;
	err = misc_register(&device);
	if (err)
		goto remove_flight_file;
	return 0;

remove_flight_file:
	perfx_flight_file_exit();
stop_flight:
	perfx_flight_exit();
stop_pulses:
	perfx_pulses_exit();
stop_worker:
	tracepoint_synchronize_unregister();
	perfx_worker_exit();
stop_namer:
	perfx_namer_exit();
stop_hotplug:
	perfx_hotplug_exit();
free_scratch:
	perfx_scratch_exit();
	return err;
}
module_init(perfx_init);

/* Every open file and every driver holds the module, so only the flight recorder is left. */
static void __exit perfx_exit(void)
{
	misc_deregister(&device);
	perfx_flight_file_exit();
	perfx_flight_exit();
	perfx_pulses_exit();
	/* A probe that has been detached may still be running our code. */
	tracepoint_synchronize_unregister();
	perfx_worker_exit();
	perfx_namer_exit();
	perfx_hotplug_exit();
	perfx_scratch_exit();
	WARN_ON(perfx_channels_in_use() || perfx_counters_in_use() || perfx_ring_pages_in_use());
}
module_exit(perfx_exit);

MODULE_DESCRIPTION("perf-format records through per-CPU rings behind /dev/perfx");
MODULE_LICENSE("GPL");
