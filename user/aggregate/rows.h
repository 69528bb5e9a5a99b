/* SPDX-License-Identifier: GPL-2.0 */
/* The rows of a tally, and the tables that find them by their keys. */
#ifndef PERFX_AGGREGATE_ROWS_H
#define PERFX_AGGREGATE_ROWS_H

#include "symbols/stacks.h"

#define NO_STACK UINT32_MAX

struct tally_key {
	u64 offset; /* as in struct location; unless NEEDS_OFFSET, any in its function */
	const struct dso *dso;
	u64 word; /* the value of the first key that takes one from each sample */
	u32 words; /* the number of the list of the others' values */
	union {
		u32 stack;
		u32 branch; /* with NEEDS_BRANCH */
	};
	u32 event;
	u8 cpumode, verdict;
	u16 chain_end;
};

struct tally_row {
	struct tally_key key;
	u64 period, count;
	/* Of its first sample. */
	u64 number; /* which orders it among the samples, or the branches, of the stream */
	const struct thread *thread;
	u64 ip, offset;
};

#define ROWS_IN_A_BLOCK 256

/* A zeroed one is empty. Its rows never move, so growing copies none and wastes no memory. */
struct row_table {
	VEC(struct tally_row *) blocks;
	size_t count;
	struct index index;
};

static inline struct tally_row *row_table_at(const struct row_table *table, size_t id)
{
	return &table->blocks.v[id / ROWS_IN_A_BLOCK][id % ROWS_IN_A_BLOCK];
}

/* Adds each of up to LOOKUP_BATCH @parts to the row with its key, or makes it that row. */
void row_table_count(struct row_table *table, const struct tally_row *parts, size_t count);
void row_table_free(struct row_table *table);

/* The rows that threads share. Each shard has the rows of the stacks in that shard of those. */
struct row_shards {
	struct row_shard {
		pthread_mutex_t lock;
		struct row_table table;
		u8 gap[CACHE_LINE];
	} of[STACK_SHARDS];
};

struct queued_row {
	struct tally_row row;
	u32 first, depth; /* of its stack, in the queue's ->locations */
	u32 hash;
};

/* One thread's rows on their way there, so that it takes a lock for many. Zero it. */
struct row_queue {
	VEC(struct queued_row) of[STACK_SHARDS];
	VEC(u32) locations;
	size_t count;
};

/* @stack is NULL for a row without one. Returns whether the queue should be flushed. */
bool row_queue_add(struct row_queue *queue, const struct tally_row *row, const struct stack *stack);
void row_queue_flush(struct row_queue *queue, struct row_shards *shards, struct stacks *stacks);
void row_queue_free(struct row_queue *queue);

#endif
