/* SPDX-License-Identifier: GPL-2.0 */
/*
 * For code that runs in another program's process, and so cannot exit when memory runs out. A ledger
 * lists all that its threads have acquired. They can then be stopped wherever they allocate or wait,
 * and everything can be released without a look at the half-built objects that they leave.
 *
 * The tools have no ledger, and for them each of these calls does nothing. Code that gets a resource
 * from anywhere but alloc.h or file.h must list it before its next allocation.
 */
#ifndef PERFX_BASE_LEDGER_H
#define PERFX_BASE_LEDGER_H

#include <pthread.h>

#include "base/types.h"

struct ledger;

/* That of this thread, or NULL. */
extern __thread struct ledger *current_ledger;

/* NULL if there is no memory. */
struct ledger *ledger_new(void);
/* Returns false if the ledger has stopped, before or during the call. One thread at a time. */
bool ledger_run(struct ledger *ledger, void (*work)(void *context), void *context);
/* Stops it, and releases all that is listed. Not from inside any ledger_run(). */
void ledger_free(struct ledger *ledger);
/* Whether this process is a fork of the one that has its threads. Then it must not be used. */
bool ledger_is_inherited(const struct ledger *ledger);

/* @thing may be NULL. A NULL @release is free(). Others run first, so they may use listed memory. */
void ledger_own(void *thing, void (*release)(void *thing));
void ledger_forget(const void *thing);
/* Returns @fd, which may be -1. */
int ledger_own_fd(int fd);
void ledger_forget_fd(int fd);

/* The thread has the current ledger, and no signals. The ledger joins it. */
bool ledger_start_thread(pthread_t *thread, void *(*run)(void *context), void *context);
/* @wake must make all threads that are waiting call ledger_check(). */
void ledger_on_stop(struct hook wake);
bool ledger_is_stopped(void);
/* Stops the current ledger, and leaves this thread's work. It returns only if there is none. */
void ledger_stop(void);

/* Call it, without the locks that the hook takes, in any wait that another thread ends. */
static inline void ledger_check(void)
{
	if (unlikely(current_ledger) && ledger_is_stopped())
		ledger_stop();
}

#endif
