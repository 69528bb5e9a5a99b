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

#include "mmap.h"
#include "namer.h"
#include "worker.h"

/* Made ahead, since even an atomic allocation can sleep. */
#define MAX_WAITING 2048
#define PATIENCE_US 10000 /* a CPU that takes no interrupt for longer counts as stuck */

struct job {
	struct kthread_work work;
	struct job *next_free;
	const struct perfx_event *event;
	struct perfx_origin origin;
	struct perfx_note note;
	struct task_struct *task;
	struct file *file;
	bool is_written;
};

static struct job *jobs;
static DEFINE_RAW_SPINLOCK(free_lock); /* tasks alone take it */
static struct job *free_jobs;

static struct job *take_job(void)
{
	struct job *job;

	raw_spin_lock(&free_lock);
	job = free_jobs;
	if (job)
		free_jobs = job->next_free;
	raw_spin_unlock(&free_lock);
	return job;
}

static void give_back(struct job *job)
{
	raw_spin_lock(&free_lock);
	job->next_free = free_jobs;
	free_jobs = job;
	raw_spin_unlock(&free_lock);
}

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

	job->is_written = false;
	/* Pairs with the xchg() in take_offer(). */
	smp_store_release(offer, job);
	/* This fails while the last call is unanswered, so a stuck CPU is waited for only once. */
	if (!smp_call_function_single_async(cpu, per_cpu_ptr(&offer_call, cpu))) {
		while (READ_ONCE(*offer) && tries--)
			udelay(1);
	}
	if (xchg(offer, NULL))
		return false;
	/* Pairs with the release in take_offer(). */
	smp_cond_load_acquire(&job->is_written, VAL);
	return true;
}

static void finish(struct kthread_work *work)
{
	struct job *job = container_of(work, struct job, work);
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
	give_back(job);
}

bool perfx_namer_defer(const struct perfx_event *event, const struct perfx_origin *origin,
		       const struct perfx_note *note, struct file *file)
{
	struct job *job = take_job();

	if (!job)
		return false;
	job->event = event;
	job->origin = *origin;
	job->note = *note;
	job->task = get_task_struct(current);
	job->file = get_file(file);
	perfx_worker_queue(&job->work);
	return true;
}

int perfx_namer_init(void)
{
	unsigned int i;

	jobs = kvcalloc(MAX_WAITING, sizeof(*jobs), GFP_KERNEL);
	if (!jobs)
		return -ENOMEM;
	for (i = 0; i < MAX_WAITING; i++) {
		kthread_init_work(&jobs[i].work, finish);
		give_back(&jobs[i]);
	}
	/* The loader does not relocate pointers in per-CPU data. */
	for_each_possible_cpu(i)
		per_cpu(offer_call, i).func = take_offer;
	return 0;
}

void perfx_namer_exit(void)
{
	/* A call may be unanswered yet. The first starts its interrupt, the second sees that end. */
	kick_all_cpus_sync();
	synchronize_rcu();
	kvfree(jobs);
}
