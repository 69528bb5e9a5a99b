// SPDX-License-Identifier: GPL-2.0
#include "base/memo.h"

#include "base/lock.h"

#define FIRST_SLOTS 16
#define GROWTH	    4 /* so that the outgrown ones add up to little */

static struct memo_slot *slot_for(struct memo_slots *slots, u64 key)
{
	for (size_t at = hash_mix(0, key);; at++) {
		struct memo_slot *slot = &slots->v[at & slots->mask];

		if (!slot->value || slot->key == key)
			return slot;
	}
}

static void fill(struct memo_slot *slot, u64 key, const void *value)
{
	slot->key = key;
	atomic_store_explicit(&slot->value, value, memory_order_release);
}

static void grow(struct memo *memo)
{
	struct memo_slots *old = memo->slots;
	size_t count = old ? GROWTH * (old->mask + 1) : FIRST_SLOTS;
	struct memo_slots *slots = xcalloc(1, sizeof(*slots) + count * sizeof(*slots->v));

	slots->mask = count - 1;
	slots->outgrown = old;
	for (size_t i = 0; old && i <= old->mask; i++) {
		if (old->v[i].value)
			fill(slot_for(slots, old->v[i].key), old->v[i].key, old->v[i].value);
	}
	atomic_store_explicit(&memo->slots, slots, memory_order_release);
}

/* With the lock held. The caller fills the slot if it is free. */
static struct memo_slot *claim(struct memo *memo, u64 key)
{
	struct memo_slot *slot;

	if (!memo->slots || memo->count > memo->slots->mask / 4 * 3)
		grow(memo);
	slot = slot_for(memo->slots, key);
	memo->count += !slot->value;
	return slot;
}

const void *memo_offer(struct memo *memo, u64 key, const void *value)
{
	struct memo_slot *slot;

	lock_briefly(&memo->lock);
	slot = claim(memo, key);
	if (!slot->value)
		fill(slot, key, value);
	pthread_mutex_unlock(&memo->lock);
	return slot->value;
}

const void *memo_offer_copy(struct memo *memo, u64 key, const void *data, size_t size)
{
	struct memo_slot *slot;

	lock_briefly(&memo->lock);
	slot = claim(memo, key);
	if (!slot->value)
		fill(slot, key, arena_copy(&memo->arena, data, size));
	pthread_mutex_unlock(&memo->lock);
	return slot->value;
}

void *memo_copy(struct memo *memo, const void *data, size_t size)
{
	void *copy;

	lock_briefly(&memo->lock);
	copy = arena_copy(&memo->arena, data, size);
	pthread_mutex_unlock(&memo->lock);
	return copy;
}

void memo_free(struct memo *memo, void (*release)(void *value))
{
	struct memo_slots *slots = memo->slots;

	for (size_t i = 0; release && slots && i <= slots->mask; i++) {
		if (slots->v[i].value)
			release((void *)slots->v[i].value);
	}
	while (slots) {
		struct memo_slots *outgrown = slots->outgrown;

		free(slots);
		slots = outgrown;
	}
	arena_free(&memo->arena);
	*memo = (struct memo){};
}

static const struct shared_item *add_item(struct shared_interner *set, u64 hash, const void *key,
					  size_t len)
{
	struct memo_slot *slot;

	lock_briefly(&set->memo.lock);
	slot = claim(&set->memo, hash);
	if (!slot->value) {
		struct shared_item *item = arena_alloc(&set->memo.arena, sizeof(*item) + len);

		*item = (struct shared_item){ set->items.n, len };
		memcpy(item->key, key, len);
		vec_push(&set->items, ((struct interned){ item->key, len }));
		fill(slot, hash, item);
	}
	pthread_mutex_unlock(&set->memo.lock);
	return slot->value;
}

const struct shared_item *intern_shared(struct shared_interner *set, const void *key, size_t len)
{
	/* Of two keys with one hash, the later takes the next. */
	for (u64 hash = hash_bytes(key, len);; hash++) {
		const struct shared_item *item =
			memo_get(&set->memo, hash) ?: add_item(set, hash, key, len);

		if (likely(item->len == len && !memcmp(item->key, key, len)))
			return item;
	}
}

void shared_interner_free(struct shared_interner *set)
{
	memo_free(&set->memo, NULL);
	vec_free(&set->items);
}
