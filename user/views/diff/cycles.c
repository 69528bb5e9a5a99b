// SPDX-License-Identifier: GPL-2.0
#include "views/diff/cycles.h"

#include <math.h>

#include "views/diff/diff.h"

#define BARS 8

/* A block of the baseline, then the same in each other recording. */
struct match {
	const struct block **blocks;
};

struct matches {
	struct match *v;
	size_t n, cap;
};

static s64 change(const struct block *const *blocks, size_t member)
{
	if (!blocks[member])
		return 0;
	return (s64)(blocks[member]->cycles / blocks[member]->runs -
		     blocks[0]->cycles / blocks[0]->runs);
}

/* Between builds, a block is the same if its function's name and its offsets are. */
static u32 number_block(struct interner *keys, const struct block *block)
{
	char *key = xasprintf("%s %llx %llx", block->end.name, block->start, block_end(block));
	u32 id = intern(keys, key, strlen(key));

	free(key);
	return id;
}

static void match_blocks(const struct block_rows *rows, struct profile *profile,
			 const struct event *event, struct matches *matches)
{
	struct interner keys = {};

	for (size_t i = 0; i < rows->count; i++) {
		const struct hist *own = hist_like(&profile->recordings.v[i], event);

		vec_for_each(block, &rows->recordings[i].list) {
			u32 id;

			if (!own || !block->runs || block->event != (i ? own->event : event)->index)
				continue;
			id = number_block(&keys, block);
			if (!i && id == matches->n)
				vec_add(matches)->blocks =
					arena_alloc(&profile->arena, rows->count * sizeof(block));
			if (id < matches->n)
				matches->v[id].blocks[i] = block;
		}
	}
	interner_free(&keys);
}

static int order_matches(const void *left, const void *right)
{
	const struct block *const *a = ((const struct match *)left)->blocks,
				  *const *b = ((const struct match *)right)->blocks;

	return compare((uintptr_t)a[0]->end.symbol, (uintptr_t)b[0]->end.symbol) ?:
		       compare(llabs(change(b, 1)), llabs(change(a, 1)))	 ?:
		       compare(a[0]->start, b[0]->start)			 ?:
		       compare(block_end(a[0]), block_end(b[0]));
}

static bool is_shared(const struct block_rows *rows, const struct match *match)
{
	for (size_t i = 1; i < rows->count; i++) {
		if (match->blocks[i])
			return true;
	}
	return false;
}

/* A function whose blocks are in no other recording keeps one row. */
static void expand_row(struct block_rows *rows, struct profile *profile, struct entry *row,
		       const struct match *match, const struct match *end)
{
	const size_t size = sizeof(*row) + profile->view->keys.n * sizeof(*row->values);
	const size_t before = row->parent->children.n;

	for (; match < end && match->blocks[0]->end.symbol == row->hit.frame.symbol; match++) {
		struct entry *copy;

		if (!is_shared(rows, match))
			continue;
		copy = arena_copy(&profile->arena, row, size);
		table_put(&rows->by_row, (uintptr_t)copy, match->blocks);
		vec_push(&row->parent->children, copy);
	}
	if (row->parent->children.n == before)
		vec_push(&row->parent->children, row);
}

void block_rows_expand(struct block_rows *rows, struct profile *profile, struct hist *hist)
{
	typeof(hist->root->children) old = hist->root->children;
	struct matches matches = {};
	struct table first = {}; /* by symbol */

	match_blocks(rows, profile, hist->event, &matches);
	vec_sort(&matches, order_matches);
	for (size_t i = matches.n; i--;)
		table_put(&first, (uintptr_t)matches.v[i].blocks[0]->end.symbol, &matches.v[i]);
	memset(&hist->root->children, 0, sizeof(old));
	vec_for_each(row, &old) {
		const struct match *match = table_get(&first, (uintptr_t)(*row)->hit.frame.symbol);

		if (match)
			expand_row(rows, profile, *row, match, matches.v + matches.n);
	}
	vec_free(&old);
	vec_free(&matches);
	table_free(&first);
}

static const struct block *const *blocks_of(const struct extra_column *column,
					    const struct entry *entry)
{
	const struct block_rows *rows = column->context;
	const struct block *const *blocks = table_get(&rows->by_row, (uintptr_t)entry);

	return blocks && blocks[column->member] ? blocks : NULL;
}

void put_block_cycles(struct sink *out, const struct extra_column *column,
		      const struct entry *entry)
{
	const struct block *const *blocks = blocks_of(column, entry);
	const struct block_rows *rows = column->context;
	size_t start = out->text.n;
	struct text cell = {};

	if (!blocks)
		return;
	text_block_range(&cell, rows->recordings, blocks[0]);
	text_printf(&cell, " %4lld", change(blocks, column->member));
	text_pad(&out->text, text_string(&cell), column->width);
	sink_escape(out, &out->text, start);
	text_free(&cell);
}

/* How much the first runs differ, run by run: the error of the mean, and a bar for each. */
void put_block_spread(struct sink *out, const struct extra_column *column,
		      const struct entry *entry)
{
	static const char *const bars[BARS] = { "\u2581", "\u2582", "\u2583", "\u2584",
						"\u2585", "\u2586", "\u2587", "\u2588" };
	const struct block *const *blocks = blocks_of(column, entry);
	int gaps[BLOCK_RUNS_KEPT], least = UINT16_MAX, most = 0, count = 0;
	double sum = 0, squares = 0;

	for (; blocks && count < BLOCK_RUNS_KEPT &&
	       (u64)count < min(blocks[0]->whole_runs, blocks[column->member]->whole_runs);
	     count++) {
		gaps[count] = abs(blocks[column->member]->first_runs[count] -
				  blocks[0]->first_runs[count]);
		least = min(least, gaps[count]);
		most = max(most, gaps[count]);
		sum += gaps[count];
		squares += (double)gaps[count] * gaps[count];
	}
	if (count < 2 || !most)
		return;
	text_printf(&out->text, "\u00b1%5.1f%% ",
		    100 * sqrt((count * squares - sum * sum) / (count - 1)) / sum);
	for (int i = 0; i < count; i++)
		text_puts(&out->text, bars[(gaps[i] - least) * (BARS - 1) / max(most - least, 1)]);
	text_repeat(&out->text, ' ', 1 + BLOCK_RUNS_KEPT - count);
}
