// SPDX-License-Identifier: GPL-2.0
#include "base/pool.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/cpus.h"
#include "base/lock.h"
#include "base/thread.h"

#define POLL_NS	   300000
#define SMALL_POOL 4

struct queue {
	struct task *head, **tail;
};

struct pool {
	pthread_mutex_t lock; /* guards the rest, and the state of every task */
	pthread_cond_t queued; /* for idle workers */
	pthread_cond_t changed; /* for those who wait for a task */
	struct queue queues[RANKS];
	pthread_t workers[POOL_MAX_THREADS];
	cpu_set_t cpus; /* those that we may use; empty if unknown */
	unsigned int threads, started, queued_tasks;
	int spare; /* workers without a task, less the tasks in the queues */
	unsigned int sleepers; /* on ->queued */
	bool has_called; /* one of those, which has not woken yet */
	bool is_small, polls, closing;
	atomic_uint changes; /* counts the signals to both conditions; read without the lock */
};

/* The lowest of the tasks that this thread is inside. */
static __thread enum task_rank own_rank = RANKS;

/*
 * Waits for @condition, or any other change. Most waits are shorter than a CPU takes to go idle and
 * be woken, above all a virtual one, so a small pool polls first.
 */
static void await(struct pool *pool, pthread_cond_t *condition)
{
	const unsigned int seen = pool->changes;

	if (pool->polls) {
		const u64 deadline = clock_ns(CLOCK_MONOTONIC) + POLL_NS;

		pthread_mutex_unlock(&pool->lock);
		while (pool->changes == seen && clock_ns(CLOCK_MONOTONIC) < deadline)
			sched_yield();
		lock_eagerly(&pool->lock);
	}
	if (pool->changes == seen && !ledger_is_stopped())
		pthread_cond_wait(condition, &pool->lock);
	if (ledger_is_stopped()) {
		pthread_mutex_unlock(&pool->lock);
		ledger_stop();
	}
}

static void wake_all(void *context)
{
	struct pool *pool = context;

	lock_eagerly(&pool->lock);
	pool->changes++;
	pthread_cond_broadcast(&pool->queued);
	pthread_cond_broadcast(&pool->changed);
	pthread_mutex_unlock(&pool->lock);
}

static void unqueue(struct pool *pool, struct task *task)
{
	*task->link = task->next;
	if (task->next)
		task->next->link = task->link;
	else
		pool->queues[task->rank].tail = task->link;
	task->state = TASK_IDLE;
	pool->queued_tasks--;
	pool->spare++;
}

/* Lower ranks come first, since the higher ones may be waiting for them. */
static struct task *next_task(const struct pool *pool)
{
	for (enum task_rank rank = 0; rank < own_rank; rank++) {
		if (pool->queues[rank].head)
			return pool->queues[rank].head;
	}
	return NULL;
}

/* Called with the lock held, which it drops meanwhile. */
static void run_queued(struct pool *pool, struct task *task)
{
	const enum task_rank outer = own_rank;

	unqueue(pool, task);
	task->state = TASK_RUNNING;
	pthread_mutex_unlock(&pool->lock);
	ledger_check();
	own_rank = min(outer, task->rank);
	task->run(task);
	own_rank = outer;
	lock_eagerly(&pool->lock);
	task->state = TASK_IDLE;
	pool->changes++;
	pthread_cond_broadcast(&pool->changed);
}

/* Waking costs the caller much, so it wakes one worker at a time, and that one the next. */
static void wake_worker(struct pool *pool)
{
	if (pool->has_called || !pool->sleepers)
		return;
	pool->has_called = true;
	pthread_cond_signal(&pool->queued);
}

static void *work(void *context)
{
	struct pool *pool = context;

	lock_eagerly(&pool->lock);
	while (!pool->closing) {
		struct task *task = next_task(pool);

		if (!task) {
			pool->sleepers++;
			await(pool, &pool->queued);
			pool->sleepers--;
			pool->has_called = false;
			continue;
		}
		if (pool->queued_tasks > 1)
			wake_worker(pool);
		pool->spare--;
		run_queued(pool, task);
		pool->spare++;
	}
	pthread_mutex_unlock(&pool->lock);
	return NULL;
}

struct pool *pool_new(unsigned int threads)
{
	struct pool *pool = xcalloc(1, sizeof(*pool));

	if (sched_getaffinity(0, sizeof(pool->cpus), &pool->cpus))
		CPU_ZERO(&pool->cpus);
	pool->threads = min_t(unsigned int, threads ?: usable_cpus(), POOL_MAX_THREADS);
	pool->is_small = pool->threads <= SMALL_POOL;
	pool->polls = pool->is_small && (int)pool->threads <= CPU_COUNT(&pool->cpus);
	for (enum task_rank rank = 0; rank < RANKS; rank++)
		pool->queues[rank].tail = &pool->queues[rank].head;
	pthread_mutex_init(&pool->lock, NULL);
	pthread_cond_init(&pool->queued, NULL);
	pthread_cond_init(&pool->changed, NULL);
	ledger_on_stop((struct hook){ wake_all, pool });
	return pool;
}

void pool_free(struct pool *pool)
{
	if (!pool)
		return;
	lock_eagerly(&pool->lock);
	pool->closing = true;
	pool->changes++;
	pthread_cond_broadcast(&pool->queued);
	pthread_mutex_unlock(&pool->lock);
	for (unsigned int i = 0; i < pool->started; i++)
		pthread_join(pool->workers[i], NULL);
	free(pool);
}

