/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Records in the order that perf delivers them: by time, a round late, ties in order of arrival.
 * Nothing is copied or queued per record. A ring's records arrive nearly sorted, so the queue holds
 * runs of them where they were read, and delivery merges the runs.
 */
#ifndef PERFX_ORDER_TIMELINE_H
#define PERFX_ORDER_TIMELINE_H

#include "format/recording.h"
#include "format/decode.h"

#define TIMELINE_BATCH 32

struct run {
	u64 time; /* of its first record */
	u64 serial;
	struct stored_record first;
	struct event *event; /* of its first record */
	const u8 *end;
	const struct glance
		*glance; /* of its chunk; none that is still to come is earlier. Or NULL. */
};

struct timeline {
	struct recording *rec;
	bool file_order; /* as requested, or because side band has no time */
	bool fell_back; /* for the second reason */
	u64 late_records; /* older than one that was already delivered */

	/* If set, sees each record as it is read. A tool record has no @event. */
	void (*on_read)(void *context, const struct event *event,
			const struct perf_event_header *header);
	void *read_context;

	struct record batch[TIMELINE_BATCH];
	size_t decoded, taken; /* how many it holds, and how many of those were handed out */
	struct chunk *delivered; /* keeps the last record of a run alive */
	VEC(struct run) heap;
	struct run open; /* still growing, if it has an ->end */
	u64 open_time; /* of its last record */
	u64 serial;
	u64 newest, next_limit, limit, last_time;
	bool releasing, ended;
};

void timeline_init(struct timeline *timeline, struct recording *rec, bool file_order);
void timeline_free(struct timeline *timeline);
bool timeline_refill(struct timeline *timeline);

/* Samples that follow each other. They last until the next call for any record. */
struct glanced {
	struct chunk *chunk;
	const struct glance *first, *end;
};

struct glance_bounds {
	u64 last_time;
	u64 kernel_first, kernel_last; /* no sample may have a kernel address outside */
};

/* Where a batch ends: takes what comes next, undecoded, if that has glances and is in @bounds. */
bool timeline_take_glanced(struct timeline *timeline, const struct glance_bounds *bounds,
			   struct glanced *taken);

/*
 * The next record of a known type, decoded; NULL at the end. Tool records and records without a
 * time come as they are read; a round comes before those it releases.
 */
static inline struct record *timeline_next(struct timeline *timeline)
{
	if (unlikely(timeline->taken == timeline->decoded) && !timeline_refill(timeline))
		return NULL;
	return &timeline->batch[timeline->taken++];
}

/* Before any such call: as recording_next_of_header(). */
const struct record *timeline_next_of_header(struct timeline *timeline);

/* Whether the next call ends the life of the records so far. Up to TIMELINE_BATCH live together. */
static inline bool timeline_batch_ends(const struct timeline *timeline)
{
	return timeline->taken == timeline->decoded;
}

#endif
