// SPDX-License-Identifier: GPL-2.0
#include "base/hash.h"

#define FIRST_SIZE 16

u64 hash_bytes(const void *data, size_t size)
{
	u64 even = size, odd = 0, tail = 0;
	const u8 *at = data;

	/* Two lanes, so that the multiplications overlap. */
	for (; size >= 16; at += 16, size -= 16) {
		even = hash_mix(even, load_u64(at));
		odd = hash_mix(odd, load_u64(at + 8));
	}
	if (size >= 8) {
		even = hash_mix(even, load_u64(at));
		at += 8;
		size -= 8;
	}
	while (size)
		tail = tail << 8 | at[--size];
	return hash_mix(even, odd + tail);
}

static void table_grow(struct table *table)
{
	struct table old = *table;

	table->size = old.size ? old.size * 2 : FIRST_SIZE;
	table->slots = xcalloc(table->size, sizeof(*table->slots));
	table_for_each(slot, &old)
		*table_probe(table, slot->key) = *slot;
	free(old.slots);
}

void *table_put(struct table *table, u64 key, void *value)
{
	struct table_slot *slot;
	void *old;

	if (table->count * 2 >= table->size)
		table_grow(table);
	slot = table_probe(table, key);
	old = slot->value;
	table->count += !old;
	*slot = (struct table_slot){ key, value };
	return old;
}

void *table_remove(struct table *table, u64 key)
{
	void *old = table_get(table, key);
	size_t at;

	if (!old)
		return NULL;
	at = table_probe(table, key) - table->slots;
	table->slots[at].value = NULL;
	table->count--;
	/* The rest of the cluster may have probed past this slot: place each again. */
	while (table->slots[at = (at + 1) & (table->size - 1)].value) {
		struct table_slot moved = table->slots[at];

		table->slots[at].value = NULL;
		*table_probe(table, moved.key) = moved;
	}
	return old;
}

struct table_slot *table_next(const struct table *table, struct table_slot *after)
{
	for (size_t at = after ? after - table->slots + 1 : 0; at < table->size; at++) {
		if (table->slots[at].value)
			return &table->slots[at];
	}
	return NULL;
}

void table_free(struct table *table)
{
	free(table->slots);
	*table = (struct table){};
}

void index_grow(struct index *index)
{
	struct index old = *index;

	index->size = old.size ? old.size * 2 : FIRST_SIZE;
	index->slots = xcalloc(index->size, sizeof(*index->slots));
	for (size_t i = 0; i < old.size; i++) {
		struct index_slot *slot = index_first(index, old.slots[i].hash);

		if (!old.slots[i].id_plus_one)
			continue;
		while (slot->id_plus_one)
			slot = index_next(index, slot);
		*slot = old.slots[i];
	}
	free(old.slots);
}

static struct index_slot *interner_probe(const struct interner *set, u32 hash, const void *key,
					 size_t len)
{
	struct index_slot *slot = index_first(&set->index, hash);

	for (; slot->id_plus_one; slot = index_next(&set->index, slot)) {
		const struct interned *item = &set->items.v[slot->id_plus_one - 1];

		if (slot->hash == hash && item->len == len &&
		    (!len || !memcmp(item->key, key, len)))
			break;
	}
	return slot;
}

static u32 intern_hashed(struct interner *set, u32 hash, const void *key, size_t len)
{
	struct index_slot *slot;

	index_make_room(&set->index, set->items.n);
	slot = interner_probe(set, hash, key, len);
	if (!slot->id_plus_one) {
		struct interned item = { arena_copy(&set->arena, key, len), len };

		vec_push(&set->items, item);
		*slot = (struct index_slot){ hash, set->items.n };
	}
	return slot->id_plus_one - 1;
}

u32 intern(struct interner *set, const void *key, size_t len)
{
	return intern_hashed(set, hash_bytes(key, len), key, len);
}

void intern_batch(struct interner *set, const struct interned *keys, const u32 *hashes,
		  size_t count, u32 *ids)
{
	index_make_room(&set->index, set->items.n);
	for (size_t i = 0; i < count; i++)
		__builtin_prefetch(index_first(&set->index, hashes[i]));
	for (size_t i = 0; i < count; i++) {
		ids[i] = index_guess(&set->index, hashes[i]);
		if (ids[i] != NOT_INTERNED)
			__builtin_prefetch(&set->items.v[ids[i]]);
	}
	for (size_t i = 0; i < count; i++) {
		for (size_t at = 0; ids[i] != NOT_INTERNED && at < keys[i].len + CACHE_LINE;
		     at += CACHE_LINE)
			__builtin_prefetch((const u8 *)set->items.v[ids[i]].key + at);
	}
	for (size_t i = 0; i < count; i++)
		ids[i] = intern_hashed(set, hashes[i], keys[i].key, keys[i].len);
}

u32 intern_find(const struct interner *set, const void *key, size_t len)
{
	if (!set->items.n)
		return NOT_INTERNED;
	return interner_probe(set, hash_bytes(key, len), key, len)->id_plus_one - 1;
}

const char *intern_string(struct interner *set, const char *string)
{
	u32 id = intern(set, string, strlen(string));

	return set->items.v[id].key;
}

void interner_free(struct interner *set)
{
	free(set->index.slots);
	vec_free(&set->items);
	arena_free(&set->arena);
	*set = (struct interner){};
}
