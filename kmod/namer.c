// SPDX-License-Identifier: GPL-2.0
/*
 * A record keeps the time of its mapping, so it must reach the ring before the reader has ended two
 * more rounds.
 */
#include <linux/file.h>
#include <linux/fs_struct.h>
#include <linux/sched/task.h>
#include <linux/slab.h>

#include "mmap.h"
#include "namer.h"
#include "worker.h"

/* Made ahead, since even an atomic allocation can sleep. */
#define MAX_WAITING 2048

struct job {
	struct kthread_work work;
	struct job *next_free;
	const struct perfx_event *event;
	struct perfx_origin origin;
	struct perfx_note note;
	struct task_struct *task;
	struct file *file;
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

static void write_here(void *data)
{
	struct job *job = data;

	perfx_origin_set_cpu(&job->origin, job->event, smp_processor_id());
	perfx_write_note(job->event, &job->origin, &job->note);
}

static void finish(struct kthread_work *work)
{
	struct job *job = container_of(work, struct job, work);
	static char path[PATH_MAX];

	perfx_mmap_name_file(&job->note, job->file, path);
	cut_root(&job->note, job->task);

	/* In the ring of the mapping's CPU, unless that has gone offline. */
	if (smp_call_function_single(job->origin.cpu, write_here, job, true)) {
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
	return 0;
}

void perfx_namer_exit(void)
{
	kvfree(jobs);
}
