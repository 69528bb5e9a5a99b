// SPDX-License-Identifier: GPL-2.0
/*
 * For each thread a FORK, a COMM and, for a process, its code mappings.
 * Records are made one at a time as they are read, so memory does not grow with the mappings.
 */
#include <linux/sched/mm.h>
#include <linux/sched/signal.h>
#include <linux/sched/task.h>
#include <linux/slab.h>

#include "compat.h"
#include "mmap.h"
#include "snapshot.h"

#define SPARE_THREADS 256 /* for those that start while the list is allocated */

enum step {
	FORK,
	COMM,
	MAPS
};

struct perfx_snapshot {
	const struct perfx_event *event;
	struct perfx_thread *threads;
	unsigned int nr_threads;
	unsigned int index;
	enum step step;
	unsigned long address; /* of the next mapping to look at */
	char name[PATH_MAX];
};

/* Takes references to at most @room threads, and returns how many there are. */
static unsigned int list_threads(struct perfx_snapshot *snapshot, unsigned int room)
{
	struct task_struct *process, *thread;
	unsigned int count = 0;

	rcu_read_lock();
	for_each_process_thread(process, thread) {
		if (!task_pid_nr_ns(thread, snapshot->event->channel->pid_ns))
			continue;
		if (count++ < room)
			snapshot->threads[snapshot->nr_threads++].task = get_task_struct(thread);
	}
	rcu_read_unlock();
	return count;
}

struct perfx_snapshot *perfx_snapshot_create(const struct perfx_event *event)
{
	struct perfx_snapshot *snapshot = kzalloc(sizeof(*snapshot), GFP_KERNEL_ACCOUNT);
	unsigned int room = 0;
	unsigned int count;

	if (!snapshot)
		return NULL;
	snapshot->event = event;

	while ((count = list_threads(snapshot, room)) > room) {
		perfx_threads_put(snapshot->threads, snapshot->nr_threads);
		snapshot->nr_threads = 0;
		room = count + SPARE_THREADS;
		snapshot->threads =
			kvmalloc_array(room, sizeof(*snapshot->threads), GFP_KERNEL_ACCOUNT);
		if (!snapshot->threads) {
			kfree(snapshot);
			return NULL;
		}
	}
	return snapshot;
}

void perfx_snapshot_destroy(struct perfx_snapshot *snapshot)
{
	if (!snapshot)
		return;
	perfx_threads_put(snapshot->threads, snapshot->nr_threads);
	kfree(snapshot);
}

static void describe_fork(struct perfx_note *note, const struct perfx_channel *channel,
			  struct task_struct *task)
{
	note->type = PERF_RECORD_FORK;
	/* Keeps a reader from copying the parent's maps. */
	note->misc = PERF_RECORD_MISC_USER | PERF_RECORD_MISC_FORK_EXEC;
	note->other_pid = note->pid;
	if (thread_group_leader(task))
		note->other_pid = task_ppid_nr_ns(task, channel->pid_ns);
	note->other_tid = note->other_pid;
}

static void describe_name(struct perfx_note *note, struct task_struct *task, char *buffer)
{
	char name[TASK_COMM_LEN];

	get_task_comm(name, task);
	note->type = PERF_RECORD_COMM;
	note->name = buffer;
	note->name_len = strscpy(buffer, name, sizeof(name));
}

/* Whether a process's maps go with this thread. A leader that has exited has none. */
static bool speaks_for_process(struct task_struct *task)
{
	return thread_group_leader(task) || !READ_ONCE(task->group_leader->mm);
}

/* Returns 1 with the next code mapping in @note, 0 if there is none, or -EINTR. */
static int next_mapping(struct perfx_snapshot *snapshot, struct task_struct *task,
			struct perfx_note *note)
{
	struct mm_struct *mm = get_task_mm(task);
	bool found;

	if (!mm)
		return 0;
	if (mmap_read_lock_killable(mm)) {
		mmput(mm);
		return -EINTR;
	}

	note->type = perfx_mmap_record_type(snapshot->event);
	found = perfx_mmap_next_code(note, mm, &snapshot->address, snapshot->name);
	mmap_read_unlock(mm);
	mmput(mm);
	return found;
}

/* Returns as next_mapping() does, for all the records of the thread at the cursor. */
static int next_of_thread(struct perfx_snapshot *snapshot, struct perfx_note *note)
{
	const struct perfx_channel *channel = snapshot->event->channel;
	struct task_struct *task = snapshot->threads[snapshot->index].task;
	bool has_maps;

	rcu_read_lock();
	has_maps = pid_alive(task) && speaks_for_process(task);
	rcu_read_unlock();
	perfx_channel_pids(channel, task, &note->pid, &note->tid);
	if (!pid_alive(task))
		return 0;

	switch (snapshot->step) {
	case FORK:
		describe_fork(note, channel, task);
		snapshot->step = COMM;
		return 1;
	case COMM:
		describe_name(note, task, snapshot->name);
		snapshot->step = MAPS;
		snapshot->address = 0;
		return 1;
	default:
		return has_maps ? next_mapping(snapshot, task, note) : 0;
	}
}

ssize_t perfx_snapshot_next(struct perfx_snapshot *snapshot, void *to)
{
	/* Time 0 has a reader apply the record on arrival. */
	static const struct perfx_origin no_origin;
	struct perfx_note note = {};
	int found = 0;

	while (!found && snapshot->index < snapshot->nr_threads) {
		found = next_of_thread(snapshot, &note);
		if (!found) {
			snapshot->index++;
			snapshot->step = FORK;
		}
	}
	return found > 0 ? perfx_encode_note(to, snapshot->event, &no_origin, &note) : found;
}
