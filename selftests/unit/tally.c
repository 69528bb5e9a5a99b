// SPDX-License-Identifier: GPL-2.0
/* tally RECORDING: shards that are merged equal one tally of all samples, and decay scales them. */
#include "aggregate/tally.h"

#include "fields/table.h"
#include "unit.h"

#define SHARDS 3

struct tallies {
	struct tally whole, shards[SHARDS];
	u64 seed;
};

static bool deal(void *context, const struct sample *samples, size_t count)
{
	struct tallies *all = context;

	tally_add(&all->whole, samples, count);
	for (size_t i = 0; i < count; i++)
		tally_add(&all->shards[random_below(&all->seed, SHARDS)], &samples[i], 1);
	return true;
}

static void expect_equal_stacks(const struct tally *a, const struct tally_row *x,
				const struct tally *b, const struct tally_row *y)
{
	struct stack mine = tally_stack(a, x), theirs = tally_stack(b, y);

	EXPECT(mine.depth && mine.depth == theirs.depth);
	for (size_t i = 0; i < mine.depth; i++)
		EXPECT(stacks_location(&a->stacks, mine.locations[i])->ip ==
		       stacks_location(&b->stacks, theirs.locations[i])->ip);
}

static void expect_equal_rows(const struct tally *a, const struct tally *b, size_t index)
{
	const struct tally_row *x = a->rows.v[index], *y = b->rows.v[index];
	const struct hit hit = { .thread = x->thread };

	EXPECT(x->number == y->number && x->ip == y->ip && x->thread == y->thread);
	EXPECT(x->count == y->count && x->period == y->period);
	for (size_t i = 0; i < a->options.key_count; i++)
		EXPECT(tally_value(a, x, a->options.keys[i], &hit).word ==
		       tally_value(b, y, a->options.keys[i], &hit).word);
	expect_equal_stacks(a, x, b, y);
}

static void check_merge(struct tallies *all)
{
	struct tally *merged = &all->shards[0];

	tally_settle(&all->whole);
	for (size_t i = 0; i < SHARDS; i++)
		tally_settle(&all->shards[i]);
	for (size_t i = SHARDS - 1; i; i--)
		tally_merge(merged, &all->shards[i]);
	EXPECT(merged->rows.n == all->whole.rows.n);
	for (size_t i = 0; i < merged->rows.n; i++)
		expect_equal_rows(merged, &all->whole, i);
}

static void check_decay(struct tally *tally, const struct tally *before)
{
	u64 samples = 0, kept = 0;
	size_t left = 0;

	tally_decay(tally, 1, 2);
	vec_for_each(at, &before->rows) {
		const struct tally_row *row = *at;
		const struct tally_row *now = left < tally->rows.n ? tally->rows.v[left] : NULL;

		samples += row->count;
		if (!now || now->number != row->number) {
			EXPECT(row->count == 1);
			continue;
		}
		EXPECT(now->count == row->count / 2 || now->count == (row->count + 1) / 2);
		EXPECT(row->period * now->count / row->count - now->period <= 1);
		expect_equal_stacks(tally, now, before, row);
		kept += now->count;
		left++;
	}
	EXPECT(left == tally->rows.n && kept == samples / 2);
}

int main(int argc __maybe_unused, char **argv)
{
	const struct stream_options reading = { .path = argv[1], .exited = EXITED_KEPT };
	const struct tally_options options = {
		.keys = { field_named("cpu"), field_named("pid"), field_named("comm") },
		.key_count = 3,
		.needs = NEEDS_STACK,
		.max_stack = 127,
	};
	const struct field_style style = {};
	struct extractor extractor = { .style = &style };
	static struct stream stream;
	static struct tallies all;
	struct error err = {};

	EXPECT(!stream_open(&stream, &reading, &err));
	tally_init(&all.whole, &stream, &extractor, &options);
	for (size_t i = 0; i < SHARDS; i++)
		tally_init(&all.shards[i], &stream, &extractor, &options);
	stream_run(&stream, &(struct consumer){ .context = &all, .samples = deal });
	check_merge(&all);
	check_decay(&all.shards[0], &all.whole);
	printf("%zu rows, %zu after decay\n", all.whole.rows.n, all.shards[0].rows.n);

	tally_free(&all.whole);
	for (size_t i = 0; i < SHARDS; i++)
		tally_free(&all.shards[i]);
	extractor_free(&extractor);
	stream_close(&stream);
	return 0;
}
