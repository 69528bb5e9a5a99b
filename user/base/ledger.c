// SPDX-License-Identifier: GPL-2.0
/*
 * One thread's stack may hold what another is working on. So a thread that stops stays where it is
 * until all have stopped, and only then do they jump out.
 */
#include "base/ledger.h"

#include <errno.h>
#include <setjmp.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/hash.h"
#include "base/lock.h"
#include "base/pool.h"

/* At least half are free, which leaves one for each thread when the table cannot grow. */
#define FIRST_SLOTS (4 * POOL_MAX_THREADS)

struct entry {
	uintptr_t key; /* an address, or with bit 0 set a descriptor; 0 is free */
	void (*release)(void *thing);
};

struct helper {
	struct ledger *ledger;
	pthread_t thread;
	void *(*run)(void *context);
	void *context;
};

struct ledger {
	pid_t pid;
	atomic_bool stopped;
	struct hook wake;

	pthread_mutex_t lock; /* guards the rest */
	pthread_cond_t changed;
	struct entry *slots;
	size_t mask, count;
	struct helper helpers[POOL_MAX_THREADS];
	unsigned int started, moving; /* helpers; the second have not stopped */
	bool may_leave;
};

__thread struct ledger *current_ledger;
static __thread jmp_buf *landing;
static __thread bool is_helper;

static struct entry *slot_of(const struct ledger *ledger, uintptr_t key)
{
	for (size_t at = hash_mix(0, key);; at++) {
		struct entry *slot = &ledger->slots[at & ledger->mask];

		if (!slot->key || slot->key == key)
			return slot;
	}
}

/* Frees behind the back of the ledger. */
static void free_unlisted(void *memory)
{
	/* The compiler takes free() for libc's, which does not look at current_ledger. */
	void (*volatile release)(void *memory) = free;
	struct ledger *ledger = current_ledger;

	current_ledger = NULL;
	release(memory);
	current_ledger = ledger;
}

static bool grow(struct ledger *ledger)
{
	struct entry *old = ledger->slots;
	const size_t before = old ? ledger->mask + 1 : 0, size = old ? 2 * before : FIRST_SLOTS;
	struct entry *slots = calloc(size, sizeof(*slots));

	if (!slots)
		return false;
	ledger->slots = slots;
	ledger->mask = size - 1;
	for (size_t i = 0; i < before; i++) {
		if (old[i].key)
			*slot_of(ledger, old[i].key) = old[i];
	}
	free_unlisted(old);
	return true;
}

static void own(uintptr_t key, void (*release)(void *thing))
{
	struct ledger *ledger = current_ledger;
	const int errnum = errno;
	struct entry *slot;
	bool has_room;

	lock_eagerly(&ledger->lock);
	slot = slot_of(ledger, key);
	ledger->count += !slot->key;
	*slot = (struct entry){ key, release };
	has_room = ledger->count <= ledger->mask / 2 || grow(ledger);
	pthread_mutex_unlock(&ledger->lock);
	if (!has_room || ledger->stopped)
		ledger_stop();
	errno = errnum;
}

/* The entries that follow are put in again, since a search must not stop short of them. */
static void forget(uintptr_t key)
{
	struct ledger *ledger = current_ledger;
	struct entry *slot;

	lock_eagerly(&ledger->lock);
	slot = slot_of(ledger, key);
	if (slot->key) {
		slot->key = 0;
		ledger->count--;
		for (size_t at = slot - ledger->slots + 1; ledger->slots[at & ledger->mask].key;
		     at++) {
			const struct entry moved = ledger->slots[at & ledger->mask];

			ledger->slots[at & ledger->mask].key = 0;
			*slot_of(ledger, moved.key) = moved;
		}
	}
	pthread_mutex_unlock(&ledger->lock);
}

void ledger_own(void *thing, void (*release)(void *thing))
{
	if (current_ledger && thing)
		own((uintptr_t)thing, release);
}

void ledger_forget(const void *thing)
{
	if (current_ledger && thing)
		forget((uintptr_t)thing);
}

int ledger_own_fd(int fd)
{
	if (current_ledger && fd >= 0)
		own(2 * (uintptr_t)fd + 1, NULL);
	return fd;
}

void ledger_forget_fd(int fd)
{
	if (current_ledger && fd >= 0)
		forget(2 * (uintptr_t)fd + 1);
}

