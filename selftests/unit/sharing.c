// SPDX-License-Identifier: GPL-2.0
/* sharing THREADS: the shared interner, a pipeline and a sort give what one thread would. */
#include "base/memo.h"
#include "base/parallel.h"
#include "unit.h"

#define KEYS  5000
#define PARTS 200

struct job {
	struct shared_interner set;
	size_t used;
};

struct part {
	size_t index;
	u32 ids[KEYS];
};

static void make(void *context, void *slot, size_t index)
{
	struct job *job = context;
	struct part *part = slot;

	part->index = index;
	for (u32 i = 0; i < KEYS; i++) {
		u32 key = (i + 997 * index) % KEYS;

		part->ids[key] = intern_shared(&job->set, &key, sizeof(key))->id;
	}
}

static bool use(void *context, void *slot)
{
	const struct part *part = slot;
	struct job *job = context;

	EXPECT(part->index == job->used);
	for (u32 key = 0; key < KEYS; key++)
		EXPECT(intern_shared(&job->set, &key, sizeof(key))->id == part->ids[key]);
	return ++job->used < PARTS / 2;
}

static int by_value(const void *a, const void *b, void *context __maybe_unused)
{
	return compare(**(const u32 *const *)a, **(const u32 *const *)b);
}

static void check_sort(struct pool *pool, size_t count)
{
	u32 *values = xcalloc(count, sizeof(*values));
	u32 **items = xcalloc(count, sizeof(*items));
	u64 seed = count;

	for (size_t i = 0; i < count; i++) {
		values[i] = random_below(&seed, 100);
		items[i] = &values[i];
	}
	sort_in_parallel(pool, (void **)items, count, by_value, NULL);
	for (size_t i = 1; i < count; i++)
		EXPECT((compare(*items[i - 1], *items[i]) ?: compare(items[i - 1], items[i])) < 0);
	free(items);
	free(values);
}

int main(int argc __maybe_unused, char **argv)
{
	struct pool *pool = pool_new(strtoul(argv[1], NULL, 10));
	static struct job job;

	pipeline_run(pool,
		     &(struct pipeline){ &job, PARTS, sizeof(struct part), make, .use = use });
	for (size_t count = 0; count < 20000; count = 3 * count + 1)
		check_sort(pool, count);
	printf("%zu parts, %zu keys\n", job.used, job.set.items.n);
	shared_interner_free(&job.set);
	pool_free(pool);
	return 0;
}
