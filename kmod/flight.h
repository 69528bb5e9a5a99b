/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The flight recorder: overwrite rings that no process owns. Its records get out through
 * flight_file.c, dump.c and atlas.c. None of those takes a lock of ours, whose holder may be on the
 * very CPU that is stuck.
 */
#ifndef PERFX_FLIGHT_H
#define PERFX_FLIGHT_H

#include "atlas.h"
#include "code.h"
#include "gaps.h"
#include "pulse.h"

#define PERFX_MAX_FLIGHT_EVENTS (PERFX_MAX_COUNTED + PERFX_MAX_WATCHED)

/* What the parameter asks for. */
struct perfx_flight_plan {
	unsigned long named; /* bits for perfx_named_events[] */
	unsigned long required; /* of those, the ones that no pattern stands for */
	unsigned int nr_patterns;
	const char *patterns[PERFX_MAX_WATCHES]; /* of driver events */
	DECLARE_BITMAP(matched, PERFX_MAX_WATCHES); /* those that are also in @named */
};

struct perfx_flight {
	struct kref ref;
	struct perfx_channel *channel;
	struct perfx_event *leader; /* of all events; it is the first, and a dummy */
	bool callchain;
	u64 started; /* by local_clock() */
	/* The machine, the events and the gaps; under the channel's lock. */
	struct perfx_shelf *about;
	struct perfx_code code;
	struct perfx_dump *dump;
	unsigned long *learnt; /* by ring: from where it is new; under the lock of @code */

	struct perfx_pulse learner;
	struct perfx_atlas atlas; /* under the lock of @code once that runs, like the next */
	unsigned long *listed; /* a bit for each ring that it has */
	struct perfx_pulse gap_finder;
	struct perfx_gaps gaps;
};

/* Writers hold the module's parameter lock. */
extern struct perfx_flight __rcu *perfx_flight;

/* flight_param.c: starts what the parameter asks for, and from then on follows it. */
int perfx_flight_init(void);
void perfx_flight_exit(void);

/* flight.c: starts recording, or returns an ERR_PTR and tells the kernel log why. */
struct perfx_flight *perfx_flight_create(const struct perfx_flight_plan *plan,
					 const struct perfx_stream_params *params);
/* The one that is running, or NULL. */
struct perfx_flight *perfx_flight_get(void);
/* May sleep. */
void perfx_flight_put(struct perfx_flight *flight);

/* flight_file.c */
int perfx_flight_file_init(void);
void perfx_flight_file_exit(void);

/* flight_head.c: all that a stream has ahead of its samples. */
struct perfx_flight_head {
	const struct perfx_event *layout;
	const struct perfx_shelf *about;
	const struct perfx_shelf *modules; /* and the functions of those that are gone */
	const struct perfx_shelf *functions;
	u64 open_records;
};

/* Returns it for kvfree(), with its size; or NULL. @scratch has PERFX_MAX_RECORD bytes. */
void *perfx_flight_head(const struct perfx_flight_head *head, void *scratch, size_t *size);

/* The bound of the index in perfx_for_each_ring(). */
static inline unsigned int perfx_flight_nr_rings(void)
{
	return PERFX_NR_SETS * nr_cpu_ids;
}

/* The id of a whole record from one of its rings. */
static inline u64 perfx_flight_id(const void *record, size_t size)
{
	const struct perfx_flight_sample *sample = record;

	if (size < 2 * sizeof(u64))
		return 0;
	if (READ_ONCE(sample->header.type) == PERF_RECORD_SAMPLE)
		return READ_ONCE(sample->id);
	return READ_ONCE(*(const u64 *)(record + size - sizeof(u64)));
}

static inline bool perfx_flight_event_has(const struct perfx_flight_event *event, u64 id)
{
	return event->header.type == PERFX_RECORD_EVENT && id - event->first_id < event->nr_ids;
}

static inline struct perfx_gap_record perfx_flight_gap(enum perfx_gap_kind kind, u64 count)
{
	return (struct perfx_gap_record){
		.type = PERFX_RECORD_EVENT_UPDATE,
		.size = sizeof(struct perfx_gap_record),
		.update = PERFX_UPDATE_GAP,
		.kind = kind,
		.count = count,
	};
}

#endif /* PERFX_FLIGHT_H */
