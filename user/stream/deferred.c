// SPDX-License-Identifier: GPL-2.0
#include "stream/deferred.h"

#include "base/text.h"

/* When this much waits behind a sample, that goes on without its user's half. */
#define QUEUE_BYTES_MAX (256 << 20)

/* A copy of a CALLCHAIN_DEFERRED record, which may complete any number of samples. */
struct user_calls {
	size_t users;
	u64 bytes[];
};

struct held {
	struct held *next; /* in the queue */
	struct held *older; /* that waits for the same task */
	bool is_waiting;
	u16 size; /* of ->bytes */
	u64 serial;
	struct user_calls *user;
	struct text whole;
	struct record record;
	u64 bytes[];
};

/* The marker is followed by a cookie, which the later record repeats. */
static bool is_deferred(const struct record *record)
{
	const struct sample_tail *tail = &record->tail;

	return record->has_tail && tail->chain_len >= 2 &&
	       tail->chain[tail->chain_len - 2] == CONTEXT_USER_DEFERRED;
}

static struct held *hold(struct deferred *deferred, const struct record *record)
{
	u16 size = record->stored.header->size;
	struct held *held = xcalloc(1, sizeof(*held) + size);

	memcpy(held->bytes, record->stored.header, size);
	held->size = size;
	held->serial = deferred->serial++;
	held->record = *record;
	held->record.stored.header = (void *)held->bytes;
	if (record->has_tail)
		record_decode(&held->record, record->event);
	deferred->bytes += sizeof(*held) + size;
	return held;
}

static void enqueue(struct deferred *deferred, struct held *held)
{
	*(deferred->first ? &deferred->last->next : &deferred->first) = held;
	deferred->last = held;
}

/* Makes the record that the kernel would have written, as far as one has room for it. */
static void complete(struct held *held, const struct deferred_record *user)
{
	const struct sample_tail *tail = &held->record.tail;
	const u64 *marker = &tail->chain[tail->chain_len - 2];
	size_t before = (const char *)marker - (const char *)held->bytes;
	u64 count = min_t(u64, user->count, (UINT16_MAX - held->size) / sizeof(u64) + 1);
	size_t length_at = tail->chain - 1 - held->bytes;
	struct text *whole = &held->whole;

	if (marker[1] != user->cookie)
		return;
	text_put(whole, held->bytes, before);
	text_put(whole, &(u64){ PERF_CONTEXT_USER }, sizeof(u64));
	text_put(whole, user->ips, count * sizeof(u64));
	text_put(whole, marker + 2, held->size - before - 2 * sizeof(u64));
	((u64 *)whole->v)[length_at] += count - 1;
	((struct perf_event_header *)whole->v)->size = whole->n;
	held->record.stored.header = (void *)whole->v;
	record_decode(&held->record, held->record.event);
}

struct held_list {
	struct held **v;
	size_t n, cap;
};

static int by_serial(const void *a, const void *b)
{
	return compare((*(struct held *const *)a)->serial, (*(struct held *const *)b)->serial);
}

static void gather(struct held_list *list, struct held *newest)
{
	for (; newest; newest = newest->older)
		vec_push(list, newest);
}

static void release_list(struct deferred *deferred, struct held_list *list,
			 const struct deferred_record *user)
{
	struct user_calls *calls = NULL;

	if (user && list->n) {
		calls = xmalloc(sizeof(*calls) + user->header.size);
		calls->users = list->n;
		memcpy(calls->bytes, user, user->header.size);
	}
	vec_sort(list, by_serial);
	vec_for_each(held, list) {
		(*held)->is_waiting = false;
		(*held)->user = calls;
		if (!deferred->keeps_order)
			enqueue(deferred, *held);
	}
	vec_free(list);
}

/* @user is NULL if the task's samples will not get their other half. */
static void release(struct deferred *deferred, s32 tid, const struct deferred_record *user)
{
	struct held_list list = {};

	gather(&list, table_remove(&deferred->waiting, (u32)tid));
	release_list(deferred, &list, user);
}

static void release_all(struct deferred *deferred)
{
	struct held_list list = {};

	table_for_each(slot, &deferred->waiting)
		gather(&list, slot->value);
	table_free(&deferred->waiting);
	release_list(deferred, &list, NULL);
}

bool deferred_feed(struct deferred *deferred, const struct record *record)
{
	const void *body = record ? record->stored.header : NULL;
	struct held *held;

	if (!record) {
		release_all(deferred);
		return true;
	}
	if (record->type == RECORD_CALLCHAIN_DEFERRED)
		release(deferred, record->tid, body);
	else if (record->type == PERF_RECORD_EXIT || record->type == PERF_RECORD_FORK)
		release(deferred, (s32)((const struct task_record *)body)->tid, NULL);
	if (!is_deferred(record) && !(deferred->keeps_order && deferred->first))
		return false;
	held = hold(deferred, record);
	held->is_waiting = is_deferred(record);
	if (held->is_waiting)
		held->older = table_put(&deferred->waiting, (u32)record->tid, held);
	if (deferred->keeps_order)
		enqueue(deferred, held);
	if (deferred->keeps_order && deferred->bytes > QUEUE_BYTES_MAX)
		release(deferred, deferred->first->record.tid, NULL);
	return true;
}

struct record *deferred_next(struct deferred *deferred)
{
	struct held *held = deferred->given;

	if (held) {
		deferred->bytes -= sizeof(*held) + held->size;
		if (held->user && !--held->user->users)
			free(held->user);
		text_free(&held->whole);
		free(held);
	}
	held = deferred->first && !deferred->first->is_waiting ? deferred->first : NULL;
	deferred->given = held;
	if (!held)
		return NULL;
	deferred->first = held->next;
	if (held->user)
		complete(held, (const void *)held->user->bytes);
	return &held->record;
}

void deferred_free(struct deferred *deferred)
{
	release_all(deferred);
	while (deferred_next(deferred))
		continue;
}
