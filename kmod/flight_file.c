// SPDX-License-Identifier: GPL-2.0
/*
 * /dev/perfx-flight. open() copies the rings; read() merges the copies by time into a pipe-mode
 * stream, and turns what each sample says of its task into side band.
 *
 * Freeing vmalloc memory makes some CPU flush the TLBs of all, and spin until each has answered.
 * So a snapshot keeps all that it allocates until a grace period has shown that none is stuck.
 */
#include <linux/delay.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/sched/mm.h>
#include <linux/sched/task.h>
#include <linux/sizes.h>
#include <linux/slab.h>

#include "access.h"
#include "flight.h"
#include "mmap.h"
#include "peek.h"
#include "pipe.h"

#define FUNCTIONS_SIZE SZ_4M
#define NAMES_PER_BYTE 16 /* at most, in bytes, for one of the rings */
#define RAM_SHARE      8 /* closed snapshots wait with at most one part in this many */
#define LOST_ROOM      64 /* for a LOST record behind those of a ring */
#define MMAP_TRIES     10 /* a millisecond apart; the lock's holder may be what is stuck */
#define TRAILER_TIME   3 /* in words from the end: TID, TIME, CPU, IDENTIFIER */

/* Of a ring, the oldest record first. */
struct copy {
	void *data;
	size_t size;
	size_t at;
};

/* What the stream has said of a thread, or under a process's id, of that process. */
struct known_task {
	u32 pid;
	bool named;
	bool mapped;
	char name[TASK_COMM_LEN];
};

struct reader {
	struct mutex lock;
	struct perfx_stage stage;
	struct perfx_event layout; /* a copy, for the shape of trailers alone */
	struct copy head;
	struct copy *rings; /* as the channel has them */
	struct xarray tasks;
	struct mm_struct *mm; /* whose maps go ahead of the next sample; a reference by mmgrab() */
	unsigned long address;
	char path[PATH_MAX];

	/* What only open() uses. */
	void *buffer;
	struct perfx_names names;
	struct perfx_shelf *about;
	struct perfx_shelf *modules;

	size_t bytes; /* of its larger parts */
	struct rcu_work free_work;
};

static struct workqueue_struct *free_queue;
static atomic_long_t pages_waiting;

static bool is_described(const struct perfx_shelf *about, u64 id, u64 *last_id)
{
	const struct perfx_flight_event *event;
	u32 offset;

	if (id && id == *last_id)
		return true;
	perfx_shelf_for_each(event, about, offset) {
		if (perfx_flight_event_has(event, id)) {
			*last_id = id;
			return true;
		}
	}
	return false;
}

static u64 time_of(const struct perf_event_header *header)
{
	if (header->type == PERF_RECORD_SAMPLE)
		return ((const struct perfx_flight_sample *)header)->time;
	return ((const u64 *)((const void *)header + header->size))[-TRAILER_TIME];
}

/*
 * Takes the @size bytes at @from, which are the newest record first, and may end in a cut one.
 * Returns the time of the newest, or 0.
 */
static u64 reverse(struct copy *copy, const struct perfx_flight *flight, const void *from,
		   size_t size)
{
	const struct perf_event_header *header;
	u64 last_id = 0, newest = 0;
	size_t done;

	copy->at = size;
	copy->size = size;
	for (done = 0; done < size; done += header->size) {
		header = from + done;
		if (header->size <= TRAILER_TIME * sizeof(u64) || header->size > size - done)
			break;
		if (!is_described(flight->about, perfx_flight_id(header, header->size), &last_id))
			continue;
		newest = newest ?: time_of(header);
		copy->at -= header->size;
		memcpy(copy->data + copy->at, header, header->size);
	}
	return newest;
}

/* Returns the number of open records, or an error. */
static int copy_ring(struct reader *reader, const struct perfx_flight *flight,
		     struct perfx_ring *ring, struct copy *copy)
{
	const long lost = atomic_long_read(&ring->unannounced);
	void *buffer = reader->buffer;
	struct perfx_origin origin = {};
	struct perfx_peek peek;
	ssize_t size;

