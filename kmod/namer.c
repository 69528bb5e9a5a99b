// SPDX-License-Identifier: GPL-2.0
/*
 * A record keeps the time of its mapping, so it must reach the ring before the reader has ended two
 * more rounds.
 */
#include <linux/delay.h>
#include <linux/file.h>
#include <linux/fs_struct.h>
#include <linux/sched/task.h>
#include <linux/slab.h>
#include <linux/smp.h>
#include <linux/workqueue.h>

#include "mmap.h"
#include "namer.h"
#include "worker.h"

/* Made ahead, since even an atomic allocation can sleep. */
#define MAX_WAITING 2048
#define PATIENCE_US 10000 /* a CPU that takes no interrupt for longer counts as stuck */

/* A save gives up after so many naps in which no job was finished. */
#define MAX_NAPS 250
#define NAP_US	 1000

struct job {
	const struct perfx_event *event;
	struct perfx_origin origin;
	struct perfx_note note;
	struct task_struct *task;
	struct file *file;
	const struct perfx_channel *to_charge; /* if the job is late; NULL once it has been */
	bool is_written;
};

/* A circular queue. The counts run freely. */
static struct job *jobs;
static DEFINE_RAW_SPINLOCK(queue_lock); /* tasks alone take it */
static unsigned long nr_deferred;
static unsigned long stuck_job; /* the last one that a save gave up on, counted from 1 */
static DEFINE_MUTEX(finish_lock); /* also for the static buffers and the offers */
static unsigned long nr_finished;

/* Our path starts at our root. If the task has exited, and its root is unknown, that stands. */
static void cut_root(struct perfx_note *note, struct task_struct *task)
{
	static char buffer[PATH_MAX];
	struct path root = {};
	const char *name;
	size_t len;

	task_lock(task);
	if (task->fs)
		get_fs_root(task->fs, &root);
	task_unlock(task);
	if (!root.dentry)
		return;

	name = d_path(&root, buffer, sizeof(buffer));
	len = IS_ERR(name) ? 0 : str_has_prefix(note->name, name);
	if (len > 1 && note->name[len] == '/') {
		note->name += len;
		note->name_len -= len;
	}
	path_put(&root);
}

static void write_here(struct job *job)
{
	perfx_origin_set_cpu(&job->origin, job->event, smp_processor_id());
	perfx_write_note(job->event, &job->origin, &job->note);
}

static DEFINE_PER_CPU(struct job *, offered_job);
static DEFINE_PER_CPU(call_single_data_t, offer_call);

static void take_offer(void *unused)
{
	struct job *job = xchg(this_cpu_ptr(&offered_job), NULL);

	if (!job)
		return;
	write_here(job);
	/* Pairs with the acquire in write_there(). */
	smp_store_release(&job->is_written, true);
}

/* Returns false if the mapping's CPU is offline or stuck. A synchronous call would spin for good. */
static bool write_there(struct job *job)
{
	const unsigned int cpu = job->origin.cpu;
	struct job **offer = per_cpu_ptr(&offered_job, cpu);
	unsigned int tries = PATIENCE_US;

	/* Pairs with the xchg() in take_offer(). */
	smp_store_release(offer, job);
	/* This fails while the last call is unanswered, so a stuck CPU is waited for only once. */
	if (!smp_call_function_single_async(cpu, per_cpu_ptr(&offer_call, cpu))) {
		while (READ_ONCE(*offer) && tries--)
			udelay(1);
	}
	if (xchg(offer, NULL))
		return false;
	/* Pairs with the release in take_offer(), which only an NMI can hold up. */
	smp_cond_load_acquire(&job->is_written, VAL);
	return true;
}

static void finish(struct job *job)
{
	static char path[PATH_MAX];

	perfx_mmap_name_file(&job->note, job->file, path);
	cut_root(&job->note, job->task);

	if (!write_there(job)) {
		preempt_disable();
		write_here(job);
		preempt_enable();
	}
	fput(job->file);
	put_task_struct(job->task);
}

static unsigned long count_deferred(void)
{
	/* Pairs with the release in perfx_namer_defer(). */
	return smp_load_acquire(&nr_deferred);
}

static unsigned long count_finished(void)
{
	/* Pairs with the release in finish_up_to(). */
	return smp_load_acquire(&nr_finished);
}

/*
 * Returns false if somebody else is at it. Nobody waits in the mutex, which would then be kept for
 * that waiter even if its CPU is stuck.
 */
