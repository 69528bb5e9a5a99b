/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The step of the stream that makes callchains whole. A kernel may take the user's half only when
 * the task returns to user space, and send it in a record of its own. Samples wait for that here.
 */
#ifndef PERFX_STREAM_DEFERRED_H
#define PERFX_STREAM_DEFERRED_H

#include "base/hash.h"
#include "format/decode.h"

/* A zeroed one holds nothing. */
struct deferred {
	bool keeps_order; /* later records wait behind a sample, instead of passing it */
	struct table waiting; /* by tid: the newest of its samples */
	struct held *first, *last; /* the queue of what is to be passed on */
	struct held *given;
	u64 bytes, serial;
};

/*
 * Sees each record, and NULL at the end. Returns whether it has kept a copy; otherwise the record
 * follows those that deferred_next() now gives.
 */
bool deferred_feed(struct deferred *deferred, const struct record *record);
/* NULL if none is ready. It lasts until the next call. */
struct record *deferred_next(struct deferred *deferred);
void deferred_free(struct deferred *deferred);

#endif