static void signal_stop(struct ledger *ledger)
{
	struct ledger *own_ledger = current_ledger;

	current_ledger = NULL;
	if (!atomic_exchange(&ledger->stopped, true))
		hook_call(ledger->wake);
	current_ledger = own_ledger;
}

static void await_leave(struct ledger *ledger)
{
	pthread_mutex_lock(&ledger->lock);
	ledger->moving--;
	pthread_cond_broadcast(&ledger->changed);
	while (!ledger->may_leave)
		pthread_cond_wait(&ledger->changed, &ledger->lock);
	pthread_mutex_unlock(&ledger->lock);
}

static void end_helpers(struct ledger *ledger)
{
	pthread_mutex_lock(&ledger->lock);
	while (ledger->moving)
		pthread_cond_wait(&ledger->changed, &ledger->lock);
	ledger->may_leave = true;
	pthread_cond_broadcast(&ledger->changed);
	pthread_mutex_unlock(&ledger->lock);
	while (ledger->started)
		pthread_join(ledger->helpers[--ledger->started].thread, NULL);
}

void ledger_stop(void)
{
	struct ledger *ledger = current_ledger;

	if (!ledger)
		return;
	signal_stop(ledger);
	if (is_helper)
		await_leave(ledger);
	else
		end_helpers(ledger);
	longjmp(*landing, 1);
}

bool ledger_is_stopped(void)
{
	return current_ledger && current_ledger->stopped;
}

void ledger_on_stop(struct hook wake)
{
	if (current_ledger)
		current_ledger->wake = wake;
}

bool ledger_run(struct ledger *ledger, void (*work)(void *context), void *context)
{
	struct ledger *const outer = current_ledger;
	jmp_buf *const outer_landing = landing;
	volatile bool done = false;
	jmp_buf here;

	landing = &here;
	current_ledger = ledger;
	if (setjmp(here)) {
		pool_forget_tasks();
	} else {
		ledger_check();
		work(context);
		ledger_check();
		done = true;
	}
	current_ledger = outer;
	landing = outer_landing;
	return done;
}

static void help(void *context)
{
	const struct helper *helper = context;

	helper->run(helper->context);
	ledger_stop();
}

static void *start_helper(void *context)
{
	struct helper *helper = context;

	is_helper = true;
	ledger_run(helper->ledger, help, helper);
	return NULL;
}

bool ledger_start_thread(pthread_t *thread, void *(*run)(void *context), void *context)
{
	struct ledger *ledger = current_ledger;
	struct helper *helper;
	sigset_t all, old;
	bool started;

	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, &old);
	pthread_mutex_lock(&ledger->lock);
	helper = &ledger->helpers[ledger->started];
	*helper = (struct helper){ ledger, .run = run, .context = context };
	started = !pthread_create(&helper->thread, NULL, start_helper, helper);
	*thread = helper->thread;
	ledger->started += started;
	ledger->moving += started;
	pthread_mutex_unlock(&ledger->lock);
	pthread_sigmask(SIG_SETMASK, &old, NULL);
	return started;
}

struct ledger *ledger_new(void)
{
	struct ledger *ledger = calloc(1, sizeof(*ledger));

	if (!ledger || !grow(ledger)) {
		free(ledger);
		return NULL;
	}
	ledger->pid = getpid();
	pthread_mutex_init(&ledger->lock, NULL);
	pthread_cond_init(&ledger->changed, NULL);
	return ledger;
}

bool ledger_is_inherited(const struct ledger *ledger)
{
	return ledger->pid != getpid();
}

/* NOLINTBEGIN(performance-no-int-to-ptr): the keys were addresses */
void ledger_free(struct ledger *ledger)
{
	signal_stop(ledger);
	end_helpers(ledger);
	for (struct entry *entry = ledger->slots; entry <= ledger->slots + ledger->mask; entry++) {
		if (entry->key && entry->release)
			entry->release((void *)entry->key);
	}
	for (struct entry *entry = ledger->slots; entry <= ledger->slots + ledger->mask; entry++) {
		if (entry->key % 2)
			close((int)(entry->key / 2));
		else if (!entry->release)
			free((void *)entry->key);
	}
	free(ledger->slots);
	free(ledger);
}

/* NOLINTEND(performance-no-int-to-ptr) */