	size = perfx_ring_copy(ring, 0, &peek, KERNEL_SOCKPTR(buffer));
	copy->data = perfx_alloc_alone(size + LOST_ROOM);
	if (!copy->data)
		return -ENOMEM;
	reader->bytes += size;

	origin.time = reverse(copy, flight, buffer, size);
	perfx_origin_set_cpu(&origin, &reader->layout, ring->cpu);
	if (lost)
		copy->size += perfx_encode_lost(copy->data + size, &reader->layout, &origin, lost);
	return peek.unfinished + peek.skipped;
}

static int copy_rings(struct reader *reader, const struct perfx_flight *flight)
{
	int open_records = 0, result;
	unsigned int i = 0;
	struct perfx_ring *ring = perfx_channel_next_ring(flight->channel, &i);
	const size_t ring_size = (size_t)ring->nr_data_pages << PAGE_SHIFT; /* that of all */

	reader->rings =
		kvcalloc(perfx_flight_nr_rings(), sizeof(*reader->rings), GFP_KERNEL_ACCOUNT);
	reader->buffer = perfx_alloc_alone(ring_size);
	if (!reader->rings || !reader->buffer)
		return -ENOMEM;
	reader->bytes += ring_size;

	perfx_for_each_ring(flight->channel, i, ring) {
		result = copy_ring(reader, flight, ring, &reader->rings[i]);
		if (result < 0)
			return result;
		open_records += result;
		cond_resched();
	}
	return open_records;
}

static void learn_functions(struct reader *reader, bool callchain)
{
	const struct perf_event_header *header;
	const struct copy *copy;
	size_t at;

	for (copy = reader->rings; copy < reader->rings + perfx_flight_nr_rings(); copy++) {
		for (at = copy->at; at < copy->size; at += header->size) {
			header = copy->data + at;
			perfx_names_learn_record(&reader->names, header, header->size, callchain);
			cond_resched();
		}
	}
}

/* After the rings, so that the shelves have all that those need. */
static int make_head(struct reader *reader, const struct perfx_flight *flight, int open_records)
{
	const size_t names_size = min_t(u64, FUNCTIONS_SIZE, (u64)reader->bytes * NAMES_PER_BYTE);
	struct perfx_flight_head head = { .layout = &reader->layout, .open_records = open_records };

	reader->about = perfx_shelf_copy(flight->about);
	reader->modules = perfx_code_copy(&flight->code);
	if (!reader->about || !reader->modules || perfx_names_init(&reader->names, names_size))
		return -ENOMEM;
	reader->bytes += names_size + reader->about->used + reader->modules->used;
	reader->names.modules = reader->modules;
	learn_functions(reader, flight->callchain);

	head.about = reader->about;
	head.modules = reader->modules;
	head.functions = reader->names.shelf;
	reader->head.data = perfx_flight_head(&head, reader->stage.record, &reader->head.size);
	reader->bytes += sizeof(*reader) + reader->head.size;
	return reader->head.data ? 0 : -ENOMEM;
}

static struct known_task *known_task(struct reader *reader, u32 id)
{
	struct known_task *task = xa_load(&reader->tasks, id);

	if (task)
		return task;
	task = kzalloc(sizeof(*task), GFP_KERNEL_ACCOUNT);
	if (task && !xa_insert(&reader->tasks, id, task, GFP_KERNEL_ACCOUNT))
		return task;
	kfree(task);
	return NULL;
}

/* Not get_task_mm(), which would spin for as long as a stuck CPU has the lock. */
static struct mm_struct *try_grab_mm(struct task_struct *task, u64 program)
{
	struct mm_struct *mm = NULL;

	if (!spin_trylock(&task->alloc_lock))
		return NULL;
	if (!(task->flags & PF_KTHREAD) && perfx_program_of(task, task->mm) == program)
		mm = task->mm;
	if (mm)
		mmgrab(mm);
	spin_unlock(&task->alloc_lock);
	return mm;
}

/* The address space of the sample's thread, if that still runs the same program. */
static struct mm_struct *grab_mm(const struct perfx_flight_sample *sample, u64 program)
{
	struct mm_struct *mm = NULL;
	struct task_struct *task;

