// SPDX-License-Identifier: GPL-2.0
#include "stream/parcels.h"

#include "base/lock.h"
#include "order/timeline.h"
#include "stream/place.h"

#define SENT_FOR_EACH_THREAD 3
#define SENT_MAX	     96
#define READ_AHEAD	     8 /* records */

_Static_assert(LIMIT_EVENTS <= UINT16_MAX, "an item has the index of its event");

/* Some of a parcel's items, as samples. */
struct opened {
	struct recent_maps maps;
	size_t count;
	u16 items[TIMELINE_BATCH]; /* that they came from */
	struct sample samples[TIMELINE_BATCH];
	struct record records[TIMELINE_BATCH];
};

static __always_inline void open_item(const struct parcel *parcel, const struct parcel_item *item,
				      struct record *record, struct sample *sample)
{
	const struct scene *scene = &parcel->scenes.v[item->scene];

	record->stored.header = item->header;
	record_decode(record, parcel->owner->events->list.v[item->event]);
	sample->record = record;
	sample->thread = scene->thread;
	sample->comm = scene->comm;
	sample->user = &scene->user;
	sample->kernel = &scene->kernel;
	sample->number = parcel->first_number + item->number;
	sample->revisions = parcel->revisions;
	sample->verdict = item->verdict;
}

/* Returns where the next batch starts. */
static size_t open_batch(const struct parcel *parcel, size_t next, struct opened *batch)
{
	const struct parcels *parcels = parcel->owner;
	size_t count = 0;

	for (; next < parcel->count && count < TIMELINE_BATCH; next++) {
		const u8 *ahead =
			(const u8 *)parcel->items[min(next + READ_AHEAD, parcel->count - 1)].header;
		struct sample *sample = &batch->samples[count];

		__builtin_prefetch(ahead);
		__builtin_prefetch(ahead + CACHE_LINE);
		open_item(parcel, &parcel->items[next], &batch->records[count], sample);
		place_sample(&batch->maps, sample);
		if (unlikely(parcels->filter)) {
			const struct location at = locate_sample(sample);

			sample->verdict = filter_judge_place(parcels->filter, parcels->symbols, &at,
							     sample->verdict);
			if (sample->verdict & parcels->consumer->drops)
				continue;
		}
		batch->items[count++] = next;
	}
	batch->count = count;
	return next;
}

/* The one that was used last has the warmest caches, and so few lanes are ever made. */
static void *take_lane(struct parcels *parcels)
{
	void *lane;

	lock_briefly(&parcels->lock);
	lane = parcels->idle_lanes.n ? parcels->idle_lanes.v[--parcels->idle_lanes.n] :
				       parcels->consumer->lanes->open(parcels->consumer->context);
	pthread_mutex_unlock(&parcels->lock);
	return lane;
}

static void work(struct task *task)
{
	struct parcel *parcel = container_of(task, struct parcel, task);
	struct parcels *parcels = parcel->owner;
	void *lane = take_lane(parcels);
	struct opened batch = {};

	while (parcel->done < parcel->count) {
		size_t taken;

		parcel->done = open_batch(parcel, parcel->done, &batch);
		taken = batch.count ? parcels->consumer->lanes->samples(lane, batch.samples,
									batch.count, &parcel->out) :
				      0;
		if (unlikely(taken < batch.count)) {
			parcel->done = batch.items[taken];
			break;
		}
	}
	lock_briefly(&parcels->lock);
	vec_push(&parcels->idle_lanes, lane);
	pthread_mutex_unlock(&parcels->lock);
}

static bool deliver_rest(const struct parcel *parcel)
{
	const struct consumer *consumer = parcel->owner->consumer;
	struct opened batch = {};

	for (size_t next = parcel->done; next < parcel->count;) {
		next = open_batch(parcel, next, &batch);
		if (batch.count &&
		    !consumer->samples(consumer->context, batch.samples, batch.count))
			return false;
	}
	return true;
}

