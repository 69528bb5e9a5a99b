/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Samples on their way to a consumer's lanes. The stream's thread only notes where each record lies,
 * and what its thread was like then; a worker decodes a parcel of those and does the rest.
 */
#ifndef PERFX_STREAM_PARCELS_H
#define PERFX_STREAM_PARCELS_H

#include "base/pool.h"
#include "stream/consumer.h"
#include "stream/filter.h"

/* What a parcel holds, in samples that have no stack. Its text then still fits a core's cache. */
#define PARCEL_WEIGHT 2048
#define RECENT_SCENES 64

/* A thread between two changes. The parcel holds a use of each part. */
struct scene {
	struct thread *thread;
	const char *comm;
	struct space user, kernel;
};

struct parcel_item {
	const struct perf_event_header *header;
	u16 event, scene;
	u16 verdict;
	u16 number; /* less the parcel's first */
};

struct parcel {
	struct task task;
	struct parcels *owner;
	u64 first_number;
	u32 revisions;
	size_t count, weight;
	size_t done; /* how many items the lane took */
	struct text out;
	VEC(struct scene) scenes;
	VEC(struct chunk *) chunks;
	struct parcel_item items[PARCEL_WEIGHT];
};

struct parcels {
	/* Constant while they are in use. */
	const struct consumer *consumer;
	const struct events *events;
	const struct filter *filter; /* NULL unless it judges places */
	struct symbols *symbols;
	struct pool *pool;

	pthread_mutex_t lock; /* guards the next */
	VEC(void *) idle_lanes;

	/* For the stream's thread alone. */
	u8 gap[CACHE_LINE];
	struct parcel *filling; /* NULL unless they are in use */
	const struct chunk *chunk; /* the last that it holds */
	u16 recent_scenes[RECENT_SCENES]; /* by tid; any may be stale */
	VEC(struct parcel *) sent; /* the oldest first */
	VEC(struct parcel *) spare;
	bool stopped; /* by the consumer */
};

/* Set the constant members first. */
void parcels_start(struct parcels *parcels);
/* Commits all that has been added, unless the consumer has stopped. */
void parcels_settle(struct parcels *parcels);
/* The same, and ends their use. */
void parcels_end(struct parcels *parcels);

/* Call it for each new map. Scenes keep their maps alive, so a parcel must not wait through many. */
void parcels_note_map(struct parcels *parcels);

void parcels_send(struct parcels *parcels);
u16 parcels_new_scene(struct parcels *parcels, const struct machine *machine,
		      struct thread *thread);
void parcels_hold(struct parcels *parcels, struct chunk *chunk);

static __always_inline u16 parcels_scene(struct parcels *parcels, const struct machine *machine,
					 struct thread *thread)
{
	const u16 index = parcels->recent_scenes[(u32)thread->tid % RECENT_SCENES];
	const struct scene *scene;

	if (unlikely(index >= parcels->filling->scenes.n))
		return parcels_new_scene(parcels, machine, thread);
	scene = &parcels->filling->scenes.v[index];
	if (likely(scene->thread == thread && scene->comm == thread->comm &&
		   scene->user.version == thread->process->space.version &&
		   scene->kernel.version == machine->kernel.space.version))
		return index;
	return parcels_new_scene(parcels, machine, thread);
}

/* A sample's record, and what tells how much work it is. */
struct parcel_sample {
	struct chunk *chunk;
	const struct perf_event_header *header;
	u32 event;
	size_t size, calls;
};

static __always_inline void parcels_add(struct parcels *parcels, const struct machine *machine,
					struct thread *thread, struct parcel_sample sample,
					u64 number, u16 verdict)
{
	struct parcel *parcel = parcels->filling;

	if (unlikely(parcel->count && number - parcel->first_number > UINT16_MAX)) {
		parcels_send(parcels);
		parcel = parcels->filling;
	}
	if (unlikely(!parcel->count)) {
		parcel->first_number = number;
		parcel->revisions = machine->revisions;
	}
	if (unlikely(sample.chunk != parcels->chunk))
		parcels_hold(parcels, sample.chunk);
	/* A worker has last had these. */
	__builtin_prefetch(&parcel->items[(parcel->count + 16) % PARCEL_WEIGHT], 1);
	parcel->items[parcel->count++] =
		(struct parcel_item){ sample.header, sample.event,
				      parcels_scene(parcels, machine, thread), verdict,
				      number - parcel->first_number };
	/* A call, or some hundred bytes of a stack dump, give about as much work as a sample. */
	parcel->weight += 1 + sample.calls / 2 + sample.size / 256;
	if (unlikely(parcel->weight >= PARCEL_WEIGHT))
		parcels_send(parcels);
}

#endif