	rcu_read_lock();
	task = pid_task(find_pid_ns(sample->tid, &init_pid_ns), PIDTYPE_PID);
	if (task && task->tgid == sample->pid)
		mm = try_grab_mm(task, program);
	rcu_read_unlock();
	return mm;
}

static bool next_mapping(struct reader *reader, struct perfx_note *note)
{
	struct mm_struct *mm = reader->mm;
	unsigned int tries = MMAP_TRIES;
	bool found = false;

	if (mmget_not_zero(mm)) {
		while (tries && !mmap_read_trylock(mm) && --tries)
			usleep_range(USEC_PER_MSEC, 2 * USEC_PER_MSEC);
		if (tries) {
			found = perfx_mmap_next_code(note, mm, &reader->address, reader->path);
			mmap_read_unlock(mm);
		}
		mmput(mm);
	}
	if (!found) {
		mmdrop(mm);
		reader->mm = NULL;
	}
	return found;
}

/* Returns 1 with the next record that has to go ahead of @sample, 0 if none has, or -ENOMEM. */
static int next_note(struct reader *reader, const struct perfx_flight_sample *sample,
		     struct perfx_note *note)
{
	const struct perfx_flight_task *now =
		(const void *)sample + sample->header.size - sizeof(*now);
	struct known_task *thread = known_task(reader, sample->tid);
	struct known_task *process = known_task(reader, sample->pid);

	if (!thread || !process)
		return -ENOMEM;
	/* perf knows the idle tasks by one name. */
	if (!sample->tid)
		return 0;

	if (thread->named && thread->pid != sample->pid) {
		*thread = (struct known_task){};
		note->type = PERF_RECORD_FORK;
		note->misc = PERF_RECORD_MISC_USER | PERF_RECORD_MISC_FORK_EXEC;
		note->other_pid = sample->pid;
		note->other_tid = sample->pid;
		return 1;
	}
	if (!thread->named || strncmp(thread->name, now->name, sizeof(thread->name) - 1)) {
		thread->named = true;
		thread->pid = sample->pid;
		memcpy(thread->name, now->name, sizeof(thread->name) - 1);
		note->type = PERF_RECORD_COMM;
		note->name = thread->name;
		note->name_len = strlen(thread->name);
		return 1;
	}
	if (!process->mapped && now->program) {
		reader->mm = grab_mm(sample, now->program);
		reader->address = 0;
		process->mapped = reader->mm;
	}
	note->type = PERF_RECORD_MMAP2;
	return reader->mm && next_mapping(reader, note);
}

static ssize_t stage_sample(struct reader *reader, struct copy *copy, void *to)
{
	const struct perfx_flight_sample *sample = copy->data + copy->at;
	const size_t size = sample->header.size - sizeof(struct perfx_flight_task);
	struct perfx_note note = { .pid = sample->pid, .tid = sample->tid };
	struct perfx_origin origin = { .pid = sample->pid,
				       .tid = sample->tid,
				       .time = sample->time };
	int found = next_note(reader, sample, &note);

	perfx_origin_set_cpu(&origin, &reader->layout, sample->cpu);
	if (found)
		return found < 0 ? found : perfx_encode_note(to, &reader->layout, &origin, &note);

	copy->at += sample->header.size;
	memcpy(to, (const void *)sample, size);
	((struct perf_event_header *)to)->size = size;
	return size;
}

static size_t stage_bytes(struct copy *copy, void *to, size_t size)
{
	memcpy(to, copy->data + copy->at, size);
	copy->at += size;
	return size;
}

static ssize_t next_record(struct perfx_stage *stage)
{
	struct reader *reader = container_of(stage, struct reader, stage);
	const struct perf_event_header *header;
	struct copy *copy, *oldest = NULL;

	if (reader->head.at < reader->head.size)
		return stage_bytes(&reader->head, stage->record,
				   min(reader->head.size - reader->head.at, sizeof(stage->record)));

	for (copy = reader->rings; copy < reader->rings + perfx_flight_nr_rings(); copy++) {
		if (copy->at < copy->size &&
		    (!oldest ||
		     time_of(copy->data + copy->at) < time_of(oldest->data + oldest->at)))
			oldest = copy;
	}
	if (!oldest)
		return 0;
	header = oldest->data + oldest->at;
	if (header->type == PERF_RECORD_SAMPLE)
		return stage_sample(reader, oldest, stage->record);
	return stage_bytes(oldest, stage->record, header->size);
}

