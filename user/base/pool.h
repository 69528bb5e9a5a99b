/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Worker threads. The thread that waits for a task runs it if no worker has begun to, so a pool of
 * one thread starts no workers, and callers need no second path for it.
 */
#ifndef PERFX_BASE_POOL_H
#define PERFX_BASE_POOL_H

#include "base/types.h"

#define POOL_MAX_THREADS 64

struct pool;

/*
 * Embed it, zeroed, in the object to work on; that object must stay until the task has been waited
 * for.
 */
struct task {
	void (*run)(struct task *task);
	struct task *next, **link; /* in the queue; ->link points to it */
	enum {
		TASK_IDLE,
		TASK_QUEUED,
		TASK_RUNNING
	} state;
};

/* @threads counts the caller; 0 means one for each CPU. Workers start when first needed. */
struct pool *pool_new(unsigned int threads);
void pool_free(struct pool *pool);
unsigned int pool_threads(const struct pool *pool);

void pool_submit(struct pool *pool, struct task *task, void (*run)(struct task *task));
/*
 * Returns at once for a task that is finished or was never submitted. Outside a task, it runs
 * others meanwhile; inside one it does not, as they might wait for the caller.
 */
void pool_wait(struct pool *pool, struct task *task);
/* Waits for a task that has begun; one that has not never runs. */
void pool_cancel(struct pool *pool, struct task *task);
/* For work that any thread may ask for, and that is done once. The first leaves it to a worker. */
void pool_start_once(struct pool *pool, struct task *task, void (*run)(struct task *task));
void pool_finish_once(struct pool *pool, struct task *task, void (*run)(struct task *task));
/* As that, but returns false at once if another thread is running the task. */
bool pool_try_once(struct pool *pool, struct task *task, void (*run)(struct task *task));

/* Calls @run for every index below @count, on all threads, and waits. */
void pool_for(struct pool *pool, size_t count, void (*run)(size_t index, void *context),
	      void *context);

#endif
