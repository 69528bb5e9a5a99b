/* SPDX-License-Identifier: GPL-2.0 */
/* Pairs each sample of one event with the next of another that has the same key. */
#ifndef PERFX_SCHED_PAIRS_H
#define PERFX_SCHED_PAIRS_H

#include "base/list.h"
#include "sched/losses.h"
#include "stream/stream.h"

enum pair_end {
	PAIR_FROM,
	PAIR_TO,
	PAIR_ENDS,
};

struct pair_options {
	const char *events[PAIR_ENDS];
	const char *by; /* "a,b" or "a=b", where the two events call it differently */
	size_t kept; /* how many of the slowest pairs, and of the first unpaired events of each kind */
};

/* An unpaired event has no ->length. Its strings last as long as the pairs. */
struct pair {
	u64 start, length;
	const char *key, *comm; /* its values, and who began it */
	s32 tid;
};

struct pair_list {
	struct pair *v;
	size_t n, cap;
};

enum unpaired {
	UNPAIRED_START, /* an end whose start was not seen */
	UNPAIRED_END, /* a start that had not ended when its thread or the recording did */
	UNPAIRED_RESTARTED, /* a start that another with its key has followed */
	UNPAIRED_LOSS, /* records were lost in between, so the two may not belong together */
	UNPAIRED_KINDS,
};

struct pairs {
	struct stream *stream;
	struct pair_options options;
	VEC(u64) lengths; /* from the shortest */
	struct pair_list slowest; /* from the longest */
	struct {
		u64 count;
		struct pair_list first;
	} unpaired[UNPAIRED_KINDS];

	struct error *err;
	struct list by;
	VEC(struct pair_event *) events; /* by index, once it has had a sample */
	struct interner keys, comms;
	VEC(struct pair) open; /* by the key's number; without a ->key if it is not */
	bool is_by_thread;
	struct losses losses;
	struct text key;
};

/* Reads the stream. @pairs must not move; free it even if this fails. */
int pairs_read(struct pairs *pairs, struct stream *stream, const struct pair_options *options,
	       struct error *err);
void pairs_free(struct pairs *pairs);

/* The least length that so many in 1000 do not exceed. There must be a pair. */
static inline u64 pairs_percentile(const struct pairs *pairs, unsigned int permille)
{
	return pairs->lengths.v[max_t(u64, (pairs->lengths.n * (u64)permille + 999) / 1000, 1) - 1];
}

#endif
