/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Counts samples by a key of small integers, and names nothing: symbols, lines and call trees are
 * worked out afterwards, once for each row. Doing that leaves the tally as it is, so it can be done
 * again, and in between more can be counted. The stream must not forget the threads that exit.
 */
#ifndef PERFX_AGGREGATE_TALLY_H
#define PERFX_AGGREGATE_TALLY_H

#include "aggregate/rows.h"
#include "fields/field.h"

#define TALLY_KEYS_MAX 64

struct tally_options {
	/* What tells samples apart, besides their event, mode, function and the filters' verdict. */
	const struct field *keys[TALLY_KEYS_MAX];
	size_t key_count;
	unsigned int needs; /* besides what the keys need */
	u32 max_stack;
	bool inlines; /* will be asked for, so debug data is read ahead */
	bool keep_outer; /* see callchain_of() */
	bool borrows_stacks; /* a sample of an event without any gets its thread's last */
	bool branch_history; /* see history.h */
	/* If set, tally_read() passes its samples, and the records before they apply, on to this. */
	const struct consumer *watcher;
};

struct tally {
	struct stream *stream;
	struct extractor *extractor;
	struct tally_options options;
	/* By number. They are there from tally_settle() until more are added. */
	VEC(const struct tally_row *) rows;
	struct stacks stacks;

	/* The keys with an ->of_sample, and then with NEEDS_WEIGHTS the weights. */
	const struct field *sampled[TALLY_KEYS_MAX + 1];
	size_t sampled_count;
	struct shared_interner words, branches;
	struct table last_stacks; /* by tid, to be borrowed */
	const struct tally *heir; /* may be set: it has rows of this one, and needs their threads */
	size_t next_sweep; /* when the machine has set aside so many threads */
	struct row_shards shards;
	VEC(struct tally_lane *) lanes;
	struct tally_lane *own; /* that of tally_add() */
};

/* @tally must not move. Tallies that are to be merged share all three arguments. */
void tally_init(struct tally *tally, struct stream *stream, struct extractor *extractor,
		const struct tally_options *options);
void tally_free(struct tally *tally);

void tally_add(struct tally *tally, const struct sample *samples, size_t count);
void tally_settle(struct tally *tally);
/* The same from a hook of its stream, which then goes on. */
void tally_catch_up(struct tally *tally);
/* Counts the rest of the stream, without the samples that --time and -C exclude, and settles. */
void tally_read(struct tally *tally);

/* These two need settled tallies. The result is as if one had counted all the samples, in order. */
void tally_merge(struct tally *tally, const struct tally *other);
/* Keeps @kept parts in @whole of the samples: of each row's, to within one. Empty rows go. */
void tally_decay(struct tally *tally, u32 kept, u32 whole);

static inline struct location tally_location(const struct tally_row *row)
{
	return (struct location){ row->key.dso, row->offset, row->ip, row->key.cpumode, false };
}

static inline bool tally_has_stack(const struct tally *tally, const struct tally_row *row)
{
	return !(tally->options.needs & NEEDS_BRANCH) && row->key.stack != NO_STACK;
}

/* Empty if it has none. */
static inline struct stack tally_stack(const struct tally *tally, const struct tally_row *row)
{
	return tally_has_stack(tally, row) ? stacks_get(&tally->stacks, row->key.stack) :
					     (struct stack){};
}

/* With NEEDS_BRANCH. */
static inline const struct branch *tally_branch(const struct tally *tally,
						const struct tally_row *row)
{
	return tally->branches.items.v[row->key.branch].key;
}

bool tally_counts_by(const struct tally_options *options, const struct field *key);
/* For a row whose first sample is @hit. A key with an ->of_sample must be one that it counts by. */
union value tally_value(const struct tally *tally, const struct tally_row *row,
			const struct field *key, const struct hit *hit);
/* Of each of the row's samples; zeros without NEEDS_WEIGHTS. */
struct weights tally_weights(const struct tally *tally, const struct tally_row *row);
/* Why the stream's filters reject the row, as enum filtered bits. */
unsigned int tally_filtered(const struct tally *tally, const struct tally_row *row);

#endif