void pool_forget_tasks(void)
{
	own_rank = RANKS;
}

unsigned int pool_threads(const struct pool *pool)
{
	return pool->threads;
}

/* The scheduler may leave a new thread on its creator's CPU for much of a short run, so move it. */
static void start_worker(struct pool *pool)
{
	pthread_t *worker = &pool->workers[pool->started];
	cpu_set_t others = pool->cpus;

	if (!thread_start(worker, work, pool))
		return;
	pool->started++;
	pool->spare++;
	CPU_CLR(sched_getcpu(), &others);
	if (!pthread_setaffinity_np(*worker, sizeof(others), &others))
		pthread_setaffinity_np(*worker, sizeof(pool->cpus), &pool->cpus);
}

/* If no worker can be had, the creator does the work in any pool. */
static bool may_run_tasks(const struct pool *pool)
{
	return own_rank < RANKS || pool->is_small || !pool->started;
}

static void enqueue(struct pool *pool, struct task *task, enum task_rank rank,
		    void (*run)(struct task *task))
{
	struct queue *queue = &pool->queues[rank];

	*task = (struct task){
		.run = run, .link = queue->tail, .rank = rank, .state = TASK_QUEUED
	};
	*queue->tail = task;
	queue->tail = &task->next;
	pool->queued_tasks++;
	pool->spare--;
}

static void call_worker(struct pool *pool)
{
	if (pool->spare < 0 && pool->started + pool->is_small < pool->threads)
		start_worker(pool);
	pool->changes++;
	wake_worker(pool);
	if (pool->spare < 0 && pool->is_small)
		pthread_cond_broadcast(&pool->changed);
}

void pool_submit(struct pool *pool, struct task *task, enum task_rank rank,
		 void (*run)(struct task *task))
{
	lock_eagerly(&pool->lock);
	enqueue(pool, task, rank, run);
	call_worker(pool);
	pthread_mutex_unlock(&pool->lock);
}

bool pool_is_done(struct pool *pool, const struct task *task)
{
	bool done;

	lock_eagerly(&pool->lock);
	done = task->state == TASK_IDLE;
	pthread_mutex_unlock(&pool->lock);
	return done;
}

static void wait_locked(struct pool *pool, struct task *task)
{
	while (task->state != TASK_IDLE) {
		struct task *next = task->state == TASK_QUEUED ? task : next_task(pool);

		/* One of a higher rank is likely to take much longer than the wait. */
		if (next && next->rank <= task->rank && may_run_tasks(pool))
			run_queued(pool, next);
		else
			await(pool, &pool->changed);
	}
}

void pool_wait(struct pool *pool, struct task *task)
{
	lock_eagerly(&pool->lock);
	wait_locked(pool, task);
	pthread_mutex_unlock(&pool->lock);
}

void pool_start_once(struct pool *pool, struct task *task, void (*run)(struct task *task))
{
	lock_eagerly(&pool->lock);
	if (!task->run) {
		enqueue(pool, task, RANK_ONCE, run);
		call_worker(pool);
	}
	pthread_mutex_unlock(&pool->lock);
}

bool pool_try_once(struct pool *pool, struct task *task, void (*run)(struct task *task))
{
	bool done;

	lock_eagerly(&pool->lock);
	if (!task->run)
		enqueue(pool, task, RANK_ONCE, run);
	if (task->state == TASK_QUEUED)
		run_queued(pool, task);
	done = task->state == TASK_IDLE;
	pthread_mutex_unlock(&pool->lock);
	return done;
}

void pool_finish_once(struct pool *pool, struct task *task, void (*run)(struct task *task))
{
	if (!pool_try_once(pool, task, run))
		pool_wait(pool, task);
}

void pool_cancel(struct pool *pool, struct task *task)
{
	lock_eagerly(&pool->lock);
	if (task->state == TASK_QUEUED)
		unqueue(pool, task);
	while (task->state != TASK_IDLE)
		await(pool, &pool->changed);
	pthread_mutex_unlock(&pool->lock);
}

struct loop {
	void (*run)(size_t index, void *context);
	void *context;
	size_t count;
	atomic_size_t next;
};

struct loop_share {
	struct task task;
	struct loop *loop;
};

static void run_loop(struct loop *loop)
{
	size_t index;

	while ((index = atomic_fetch_add(&loop->next, 1)) < loop->count)
		loop->run(index, loop->context);
}

static void run_share(struct task *task)
{
	run_loop(container_of(task, struct loop_share, task)->loop);
}

void pool_for(struct pool *pool, size_t count, void (*run)(size_t index, void *context),
	      void *context)
{
	const enum task_rank rank = own_rank == RANKS ? RANK_BATCH : RANK_LEAF;
	struct loop loop = { .run = run, .context = context, .count = count };
	size_t threads = min_t(size_t, pool->threads, count);
	struct loop_share *shares;

	if (threads <= 1) {
		run_loop(&loop);
		return;
	}
	shares = xcalloc(threads, sizeof(*shares));
	lock_eagerly(&pool->lock);
	for (size_t i = 0; i < threads; i++) {
		shares[i].loop = &loop;
		enqueue(pool, &shares[i].task, rank, run_share);
		call_worker(pool);
	}
	for (size_t i = 0; i < threads; i++)
		wait_locked(pool, &shares[i].task);
	pthread_mutex_unlock(&pool->lock);
	free(shares);
}
