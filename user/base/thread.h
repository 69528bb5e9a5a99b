/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PERFX_BASE_THREAD_H
#define PERFX_BASE_THREAD_H

#include <pthread.h>
#include <signal.h>

#include "base/ledger.h"

/* The terminal's signals stay with the thread that draws on it, which ncurses counts on. */
static inline bool thread_start(pthread_t *thread, void *(*run)(void *context), void *context)
{
	sigset_t blocked, old;
	bool started;

	if (current_ledger)
		return ledger_start_thread(thread, run, context);
	sigemptyset(&blocked);
	sigaddset(&blocked, SIGTSTP);
	sigaddset(&blocked, SIGWINCH);
	pthread_sigmask(SIG_BLOCK, &blocked, &old);
	started = !pthread_create(thread, NULL, run, context);
	pthread_sigmask(SIG_SETMASK, &old, NULL);
	return started;
}

#endif
