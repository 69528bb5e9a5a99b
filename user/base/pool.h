/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Worker threads. In a small pool, a thread that waits for a task runs it if no worker has begun
 * to. So a pool of one thread starts no workers, and callers need no second path for it. In a large
 * one its creator runs none: all the others would wait for what only that thread can do.
 */
#ifndef PERFX_BASE_POOL_H
#define PERFX_BASE_POOL_H

#include "base/types.h"

#define POOL_MAX_THREADS 256

struct pool;

/* A thread that waits inside a task runs those of lower ranks meanwhile: none can wait for it. */
enum task_rank {
	RANK_LEAF, /* waits for no task, though it may cancel a leaf */
	RANK_ONCE, /* see pool_start_once() */
	RANK_BATCH, /* no task waits for it */
	RANKS,
};

/*
 * Embed it, zeroed, in the object to work on; that object must stay until the task has been waited
 * for.
 */
struct task {
	void (*run)(struct task *task);
	struct task *next, **link; /* in the queue; ->link points to it */
	enum task_rank rank;
	enum {
		TASK_IDLE,
		TASK_QUEUED,
		TASK_RUNNING
	} state;
};

/* @threads run tasks; 0 means usable_cpus(). Workers start when first needed. */
struct pool *pool_new(unsigned int threads);
/* Not for a pool that a ledger lists. */
void pool_free(struct pool *pool);
/* For a thread that has jumped out of the tasks that it was inside. */
void pool_forget_tasks(void);
unsigned int pool_threads(const struct pool *pool);

void pool_submit(struct pool *pool, struct task *task, enum task_rank rank,
		 void (*run)(struct task *task));
/* Whether pool_wait() would return at once: the task is finished, or was never submitted. */
bool pool_is_done(struct pool *pool, const struct task *task);
void pool_wait(struct pool *pool, struct task *task);
/* Waits for a task that has begun; one that has not never runs. */
void pool_cancel(struct pool *pool, struct task *task);
/* For work that any thread may ask for, and that is done once. The first leaves it to a worker. */
void pool_start_once(struct pool *pool, struct task *task, void (*run)(struct task *task));
void pool_finish_once(struct pool *pool, struct task *task, void (*run)(struct task *task));
/* As that, but returns false at once if another thread is running the task. */
bool pool_try_once(struct pool *pool, struct task *task, void (*run)(struct task *task));

/* Calls @run for every index below @count, on all threads, and waits. Inside a task, as leaves. */
void pool_for(struct pool *pool, size_t count, void (*run)(size_t index, void *context),
	      void *context);

#endif
