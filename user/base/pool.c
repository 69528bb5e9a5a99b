// SPDX-License-Identifier: GPL-2.0
#include "base/pool.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

#include "base/alloc.h"
#include "base/clock.h"

#define POLL_NS 300000

struct pool {
	pthread_mutex_t lock; /* guards the rest, and the state of every task */
	pthread_cond_t queued, finished;
	struct task *head, **tail;
	pthread_t workers[POOL_MAX_THREADS];
	cpu_set_t cpus; /* those that we may use; empty if unknown */
	unsigned int threads, started;
	bool closing;
	atomic_uint changes; /* counts the signals to both conditions; read without the lock */
};

/* How many tasks this thread is inside. */
static __thread unsigned int task_depth;

/*
 * Waits for @condition, or any other change. Most waits are shorter than a CPU takes to go idle and
 * be woken, above all a virtual one, so it polls first.
 */
static void await(struct pool *pool, pthread_cond_t *condition)
{
	const unsigned int seen = pool->changes;
	const u64 deadline = clock_ns(CLOCK_MONOTONIC) + POLL_NS;

	pthread_mutex_unlock(&pool->lock);
	while (pool->changes == seen && clock_ns(CLOCK_MONOTONIC) < deadline)
		sched_yield();
	pthread_mutex_lock(&pool->lock);
	if (pool->changes == seen)
		pthread_cond_wait(condition, &pool->lock);
}

static void unqueue(struct pool *pool, struct task *task)
{
	*task->link = task->next;
	if (task->next)
		task->next->link = task->link;
	else
		pool->tail = task->link;
	task->state = TASK_IDLE;
}

/* Called with the lock held, which it drops meanwhile. */
static void run_queued(struct pool *pool, struct task *task)
{
	unqueue(pool, task);
	task->state = TASK_RUNNING;
	pthread_mutex_unlock(&pool->lock);
	task_depth++;
	task->run(task);
	task_depth--;
	pthread_mutex_lock(&pool->lock);
	task->state = TASK_IDLE;
	pool->changes++;
	pthread_cond_broadcast(&pool->finished);
}

static void *work(void *context)
{
	struct pool *pool = context;

	pthread_mutex_lock(&pool->lock);
	while (!pool->closing) {
		if (pool->head)
			run_queued(pool, pool->head);
		else
			await(pool, &pool->queued);
	}
	pthread_mutex_unlock(&pool->lock);
	return NULL;
}

struct pool *pool_new(unsigned int threads)
{
	struct pool *pool = xcalloc(1, sizeof(*pool));

	if (sched_getaffinity(0, sizeof(pool->cpus), &pool->cpus))
		CPU_ZERO(&pool->cpus);
	if (!threads)
		threads = CPU_COUNT(&pool->cpus) ?: 1;
	pool->threads = min_t(unsigned int, threads, POOL_MAX_THREADS);
	pool->tail = &pool->head;
	pthread_mutex_init(&pool->lock, NULL);
	pthread_cond_init(&pool->queued, NULL);
	pthread_cond_init(&pool->finished, NULL);
	return pool;
}

void pool_free(struct pool *pool)
{
	if (!pool)
		return;
	pthread_mutex_lock(&pool->lock);
	pool->closing = true;
	pool->changes++;
	pthread_cond_broadcast(&pool->queued);
	pthread_mutex_unlock(&pool->lock);
	for (unsigned int i = 0; i < pool->started; i++)
		pthread_join(pool->workers[i], NULL);
	free(pool);
}

unsigned int pool_threads(const struct pool *pool)
{
	return pool->threads;
}

/*
 * The scheduler may leave a new thread on its creator's CPU for much of a short run, so move it
 * off. If no thread can be had, the waiter does the work.
 */
static void start_worker(struct pool *pool)
{
	pthread_t *worker = &pool->workers[pool->started];
	cpu_set_t others = pool->cpus;

	if (pthread_create(worker, NULL, work, pool))
		return;
	pool->started++;
	CPU_CLR(sched_getcpu(), &others);
	if (!pthread_setaffinity_np(*worker, sizeof(others), &others))
		pthread_setaffinity_np(*worker, sizeof(pool->cpus), &pool->cpus);
}

static void enqueue(struct pool *pool, struct task *task, void (*run)(struct task *task))
{
	*task = (struct task){ .run = run, .link = pool->tail, .state = TASK_QUEUED };
	*pool->tail = task;
	pool->tail = &task->next;
}

static void call_worker(struct pool *pool)
{
	if (pool->started + 1 < pool->threads)
		start_worker(pool);
	pool->changes++;
	pthread_cond_signal(&pool->queued);
}

void pool_submit(struct pool *pool, struct task *task, void (*run)(struct task *task))
{
	pthread_mutex_lock(&pool->lock);
	enqueue(pool, task, run);
	call_worker(pool);
	pthread_mutex_unlock(&pool->lock);
}

void pool_wait(struct pool *pool, struct task *task)
{
	pthread_mutex_lock(&pool->lock);
	while (task->state != TASK_IDLE) {
		if (task->state == TASK_QUEUED)
			run_queued(pool, task);
		else if (pool->head && !task_depth)
			run_queued(pool, pool->head);
		else
			await(pool, &pool->finished);
	}
	pthread_mutex_unlock(&pool->lock);
}

void pool_start_once(struct pool *pool, struct task *task, void (*run)(struct task *task))
{
	pthread_mutex_lock(&pool->lock);
	if (!task->run) {
		enqueue(pool, task, run);
		call_worker(pool);
	}
	pthread_mutex_unlock(&pool->lock);
}

bool pool_try_once(struct pool *pool, struct task *task, void (*run)(struct task *task))
{
	bool done;

	pthread_mutex_lock(&pool->lock);
	if (!task->run)
		enqueue(pool, task, run);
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
	pthread_mutex_lock(&pool->lock);
	if (task->state == TASK_QUEUED)
		unqueue(pool, task);
	while (task->state != TASK_IDLE)
		await(pool, &pool->finished);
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
	struct loop loop = { .run = run, .context = context, .count = count };
	size_t threads = min_t(size_t, pool->threads, count);
	struct loop_share shares[POOL_MAX_THREADS];

	for (size_t i = 1; i < threads; i++) {
		shares[i].loop = &loop;
		pool_submit(pool, &shares[i].task, run_share);
	}
	run_loop(&loop);
	for (size_t i = 1; i < threads; i++)
		pool_cancel(pool, &shares[i].task);
}