static void free_reader(struct reader *reader)
{
	struct known_task *task;
	unsigned long i;

	xa_for_each(&reader->tasks, i, task)
		kfree(task);
	xa_destroy(&reader->tasks);
	for (i = 0; reader->rings && i < perfx_flight_nr_rings(); i++)
		kvfree(reader->rings[i].data);
	kvfree(reader->rings);
	kvfree(reader->head.data);
	kvfree(reader->buffer);
	perfx_names_free(&reader->names);
	kvfree(reader->about);
	kvfree(reader->modules);
	atomic_long_sub(reader->bytes >> PAGE_SHIFT, &pages_waiting);
	kvfree(reader);
}

static void free_reader_later(struct work_struct *work)
{
	free_reader(container_of(to_rcu_work(work), struct reader, free_work));
}

/* Past the limit, waiting for the stuck CPU is the lesser evil. */
static void retire_reader(struct reader *reader)
{
	const long pages = reader->bytes >> PAGE_SHIFT;

	if (reader->mm)
		mmdrop(reader->mm);
	INIT_RCU_WORK(&reader->free_work, free_reader_later);
	if (atomic_long_add_return(pages, &pages_waiting) - pages < totalram_pages() / RAM_SHARE)
		queue_rcu_work(free_queue, &reader->free_work);
	else
		free_reader(reader);
}

static struct reader *take_snapshot(const struct perfx_flight *flight)
{
	struct reader *reader = kvzalloc(sizeof(*reader), GFP_KERNEL_ACCOUNT);
	int result;

	if (!reader)
		return ERR_PTR(-ENOMEM);
	mutex_init(&reader->lock);
	xa_init(&reader->tasks);
	reader->stage.next = next_record;
	reader->layout.attr = flight->leader->attr;
	reader->layout.first_id = flight->leader->first_id;
	perfx_encode_plan(&reader->layout);

	result = copy_rings(reader, flight);
	if (result >= 0)
		result = make_head(reader, flight, result);
	if (!result)
		return reader;
	retire_reader(reader);
	return ERR_PTR(result);
}

static int flight_open(struct inode *inode, struct file *file)
{
	struct perfx_flight *flight;
	int err = perfx_check_access();

	if (err)
		return err;
	if (!perfx_pipe_fits_cpus())
		return -E2BIG;
	flight = perfx_flight_get();
	if (!flight) {
		pr_notice_ratelimited("%s: there is no snapshot until flight= is set\n",
				      KBUILD_MODNAME);
		return -ENODATA;
	}
	file->private_data = take_snapshot(flight);
	perfx_flight_put(flight);
	return PTR_ERR_OR_ZERO(file->private_data) ?: stream_open(inode, file);
}

static ssize_t flight_read(struct file *file, char __user *to, size_t count, loff_t *offset)
{
	struct reader *reader = file->private_data;
	ssize_t result;

	if (mutex_lock_interruptible(&reader->lock))
		return -ERESTARTSYS;
	result = perfx_stage_read(&reader->stage, to, count);
	mutex_unlock(&reader->lock);
	return result;
}

static int flight_release(struct inode *inode, struct file *file)
{
	retire_reader(file->private_data);
	return 0;
}

static const struct file_operations flight_fops = {
	.owner = THIS_MODULE,
	.open = flight_open,
	.read = flight_read,
	.release = flight_release,
};

static struct miscdevice device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "perfx-flight",
	.fops = &flight_fops,
	.mode = 0400,
};

int perfx_flight_file_init(void)
{
	int err;

	free_queue = alloc_workqueue("perfx_snapshots", WQ_UNBOUND, 0);
	if (!free_queue)
		return -ENOMEM;
	err = misc_register(&device);
	if (err)
		destroy_workqueue(free_queue);
	return err;
}

void perfx_flight_file_exit(void)
{
	misc_deregister(&device);
	rcu_barrier();
	destroy_workqueue(free_queue);
}
