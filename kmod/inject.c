// SPDX-License-Identifier: GPL-2.0
/* Records with values that the caller chose, for tests of readers. */
#include <linux/capability.h>
#include <linux/slab.h>
#include <linux/smp.h>
#include <linux/uaccess.h>

#include "encode.h"
#include "inject.h"

/* All that the request points to is copied first: the target CPU cannot reach user memory. */
struct injection {
	const struct perfx_event *event;
	struct perfx_origin origin;
	struct perfx_sample sample;
	struct perfx_note note;
	bool written;
	size_t used;
	u64 copies[];
};

/* An upper bound on what fetch() is asked for. Longer parts are refused or trimmed before that. */
static size_t words_to_copy(const struct perfx_inject *request)
{
	size_t bytes = min_t(u64, PERFX_MAX_RECORD, (u64)request->nr_callchain * sizeof(u64)) +
		       min_t(u32, PERFX_MAX_RECORD, request->data_size) +
		       min_t(u32, PERFX_MAX_RECORD, request->stack_size);

	/* The registers, and the rounding of the data and the stack. */
	return bytes / sizeof(u64) + BITS_PER_TYPE(u64) + 2;
}

/* Returns the copy, or NULL for a bad address. */
static const void *fetch(struct injection *job, u64 from, size_t size)
{
	u64 *to = job->copies + job->used;

	job->used += DIV_ROUND_UP(size, sizeof(u64));
	return size && copy_from_user(to, u64_to_user_ptr(from), size) ? NULL : to;
}

static int prepare_sample(struct injection *job, const struct perfx_inject *request)
{
	const struct perf_event_attr *attr = &job->event->attr;
	struct perfx_sample *sample = &job->sample;
	size_t nr_regs = 0;

	sample->misc = request->misc;
	sample->ip = request->ip;
	sample->addr = request->addr;
	sample->period = request->period;
	if (attr->sample_type & PERF_SAMPLE_CALLCHAIN)
		sample->nr_callchain = request->nr_callchain;
	if (attr->sample_type & PERF_SAMPLE_RAW)
		sample->raw_size = request->data_size;
	if (request->regs)
		sample->regs_abi = PERF_SAMPLE_REGS_ABI_64;
	if (request->regs && attr->sample_type & PERF_SAMPLE_REGS_USER)
		nr_regs = hweight64(attr->sample_regs_user);
	if (request->regs && attr->sample_type & PERF_SAMPLE_STACK_USER)
		sample->stack_size = min(request->stack_size, attr->sample_stack_user);

	if (sample->nr_callchain > PERFX_MAX_RECORD || sample->raw_size > PERFX_MAX_RECORD ||
	    perfx_sample_size(job->event, sample) > PERFX_MAX_RECORD)
		return -EMSGSIZE;

	sample->callchain = fetch(job, request->callchain, sample->nr_callchain * sizeof(u64));
	sample->raw = fetch(job, request->data, sample->raw_size);
	sample->regs = fetch(job, request->regs, nr_regs * sizeof(u64));
	sample->stack = fetch(job, request->stack, sample->stack_size);
	return sample->callchain && sample->raw && sample->regs && sample->stack ? 0 : -EFAULT;
}

/* Returns the size of the type's name buffer, 0 if it has no name, or -EINVAL. */
static int name_room(u32 type, enum perfx_abi abi)
{
	switch (type) {
	case PERF_RECORD_MMAP:
		return PATH_MAX;
	case PERF_RECORD_COMM:
		return TASK_COMM_LEN;
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		return 0;
	case PERF_RECORD_MMAP2:
		return abi == PERFX_ABI_CURRENT ? PATH_MAX : -EINVAL;
	case PERF_RECORD_SWITCH:
	case PERF_RECORD_SWITCH_CPU_WIDE:
		return abi == PERFX_ABI_CURRENT ? 0 : -EINVAL;
	default:
		return -EINVAL;
	}
}

static int prepare_note(struct injection *job, const struct perfx_inject *request)
{
	int room = name_room(request->type, job->event->channel->abi);
	struct perfx_note *note = &job->note;

	if (room < 0 || (room && request->data_size >= room))
		return -EINVAL;

	note->misc = request->misc;
	note->pid = request->pid;
	note->tid = request->tid;
	note->other_pid = request->other_pid;
	note->other_tid = request->other_tid;
	note->mapping = (struct perfx_mapping){
		.start = request->addr,
		.len = request->len,
		.pgoff = request->pgoff,
		.maj = request->maj,
		.min = request->min,
		.ino = request->ino,
		.ino_generation = request->ino_generation,
		.prot = request->prot,
		.flags = request->map_flags,
	};
	note->name_len = room ? request->data_size : 0;
	note->name = fetch(job, request->data, note->name_len);
	return note->name ? 0 : -EFAULT;
}

static void write_here(void *data)
{
	struct injection *job = data;

	if (job->note.type == PERF_RECORD_SAMPLE)
		job->written = perfx_write_sample(job->event, &job->origin, &job->sample);
	else
		job->written = perfx_write_note(job->event, &job->origin, &job->note);
}

static int run(struct injection *job, const struct perfx_inject *request)
{
	int err;

	job->note.type = request->type;
	job->origin.pid = request->pid;
	job->origin.tid = request->tid;
	job->origin.time = request->time;
	perfx_origin_set_cpu(&job->origin, job->event, request->cpu);

	err = request->type == PERF_RECORD_SAMPLE ? prepare_sample(job, request) :
						    prepare_note(job, request);
	if (!err)
		err = smp_call_function_single(request->cpu, write_here, job, true);
	if (!err && !job->written)
		err = -ENOSPC;
	return err;
}

int perfx_inject(struct perfx_channel *channel, const struct perfx_inject *request)
{
	const struct perfx_event *event = xa_load(&channel->events, request->handle);
	struct injection *job;
	int err;

	lockdep_assert_held(&channel->lock);
	if (!capable(CAP_SYS_ADMIN))
		return -EPERM;
	if (!event || request->reserved || !perfx_cpu_is_possible(request->cpu))
		return -EINVAL;

	job = kvmalloc(struct_size(job, copies, words_to_copy(request)), GFP_KERNEL);
	if (!job)
		return -ENOMEM;
	*job = (struct injection){ .event = event };
	err = run(job, request);
	kvfree(job);
	return err;
}
