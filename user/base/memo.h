/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Answers that threads share. Looking one up takes no lock. A thread that finds none works it out
 * and offers it; if two do so at once, both go on with the first's. A zeroed memo is empty.
 */
#ifndef PERFX_BASE_MEMO_H
#define PERFX_BASE_MEMO_H

#include <pthread.h>
#include <stdatomic.h>

#include "base/hash.h"

struct memo_slots {
	size_t mask;
	struct memo_slots *outgrown; /* another thread may still be searching them */
	struct memo_slot {
		u64 key; /* constant once there is a value */
		const void *_Atomic value;
	} v[];
};

/* From any 64-bit key to a pointer other than NULL. */
struct memo {
	struct memo_slots *_Atomic slots;
	u8 gap[CACHE_LINE]; /* readers need not see the rest change */
	pthread_mutex_t lock;
	size_t count;
	struct arena arena;
};

static inline const void *memo_get(const struct memo *memo, u64 key)
{
	const struct memo_slots *slots = atomic_load_explicit(&memo->slots, memory_order_acquire);

	for (size_t at = hash_mix(0, key); slots; at++) {
		const struct memo_slot *slot = &slots->v[at & slots->mask];
		const void *value = atomic_load_explicit(&slot->value, memory_order_acquire);

		if (!value || slot->key == key)
			return value;
	}
	return NULL;
}

/* Returns the value that @key has from now on. */
const void *memo_offer(struct memo *memo, u64 key, const void *value);
/* The same for a copy of @size bytes, with a NUL after it. */
const void *memo_offer_copy(struct memo *memo, u64 key, const void *data, size_t size);
/* As arena_copy(); it lasts as long as the memo. */
void *memo_copy(struct memo *memo, const void *data, size_t size);
/* Calls @release, unless that is NULL, for each value. */
void memo_free(struct memo *memo, void (*release)(void *value));

/* An interner for several threads. So its numbers depend on chance, and no output may show them. */
struct shared_interner {
	struct memo memo;
	VEC(struct interned) items; /* to be read only while no thread adds */
};

struct shared_item {
	u32 id, len;
	u64 key[];
};

const struct shared_item *intern_shared(struct shared_interner *set, const void *key, size_t len);
void shared_interner_free(struct shared_interner *set);

#endif
