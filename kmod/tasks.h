/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The threads that a channel follows. Tracepoints and probes fire for every task, so this set
 * decides whose side band and driver events the channel gets. Its memory is set aside in advance.
 */
#ifndef PERFX_TASKS_H
#define PERFX_TASKS_H

#include <linux/list_nulls.h>
#include <linux/sched.h>
#include <linux/spinlock.h>

#include "perfx.h"

#define PERFX_TASK_HASH_BITS 12

/* What is known of a thread. An event applies to it if it has all the bits that the event needs. */
#define PERFX_TASK_MEMBER BIT(0)
#define PERFX_TASK_NAMED  BIT(1) /* the scope named it; it is not a descendant */
#define PERFX_TASK_EXECED BIT(2) /* it, or an ancestor, called exec while in the set */

struct perfx_channel;

/* It holds no reference: a thread leaves the set before its task_struct can be freed. */
struct perfx_member {
	struct hlist_nulls_node node;
	struct task_struct *task;
	unsigned int state;
	struct perfx_member *next_free;
};

struct perfx_tasks {
	struct list_head link; /* in sideband.c's list */
	struct perfx_channel *channel;
	raw_spinlock_t lock; /* changes, all of which happen in task context */
	unsigned int count;
	unsigned long overflows;
	struct perfx_member *free;
	struct hlist_nulls_head buckets[1 << PERFX_TASK_HASH_BITS];
	struct perfx_member members[PERFX_MAX_TASKS];
};

/* A referenced thread and its PERFX_TASK_* bits. */
struct perfx_thread {
	struct task_struct *task;
	unsigned int state;
};

struct perfx_tasks *perfx_tasks_create(struct perfx_channel *channel);
void perfx_tasks_destroy(struct perfx_tasks *tasks);
int perfx_tasks_add_pid(struct perfx_tasks *tasks, struct pid_namespace *ns, pid_t pid,
			bool whole_process);

/* Returns the number of threads at *@threads, or -ENOMEM. */
int perfx_tasks_list(struct perfx_tasks *tasks, struct perfx_thread **threads);
void perfx_threads_put(struct perfx_thread *threads, unsigned int count);

/* What the current thread does. Task context; none of them sleeps. */
void perfx_tasks_fork(struct perfx_tasks *tasks, struct task_struct *child);
void perfx_tasks_exec(struct perfx_tasks *tasks);
void perfx_tasks_leave(struct perfx_tasks *tasks);

/* @task's PERFX_TASK_* bits, or 0. Any context, with preemption off. */
unsigned int perfx_tasks_state(const struct perfx_tasks *tasks, const struct task_struct *task);

static inline bool perfx_tasks_all_gone(const struct perfx_tasks *tasks)
{
	return !READ_ONCE(tasks->count) && !READ_ONCE(tasks->overflows);
}

#endif /* PERFX_TASKS_H */
