/* SPDX-License-Identifier: GPL-2.0 */
/* Jobs that come in many parts, and give the same result on any number of threads. */
#ifndef PERFX_BASE_PARALLEL_H
#define PERFX_BASE_PARALLEL_H

#include "base/pool.h"

/* Parts are made on any thread, some ahead of their use, which is on this one and in order. */
struct pipeline {
	void *context;
	size_t parts;
	/* A part lies in a slot, which starts zeroed and is then used for later parts as it is. */
	size_t slot_size;
	void (*make)(void *context, void *slot, size_t index);
	bool (*use)(void *context, void *slot); /* false ends the job */
	void (*release)(void *context, void *slot); /* if set, once for each slot */
};

void pipeline_run(struct pool *pool, const struct pipeline *pipeline);

/* As sort_stable() on pointers; @order gets their addresses. */
void sort_in_parallel(struct pool *pool, void **items, size_t count,
		      int (*order)(const void *a, const void *b, void *context), void *context);

#endif
