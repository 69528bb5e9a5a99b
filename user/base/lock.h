/* SPDX-License-Identifier: GPL-2.0 */
/* Taking a mutex. Its holder may have stopped for good: see ledger.h. */
#ifndef PERFX_BASE_LOCK_H
#define PERFX_BASE_LOCK_H

#include <pthread.h>

#include "base/clock.h"
#include "base/ledger.h"

#define LOCK_TRIES    200
#define LOCK_CHECK_NS 20000000

static inline void lock_patiently(pthread_mutex_t *lock)
{
	while (unlikely(current_ledger)) {
		const struct timespec until = timespec_of(clock_ns(CLOCK_REALTIME) + LOCK_CHECK_NS);

		if (!pthread_mutex_timedlock(lock, &until))
			return;
		ledger_check();
	}
	pthread_mutex_lock(lock);
}

static inline bool lock_try_briefly(pthread_mutex_t *lock)
{
	for (int i = 0; i < LOCK_TRIES; i++) {
		if (!pthread_mutex_trylock(lock))
			return true;
	}
	return false;
}

/* For work that takes less time than a thread takes to sleep and be woken. */
static inline void lock_briefly(pthread_mutex_t *lock)
{
	if (!lock_try_briefly(lock))
		lock_patiently(lock);
}

/* The same, for a mutex under which no thread allocates or waits. */
static inline void lock_eagerly(pthread_mutex_t *lock)
{
	if (!lock_try_briefly(lock))
		pthread_mutex_lock(lock);
}

#endif
