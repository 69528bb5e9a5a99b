// SPDX-License-Identifier: GPL-2.0
/* The key is the task_struct, since a thread that calls exec changes its id. */
#include <linux/rculist.h>
#include <linux/rculist_nulls.h>
#include <linux/sched/signal.h>
#include <linux/sched/task.h>
#include <linux/slab.h>

#include "channel.h"
#include "ring.h"
#include "tasks.h"

struct perfx_tasks *perfx_tasks_create(struct perfx_channel *channel)
{
	struct perfx_tasks *tasks = kvzalloc(sizeof(*tasks), GFP_KERNEL_ACCOUNT);
	unsigned int i;

	if (!tasks)
		return NULL;

	tasks->channel = channel;
	raw_spin_lock_init(&tasks->lock);
	for (i = 0; i < ARRAY_SIZE(tasks->buckets); i++)
		INIT_HLIST_NULLS_HEAD(&tasks->buckets[i], i);
	for (i = 1; i < ARRAY_SIZE(tasks->members); i++)
		tasks->members[i - 1].next_free = &tasks->members[i];
	tasks->free = tasks->members;
	return tasks;
}

void perfx_tasks_destroy(struct perfx_tasks *tasks)
{
	kvfree(tasks);
}

/* Adds @state to @task's, making it a member if need be. */
static int join(struct perfx_tasks *tasks, struct task_struct *task, unsigned int state)
{
	struct perfx_member *member = perfx_tasks_find(tasks, task);

	lockdep_assert_held(&tasks->lock);
	if (member) {
		WRITE_ONCE(member->state, member->state | state);
		return 0;
	}

	/* The flag is set before perfx_tasks_leave() takes the lock, so it may be too late. */
	if (READ_ONCE(task->flags) & PF_EXITING)
		return -ESRCH;
	member = tasks->free;
	if (!member)
		return -ENOSPC;

	tasks->free = member->next_free;
	WRITE_ONCE(member->state, PERFX_TASK_MEMBER | state);
	WRITE_ONCE(member->task, task);
	hlist_nulls_add_head_rcu(&member->node,
				 &tasks->buckets[hash_ptr(task, PERFX_TASK_HASH_BITS)]);
	WRITE_ONCE(tasks->count, tasks->count + 1);
	return 0;
}

static int join_named(struct perfx_tasks *tasks, struct task_struct *task)
{
	int err;

	raw_spin_lock(&tasks->lock);
	err = join(tasks, task, PERFX_TASK_NAMED);
	raw_spin_unlock(&tasks->lock);
	return err;
}

/* A process is running if any of its threads is. */
static int join_process(struct perfx_tasks *tasks, struct task_struct *process)
{
	struct task_struct *thread;
	int result = -ESRCH;
	int err;

	for_each_thread(process, thread) {
		err = join_named(tasks, thread);
		if (err == -ENOSPC)
			return err;
		if (!err)
			result = 0;
	}
	return result;
}

int perfx_tasks_add_pid(struct perfx_tasks *tasks, struct pid_namespace *ns, pid_t pid,
			bool whole_process)
{
	struct task_struct *task;
	int err = -ESRCH;

	rcu_read_lock();
	task = pid_task(find_pid_ns(pid, ns), PIDTYPE_PID);
	if (task)
		err = whole_process ? join_process(tasks, task) : join_named(tasks, task);
	rcu_read_unlock();
	return err;
}

int perfx_tasks_list(struct perfx_tasks *tasks, struct perfx_thread **threads)
{
	struct hlist_nulls_node *node;
	struct perfx_member *member;
	unsigned int room, i;
	int count = 0;

	for (;;) {
		room = 2 * READ_ONCE(tasks->count) + 1;
		*threads = kvmalloc_array(room, sizeof(**threads), GFP_KERNEL);
		if (!*threads)
			return -ENOMEM;
		raw_spin_lock(&tasks->lock);
		if (tasks->count <= room)
			break;
		raw_spin_unlock(&tasks->lock);
		kvfree(*threads);
	}

	for (i = 0; count < tasks->count; i++) {
		hlist_nulls_for_each_entry(member, node, &tasks->buckets[i], node) {
			(*threads)[count].task = get_task_struct(member->task);
			(*threads)[count++].state = member->state;
		}
	}
	raw_spin_unlock(&tasks->lock);
	return count;
}

void perfx_threads_put(struct perfx_thread *threads, unsigned int count)
{
	while (count--)
		put_task_struct(threads[count].task);
	kvfree(threads);
}

void perfx_tasks_fork(struct perfx_tasks *tasks, struct task_struct *child)
{
	unsigned int state = perfx_tasks_state(tasks, current);

	if (!state)
		return;

	raw_spin_lock(&tasks->lock);
	if (join(tasks, child, state & ~PERFX_TASK_NAMED) == -ENOSPC)
		WRITE_ONCE(tasks->overflows, tasks->overflows + 1);
	raw_spin_unlock(&tasks->lock);
}

void perfx_tasks_exec(struct perfx_tasks *tasks)
{
	if (!perfx_tasks_find(tasks, current))
		return;

	raw_spin_lock(&tasks->lock);
	join(tasks, current, PERFX_TASK_EXECED);
	raw_spin_unlock(&tasks->lock);
}

void perfx_tasks_leave(struct perfx_tasks *tasks)
{
	struct perfx_member *member;
	struct perfx_ring *ring;
	unsigned int i;

	/* Look under the lock, or a join_named() at this moment would be missed. */
	raw_spin_lock(&tasks->lock);
	member = perfx_tasks_find(tasks, current);
	if (member) {
		hlist_nulls_del_rcu(&member->node);
		WRITE_ONCE(member->task, NULL);
		member->next_free = tasks->free;
		tasks->free = member;
		WRITE_ONCE(tasks->count, tasks->count - 1);
	}
	raw_spin_unlock(&tasks->lock);

	if (!member || !perfx_tasks_all_gone(tasks))
		return;
	perfx_for_each_ring(tasks->channel, i, ring)
		perfx_ring_nudge(ring);
}
