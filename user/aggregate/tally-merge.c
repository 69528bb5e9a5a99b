// SPDX-License-Identifier: GPL-2.0
/* Moving rows from one tally to another, which is also how they decay. */
#include "aggregate/tally.h"

struct copying {
	struct tally *to;
	const struct tally *from;
	u32 *locations; /* by their number there: the number here, plus one */
	VEC(u32) stack;
	struct row_queue queue;
};

static u32 copy_interned(struct shared_interner *to, const struct shared_interner *from, u32 id)
{
	return intern_shared(to, from->items.v[id].key, from->items.v[id].len)->id;
}

static struct stack copy_stack(struct copying *job, struct stack stack)
{
	vec_reserve(&job->stack, stack.depth);
	for (size_t i = 0; i < stack.depth; i++) {
		u32 *known = &job->locations[stack.locations[i]];

		*known =
			*known ?:
				 1 + copy_interned(&job->to->stacks.locations,
						   &job->from->stacks.locations, stack.locations[i]);
		job->stack.v[i] = *known - 1;
	}
	return (struct stack){ job->stack.v, stack.depth };
}

static void copy_row(struct copying *job, struct tally_row row)
{
	const bool has_stack = tally_has_stack(job->from, &row);
	const struct stack stack = copy_stack(job, tally_stack(job->from, &row));
	struct tally *to = job->to;

	if (to->sampled_count > 1)
		row.key.words = copy_interned(&to->words, &job->from->words, row.key.words);
	if (to->options.needs & NEEDS_BRANCH)
		row.key.branch = copy_interned(&to->branches, &job->from->branches, row.key.branch);
	if (row_queue_add(&job->queue, &row, has_stack ? &stack : NULL))
		row_queue_flush(&job->queue, &to->shards, &to->stacks);
}

/*
 * Most rows have a sample or two, and rounding each down would soon forget those, however many a
 * function has. So what a row loses by rounding goes to the next.
 */
static void copy_rows(struct tally *to, const struct tally *from, u32 kept, u32 whole)
{
	struct copying job = { to, from,
			       .locations = xcalloc(from->stacks.locations.items.n, sizeof(u32)) };
	u64 carried = 0;

	vec_for_each(theirs, &from->rows) {
		struct tally_row row = **theirs;

		carried += row.count * kept;
		row.count = carried / whole;
		carried %= whole;
		if (row.count != (*theirs)->count)
			row.period = (u64)((double)row.period / (*theirs)->count * row.count);
		if (row.count)
			copy_row(&job, row);
	}
	row_queue_flush(&job.queue, &to->shards, &to->stacks);
	row_queue_free(&job.queue);
	vec_free(&job.stack);
	free(job.locations);
	tally_catch_up(to);
}

void tally_merge(struct tally *tally, const struct tally *other)
{
	copy_rows(tally, other, 1, 1);
}

/* The rows that stay are copied, so that the stacks of the others go with them. */
void tally_decay(struct tally *tally, u32 kept, u32 whole)
{
	struct tally *old = xmalloc(sizeof(*old));

	tally_init(old, tally->stream, tally->extractor, &tally->options);
	old->stacks.era = tally->stacks.era + 1;
	swap(old->rows, tally->rows);
	swap(old->shards, tally->shards);
	swap(old->stacks, tally->stacks);
	swap(old->words, tally->words);
	swap(old->branches, tally->branches);
	copy_rows(tally, old, kept, whole);
	tally_free(old);
	free(old);
}
