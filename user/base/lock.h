/* SPDX-License-Identifier: GPL-2.0 */
/* A mutex for work that takes less time than a thread takes to sleep and be woken. */
#ifndef PERFX_BASE_LOCK_H
#define PERFX_BASE_LOCK_H

#include <pthread.h>

#define LOCK_TRIES 200

static inline void lock_briefly(pthread_mutex_t *lock)
{
	for (int i = 0; i < LOCK_TRIES; i++) {
		if (!pthread_mutex_trylock(lock))
			return;
	}
	pthread_mutex_lock(lock);
}

#endif