static void commit(struct parcels *parcels, struct parcel *parcel)
{
	const struct consumer *consumer = parcels->consumer;

	if (!parcels->stopped && consumer->lanes->commit)
		parcels->stopped = !consumer->lanes->commit(consumer->context, &parcel->out);
	if (!parcels->stopped && parcel->done < parcel->count)
		parcels->stopped = !deliver_rest(parcel);
	vec_for_each(scene, &parcel->scenes) {
		thread_put(scene->thread);
		space_release(&scene->user);
		space_release(&scene->kernel);
	}
	vec_for_each(chunk, &parcel->chunks)
		chunk_put(*chunk);
	parcel->scenes.n = 0;
	parcel->chunks.n = 0;
	parcel->out.n = 0;
	parcel->count = 0;
	parcel->weight = 0;
	parcel->done = 0;
	vec_push(&parcels->spare, parcel);
}

static void commit_oldest(struct parcels *parcels)
{
	struct parcel *oldest = parcels->sent.v[0];

	if (parcels->stopped)
		pool_cancel(parcels->pool, &oldest->task);
	else
		pool_wait(parcels->pool, &oldest->task);
	memmove(parcels->sent.v, parcels->sent.v + 1, --parcels->sent.n * sizeof(*parcels->sent.v));
	commit(parcels, oldest);
}

void parcels_start(struct parcels *parcels)
{
	parcels->filling = parcels->spare.n ? parcels->spare.v[--parcels->spare.n] :
					      xcalloc(1, sizeof(*parcels->filling));
	parcels->filling->owner = parcels;
	parcels->chunk = NULL;
}

void parcels_send(struct parcels *parcels)
{
	const size_t limit =
		min_t(size_t, SENT_FOR_EACH_THREAD * pool_threads(parcels->pool), SENT_MAX);

	pool_submit(parcels->pool, &parcels->filling->task, RANK_BATCH, work);
	vec_push(&parcels->sent, parcels->filling);
	while (parcels->sent.n >= limit ||
	       (parcels->sent.n && pool_is_done(parcels->pool, &parcels->sent.v[0]->task)))
		commit_oldest(parcels);
	parcels_start(parcels);
}

void parcels_note_map(struct parcels *parcels)
{
	struct parcel *parcel = parcels->filling;

	if (parcel && parcel->count && ++parcel->weight >= PARCEL_WEIGHT)
		parcels_send(parcels);
}

u16 parcels_new_scene(struct parcels *parcels, const struct machine *machine, struct thread *thread)
{
	struct parcel *parcel = parcels->filling;

	thread->users++;
	parcels->recent_scenes[(u32)thread->tid % RECENT_SCENES] = parcel->scenes.n;
	vec_push(&parcel->scenes,
		 ((struct scene){ thread, thread->comm, space_share(&thread->process->space),
				  space_share(&machine->kernel.space) }));
	return parcel->scenes.n - 1;
}

void parcels_hold(struct parcels *parcels, struct chunk *chunk)
{
	parcels->chunk = chunk;
	vec_push(&parcels->filling->chunks, chunk_get(chunk));
}

void parcels_settle(struct parcels *parcels)
{
	struct parcel *last = parcels->filling;

	if (!last)
		return;
	while (parcels->sent.n)
		commit_oldest(parcels);
	if (!last->count)
		return;
	/* Waking a worker would take longer, for a consumer that settles often. */
	if (!parcels->stopped)
		work(&last->task);
	commit(parcels, last);
	parcels_start(parcels);
}

void parcels_end(struct parcels *parcels)
{
	if (!parcels->filling)
		return;
	if (parcels->filling->count)
		parcels_send(parcels);
	parcels_settle(parcels);
	vec_push(&parcels->spare, parcels->filling);
	parcels->filling = NULL;
	vec_for_each(parcel, &parcels->spare) {
		text_free(&(*parcel)->out);
		vec_free(&(*parcel)->scenes);
		vec_free(&(*parcel)->chunks);
		free(*parcel);
	}
	vec_free(&parcels->spare);
	vec_free(&parcels->sent);
	vec_free(&parcels->idle_lanes);
}
