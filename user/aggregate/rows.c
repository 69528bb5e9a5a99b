// SPDX-License-Identifier: GPL-2.0
#include "aggregate/rows.h"

#include "base/lock.h"

#define QUEUED_ROWS	 (STACK_SHARDS * LOOKUP_BATCH)
#define QUEUED_LOCATIONS (1 << 20)
#define NO_DEPTH	 UINT32_MAX

_Static_assert(sizeof(struct tally_key) == 5 * sizeof(u64), "keys are hashed as five words");

static inline u64 hash_key(const struct tally_key *key)
{
	const u8 *bytes = (const u8 *)key;

	return hash_mix(hash_mix(load_u64(bytes), load_u64(bytes + 8)) + load_u64(bytes + 24),
			hash_mix(load_u64(bytes + 16), load_u64(bytes + 32)));
}

/* Parts arrive in any order, and a row describes the first of its samples. */
static inline void add_part(struct tally_row *row, const struct tally_row *part)
{
	const u64 period = row->period + part->period, count = row->count + part->count;

	if (unlikely(part->number < row->number))
		*row = *part;
	row->period = period;
	row->count = count;
}

static inline void count_row(struct row_table *table, u32 hash, const struct tally_row *part)
{
	struct index_slot *slot;

	index_make_room(&table->index, table->count);
	for (slot = index_first(&table->index, hash); slot->id_plus_one;
	     slot = index_next(&table->index, slot)) {
		struct tally_row *row = row_table_at(table, slot->id_plus_one - 1);

		if (slot->hash == hash &&
		    !memcmp((const u8 *)&row->key, (const u8 *)&part->key, sizeof(row->key))) {
			add_part(row, part);
			return;
		}
	}
	if (table->count % ROWS_IN_A_BLOCK == 0)
		vec_push(&table->blocks, xmalloc(ROWS_IN_A_BLOCK * sizeof(*part)));
	*row_table_at(table, table->count++) = *part;
	*slot = (struct index_slot){ hash, table->count };
}

/* A row is two cache misses away, so fetch those of several samples at once. */
void row_table_count(struct row_table *table, const struct tally_row *parts, size_t count)
{
	u32 hashes[LOOKUP_BATCH];

	index_make_room(&table->index, table->count);
	for (size_t i = 0; i < count; i++) {
		hashes[i] = hash_key(&parts[i].key);
		__builtin_prefetch(index_first(&table->index, hashes[i]));
	}
	for (size_t i = 0; i < count; i++) {
		u32 id = index_guess(&table->index, hashes[i]);

		if (id != NOT_INTERNED) {
			__builtin_prefetch(&row_table_at(table, id)->key);
			__builtin_prefetch(&row_table_at(table, id)->number);
		}
	}
	for (size_t i = 0; i < count; i++)
		count_row(table, hashes[i], &parts[i]);
}

void row_table_free(struct row_table *table)
{
	vec_for_each(block, &table->blocks)
		free(*block);
	vec_free(&table->blocks);
	free(table->index.slots);
	*table = (struct row_table){};
}

bool row_queue_add(struct row_queue *queue, const struct tally_row *row, const struct stack *stack)
{
	const u64 hash = stack ? stack_hash(*stack) : hash_key(&row->key);
	const size_t depth = stack ? stack->depth : 0;

	vec_push(&queue->of[stack_shard(hash)],
		 ((struct queued_row){ *row, queue->locations.n, stack ? depth : NO_DEPTH, hash }));
	vec_reserve(&queue->locations, queue->locations.n + depth + 1);
	if (depth)
		memcpy(queue->locations.v + queue->locations.n, stack->locations,
		       depth * sizeof(u32));
	queue->locations.n += depth;
	return ++queue->count >= QUEUED_ROWS || queue->locations.n >= QUEUED_LOCATIONS;
}

static void count_queued(const struct row_queue *queue, const struct queued_row *queued,
			 size_t count, struct row_table *table, struct stacks *stacks, u32 shard)
{
	u32 hashes[LOOKUP_BATCH], ids[LOOKUP_BATCH];
	struct tally_row rows[LOOKUP_BATCH];
	struct interned keys[LOOKUP_BATCH];
	size_t n = 0;

	for (size_t i = 0; i < count; i++) {
		if (queued[i].depth == NO_DEPTH)
			continue;
		hashes[n] = queued[i].hash;
		keys[n++] = (struct interned){ queue->locations.v + queued[i].first,
					       queued[i].depth * sizeof(u32) };
	}
	if (n)
		intern_batch(&stacks->shards[shard], keys, hashes, n, ids);
	for (size_t i = count; i--;) {
		rows[i] = queued[i].row;
		if (n && queued[i].depth != NO_DEPTH)
			rows[i].key.stack = stack_id(shard, ids[--n]);
	}
	row_table_count(table, rows, count);
}

static void flush_shard(struct row_queue *queue, struct row_shard *to, struct stacks *stacks,
			u32 shard)
{
	const size_t count = queue->of[shard].n;

	for (size_t at = 0; at < count; at += LOOKUP_BATCH)
		count_queued(queue, queue->of[shard].v + at,
			     min_t(size_t, count - at, LOOKUP_BATCH), &to->table, stacks, shard);
	queue->of[shard].n = 0;
	pthread_mutex_unlock(&to->lock);
}

/* First the shards that no other thread is at. */
void row_queue_flush(struct row_queue *queue, struct row_shards *shards, struct stacks *stacks)
{
	for (u32 i = 0; i < STACK_SHARDS; i++) {
		if (queue->of[i].n && !pthread_mutex_trylock(&shards->of[i].lock))
			flush_shard(queue, &shards->of[i], stacks, i);
	}
	for (u32 i = 0; i < STACK_SHARDS; i++) {
		if (!queue->of[i].n)
			continue;
		lock_briefly(&shards->of[i].lock);
		flush_shard(queue, &shards->of[i], stacks, i);
	}
	queue->locations.n = 0;
	queue->count = 0;
}

void row_queue_free(struct row_queue *queue)
{
	for (u32 i = 0; i < STACK_SHARDS; i++)
		vec_free(&queue->of[i]);
	vec_free(&queue->locations);
}
