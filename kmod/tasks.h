/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The threads that a channel follows. Tracepoints and probes fire for every task, so this set
 * decides whose side band and driver events the channel gets. Its memory is set aside in advance.
 */
#ifndef PERFX_TASKS_H
#define PERFX_TASKS_H

#include <linux/hash.h>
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

/*
 * Any context, with preemption off. A member is reused at once, without a grace period. A look-up
 * that was carried into another chain sees that from the chain's end marker, and starts again.
 */
static __always_inline struct perfx_member *perfx_tasks_find(const struct perfx_tasks *tasks,
							     const struct task_struct *task)
{
	unsigned int bucket = hash_ptr(task, PERFX_TASK_HASH_BITS);
	struct hlist_nulls_node *node;
	struct perfx_member *member;

	do {
		for (node = READ_ONCE(tasks->buckets[bucket].first); !is_a_nulls(node);
		     node = READ_ONCE(node->next)) {
			member = container_of(node, struct perfx_member, node);
			if (READ_ONCE(member->task) == task)
				return member;
		}
	} while (get_nulls_value(node) != bucket);
	return NULL;
}

/* @task's PERFX_TASK_* bits, or 0. */
static __always_inline unsigned int perfx_tasks_state(const struct perfx_tasks *tasks,
						      const struct task_struct *task)
{
	const struct perfx_member *member = perfx_tasks_find(tasks, task);

	return member ? READ_ONCE(member->state) : 0;
}

static inline bool perfx_tasks_all_gone(const struct perfx_tasks *tasks)
{
	return !READ_ONCE(tasks->count) && !READ_ONCE(tasks->overflows);
}

#endif /* PERFX_TASKS_H */
