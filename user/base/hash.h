/* SPDX-License-Identifier: GPL-2.0 */
/* Hash tables. A zeroed one is empty. */
#ifndef PERFX_BASE_HASH_H
#define PERFX_BASE_HASH_H

#include "base/vec.h"

static inline u64 hash_mix(u64 a, u64 b)
{
	u64 x = (a ^ (b * 0x9e3779b97f4a7c15ULL)) * 0xd6e8feb86659fd93ULL;

	return x ^ x >> 32;
}

u64 hash_bytes(const void *data, size_t size);

/* From any 64-bit key to a pointer other than NULL. */
struct table {
	struct table_slot {
		u64 key;
		void *value;
	} * slots;
	size_t size, count;
};

static inline struct table_slot *table_probe(const struct table *table, u64 key)
{
	size_t at = hash_mix(0, key) & (table->size - 1);

	while (table->slots[at].value && table->slots[at].key != key)
		at = (at + 1) & (table->size - 1);
	return &table->slots[at];
}

static inline void *table_get(const struct table *table, u64 key)
{
	return table->size ? table_probe(table, key)->value : NULL;
}

/* Both return the value that the key had, or NULL. */
void *table_put(struct table *table, u64 key, void *value);
void *table_remove(struct table *table, u64 key);
void table_free(struct table *table);

/* Declares @slot and visits the used ones, in no useful order. */
#define table_for_each(slot, table)                                   \
	for (struct table_slot *slot = table_next(table, NULL); slot; \
	     slot = table_next(table, slot))

struct table_slot *table_next(const struct table *table, struct table_slot *after);

/*
 * From a hash to the ids of the items that may have it. The caller keeps the items and compares
 * them.
 */
struct index {
	struct index_slot {
		u32 hash;
		u32 id_plus_one; /* 0 in a free slot, which ends a search and takes a new item */
	} * slots;
	size_t size;
};

#define LOOKUP_BATCH 32

void index_grow(struct index *index);

/* Call it before a search that may add to the @count items there are. */
static inline void index_make_room(struct index *index, size_t count)
{
	if (unlikely(count * 2 >= index->size))
		index_grow(index);
}

static inline struct index_slot *index_first(const struct index *index, u32 hash)
{
	return &index->slots[hash & (index->size - 1)];
}

static inline struct index_slot *index_next(const struct index *index,
					    const struct index_slot *slot)
{
	return index_first(index, slot - index->slots + 1);
}

/* The item that a search for @hash will most likely end at, so that it can be prefetched; or -1. */
static inline u32 index_guess(const struct index *index, u32 hash)
{
	const struct index_slot *slot = index_first(index, hash);

	while (slot->id_plus_one && slot->hash != hash)
		slot = index_next(index, slot);
	return slot->id_plus_one - 1;
}

/* Numbers distinct byte strings from 0, in the order they are first seen. */
struct interner {
	struct index index;
	VEC(struct interned {
		const void *key; /* a copy that never moves, aligned to 8 and followed by a NUL */
		size_t len;
	})
	items;
	struct arena arena;
};

#define NOT_INTERNED UINT32_MAX

/* The key is new if the result equals what ->items.n was before the call. */
u32 intern(struct interner *set, const void *key, size_t len);
/* As intern() on up to LOOKUP_BATCH keys, given their hash_bytes(). The cache misses overlap. */
void intern_batch(struct interner *set, const struct interned *keys, const u32 *hashes,
		  size_t count, u32 *ids);
u32 intern_find(const struct interner *set, const void *key, size_t len);
/* Returns the set's copy, so that equal strings have equal addresses. */
const char *intern_string(struct interner *set, const char *string);
void interner_free(struct interner *set);

#endif
