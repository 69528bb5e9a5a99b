// SPDX-License-Identifier: GPL-2.0
#include "base/parallel.h"

#include "base/vec.h"

#define SLOTS_FOR_EACH_THREAD 2
#define SLOTS_MAX	      32
#define SORTED_AT_LEAST	      512 /* by one thread */

struct stage {
	struct task task;
	const struct pipeline *pipeline;
	void *slot;
	size_t index;
};

static void make_part(struct task *task)
{
	const struct stage *stage = container_of(task, struct stage, task);

	stage->pipeline->make(stage->pipeline->context, stage->slot, stage->index);
}

static void start_part(struct pool *pool, struct stage *stage, size_t index)
{
	stage->index = index;
	if (index < stage->pipeline->parts)
		pool_submit(pool, &stage->task, RANK_BATCH, make_part);
}

void pipeline_run(struct pool *pool, const struct pipeline *pipeline)
{
	const size_t wanted =
		min_t(size_t, SLOTS_FOR_EACH_THREAD * pool_threads(pool) - 1, SLOTS_MAX);
	const size_t count = min(pipeline->parts, wanted);
	struct stage stages[SLOTS_MAX] = {};

	for (size_t i = 0; i < count; i++) {
		stages[i].pipeline = pipeline;
		stages[i].slot = xcalloc(1, pipeline->slot_size + CACHE_LINE);
		start_part(pool, &stages[i], i);
	}
	for (size_t i = 0; count && i < pipeline->parts; i++) {
		struct stage *stage = &stages[i % count];

		pool_wait(pool, &stage->task);
		if (!pipeline->use(pipeline->context, stage->slot))
			break;
		start_part(pool, stage, i + count);
	}
	for (size_t i = 0; i < count; i++) {
		pool_cancel(pool, &stages[i].task);
		if (pipeline->release)
			pipeline->release(pipeline->context, stages[i].slot);
		free(stages[i].slot);
	}
}

/* In ->from, each stretch of ->run items is in order. */
struct sorting {
	void **from, **to;
	size_t count, run;
	int (*order)(const void *a, const void *b, void *context);
	void *context;
};

static void sort_run(size_t index, void *context)
{
	const struct sorting *job = context;
	const size_t first = index * job->run;

	sort_stable(job->from + first, min(job->run, job->count - first), sizeof(*job->from),
		    job->order, job->context);
}

static void merge_runs(size_t index, void *context)
{
	const struct sorting *job = context;
	const size_t first = 2 * index * job->run, middle = min(first + job->run, job->count);
	const size_t end = min(middle + job->run, job->count);

	for (size_t at = first, left = first, right = middle; at < end; at++) {
		bool takes_left = right == end ||
				  (left < middle && job->order(&job->from[left], &job->from[right],
							       job->context) <= 0);

		job->to[at] = job->from[takes_left ? left++ : right++];
	}
}

void sort_in_parallel(struct pool *pool, void **items, size_t count,
		      int (*order)(const void *a, const void *b, void *context), void *context)
{
	void **spare = xreallocarray(NULL, count, sizeof(*spare));
	struct sorting job = { items, spare,  count, DIV_ROUND_UP(count, pool_threads(pool)),
			       order, context };

	job.run = max_t(size_t, job.run, SORTED_AT_LEAST);
	pool_for(pool, DIV_ROUND_UP(count, job.run), sort_run, &job);
	for (; job.run < count; job.run *= 2) {
		pool_for(pool, DIV_ROUND_UP(count, 2 * job.run), merge_runs, &job);
		swap(job.from, job.to);
	}
	if (job.from != items)
		memcpy(items, job.from, count * sizeof(*items));
	free(spare);
}