static bool finish_up_to(unsigned long goal)
{
	if (!ULONG_CMP_LT(count_finished(), goal))
		return true;
	if (!mutex_trylock(&finish_lock))
		return false;
	while (ULONG_CMP_LT(nr_finished, goal)) {
		finish(&jobs[nr_finished % MAX_WAITING]);
		/* The record is in its ring, and the job's place is free. */
		smp_store_release(&nr_finished, nr_finished + 1);
	}
	mutex_unlock(&finish_lock);
	return true;
}

/* Whoever frees an event relies on its jobs being finished once the worker is flushed. */
static void finish_in_worker(struct kthread_work *work)
{
	const unsigned long goal = count_deferred();

	while (!finish_up_to(goal))
		usleep_range(NAP_US, 2 * NAP_US);
}

static DEFINE_KTHREAD_WORK(finish_work, finish_in_worker);

/* The worker may have been woken on a CPU that is stuck. A stand-in takes the overdue jobs. */
struct stand_in {
	struct delayed_work work;
	unsigned long goal;
};

static DEFINE_PER_CPU(struct stand_in, stand_ins);

/* On this CPU, which is not stuck. Preemption is off. */
static void call_stand_in(struct stand_in *stand_in)
{
	const unsigned long finished = count_finished();
	const unsigned long goal = count_deferred();

	if (finished != goal &&
	    queue_delayed_work_on(smp_processor_id(), system_long_wq, &stand_in->work,
				  usecs_to_jiffies(PATIENCE_US)))
		WRITE_ONCE(stand_in->goal, goal);
}

static void finish_in_stand_in(struct work_struct *work)
{
	struct stand_in *stand_in = container_of(work, struct stand_in, work.work);

	finish_up_to(READ_ONCE(stand_in->goal));
	preempt_disable();
	call_stand_in(stand_in);
	preempt_enable();
}

void perfx_namer_remind(void)
{
	call_stand_in(get_cpu_ptr(&stand_ins));
	put_cpu_ptr(&stand_ins);
}

bool perfx_namer_defer(const struct perfx_event *event, const struct perfx_origin *origin,
		       const struct perfx_note *note, struct file *file)
{
	bool has_room;

	raw_spin_lock(&queue_lock);
	has_room = nr_deferred - count_finished() < MAX_WAITING;
	if (has_room) {
		jobs[nr_deferred % MAX_WAITING] = (struct job){
			.event = event,
			.origin = *origin,
			.note = *note,
			.task = get_task_struct(current),
			.file = get_file(file),
			.to_charge = event->channel,
		};
		/* The job is whole before it is counted. */
		smp_store_release(&nr_deferred, nr_deferred + 1);
	}
	raw_spin_unlock(&queue_lock);
	if (!has_room)
		return false;
	perfx_worker_queue(&finish_work);
	perfx_namer_remind();
	return true;
}

/* They may still be written, but too late for the save. Each is counted once. */
static void write_off(struct perfx_channel *channel)
{
	unsigned long number;

	raw_spin_lock(&queue_lock);
	for (number = count_finished(); number != nr_deferred; number++) {
		struct job *job = &jobs[number % MAX_WAITING];

		if (job->to_charge != channel)
			continue;
		job->to_charge = NULL;
		WRITE_ONCE(channel->late_mmaps, channel->late_mmaps + 1);
	}
	raw_spin_unlock(&queue_lock);
}

void perfx_namer_catch_up(struct perfx_channel *channel)
{
	const unsigned long goal = count_deferred();
	unsigned long finished = count_finished();
	unsigned int naps = 0;

	while (ULONG_CMP_LT(finished, goal)) {
		const unsigned long earlier = finished;

		if (naps == MAX_NAPS || finished + 1 == READ_ONCE(stuck_job)) {
			WRITE_ONCE(stuck_job, finished + 1);
			write_off(channel);
			return;
		}
		perfx_namer_remind();
		usleep_range(NAP_US, 2 * NAP_US);
		finished = count_finished();
		naps = finished == earlier ? naps + 1 : 0;
	}
}

int perfx_namer_init(void)
{
	unsigned int cpu;

	jobs = kvcalloc(MAX_WAITING, sizeof(*jobs), GFP_KERNEL);
	if (!jobs)
		return -ENOMEM;
	/* The loader does not relocate pointers in per-CPU data. */
	for_each_possible_cpu(cpu) {
		per_cpu(offer_call, cpu).func = take_offer;
		INIT_DELAYED_WORK(&per_cpu(stand_ins, cpu).work, finish_in_stand_in);
	}
	return 0;
}

void perfx_namer_exit(void)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		cancel_delayed_work_sync(&per_cpu(stand_ins, cpu).work);
	/* A call may be unanswered yet. The first starts its interrupt, the second sees that end. */
	kick_all_cpus_sync();
	synchronize_rcu();
	kvfree(jobs);
}
