// SPDX-License-Identifier: GPL-2.0
#include "aggregate/breakdown.h"

/* A browser reads this many in a fraction of a second. */
#define PORTIONS_WANTED 1000000
/* With fewer, a steady load would look like a comb. */
#define SAMPLES_IN_A_SLICE 4
#define SLICES_LEAST	   20

struct timed_weight {
	struct stretch when;
	u64 weight;
	u32 track, stack, thread;
};

struct adding {
	struct breakdown *breakdown;
	const struct paths *paths;
	enum fold_side side;
	VEC(u32) events; /* by the recording's index: ours, plus one */
};

/* The first and the last nanosecond that have weight. */
struct extent {
	u64 first, last;
};

static u32 find_event(struct adding *job, struct event *event)
{
	struct breakdown *breakdown = job->breakdown;
	const char *name = intern_string(&breakdown->names, event_name(event));

	/* The chosen events of two recordings are a pair, even if their modifiers differ. */
	if (job->side == FOLD_OLD && event == job->paths->event)
		return 0;
	for (u32 i = 1; job->side == FOLD_OLD && i < breakdown->events.n; i++) {
		if (breakdown->events.v[i].name == name &&
		    !breakdown->events.v[i].samples[FOLD_OLD])
			return i;
	}
	vec_push(&breakdown->events,
		 ((struct breakdown_event){
			 name, .measures_time = paths_event_measures_time(job->paths, event) }));
	return breakdown->events.n - 1;
}

static u32 number_event(struct adding *job, u32 index)
{
	struct event *event = job->paths->tally.stream->rec.events.list.v[index];

	vec_extend(&job->events, (size_t)index + 1);
	if (!job->events.v[index])
		job->events.v[index] = find_event(job, event) + 1;
	return job->events.v[index] - 1;
}

static u32 number_thread(struct breakdown *breakdown, const struct path *path)
{
	const struct breakdown_thread thread = {
		intern_string(&breakdown->names, *path->comm ? path->comm : FOLD_UNNAMED),
		breakdown->by_name ? -1 : path->row->thread->pid,
		breakdown->by_name ? -1 : path->row->thread->tid,
	};
	u32 id = intern(&breakdown->thread_keys, &thread, sizeof(thread));

	if (id == breakdown->threads.n)
		vec_push(&breakdown->threads, thread);
	return id;
}

static void add_path(void *context, const struct path *path, u32 stack, u64 weight)
{
	struct adding *job = context;
	struct breakdown *breakdown = job->breakdown;
	u32 event = number_event(job, path->row->key.event);
	struct timed_weight timed = { path->when, weight, event * FOLD_SIDES + job->side, stack,
				      number_thread(breakdown, path) };

	/* A count cannot be divided, so it goes where the wait began. */
	if (job->paths->options.count_samples)
		timed.when.length = 0;
	breakdown->events.v[event].samples[job->side] += path->row->count;
	breakdown->events.v[event].lacks_times |= !timed.when.is_known;
	breakdown->has_waits |= !!path->wait;
	vec_push(&breakdown->weights, timed);
}

void breakdown_add(struct breakdown *breakdown, struct paths *paths, struct fold *fold,
		   enum fold_side side)
{
	struct adding job = { breakdown, paths, .side = side };

	number_event(&job, paths->event->index);
	paths_fold_each(paths, fold, side, FOLDING_MARKS_COPIES,
			&(struct path_visitor){ add_path, &job });
	vec_free(&job.events);
}

static u64 last_of(const struct stretch *when)
{
	return when->start + (when->length ? when->length - 1 : 0);
}

/* Returns the least level that all moments allow. */
static u32 measure(const struct breakdown *breakdown, struct extent *extents)
{
	u32 level = 0;

	for (int side = 0; side < FOLD_SIDES; side++)
		extents[side] = (struct extent){ UINT64_MAX, 0 };
	vec_for_each(timed, &breakdown->weights) {
		struct extent *extent = &extents[timed->track % FOLD_SIDES];

		if (!timed->when.is_known)
			continue;
		extent->first = min(extent->first, timed->when.start);
		extent->last = max(extent->last, last_of(&timed->when));
		level = max(level, timed->when.level);
	}
	for (int side = 0; side < FOLD_SIDES; side++)
		extents[side].first = min(extents[side].first, extents[side].last);
	return level;
}

static u64 count_slices(const struct extent *extents, u32 level)
{
	u64 step = slice_step(level), most = 0;

	for (int side = 0; side < FOLD_SIDES; side++)
		most = max(most, extents[side].last / step - extents[side].first / step + 1);
	return most;
}

static bool is_too_fine(const struct breakdown *breakdown, const struct extent *extents, u32 level)
{
	u64 slices = count_slices(extents, level);

	if (slices > SLICES_MAX)
		return true;
	return !breakdown->has_waits && count_slices(extents, level + 1) >= SLICES_LEAST &&
	       slices * SAMPLES_IN_A_SLICE > breakdown->events.v[0].samples[FOLD_NEW];
}

/* A wait has up to three portions: its first slice, those that it fills, and its last. */
static void cut(struct breakdown *breakdown, const struct timed_weight *timed)
{
	const u64 step = breakdown->step, start = breakdown->start[timed->track % FOLD_SIDES];
	struct portion portion = { timed->weight, timed->track, timed->stack, timed->thread, 0, 1 };
	u64 at = timed->when.is_known ? timed->when.start - start : 0, left = timed->when.length;
	u64 rest = timed->weight;

	do {
		u64 whole = at % step ? 0 : left / step;
		u64 length = whole ? whole * step : min(left, step - at % step);

		portion.first = at / step;
		portion.slices = whole ?: 1;
		at += length;
		left -= length;
		portion.weight = left ? min(length, rest) : rest;
		rest -= portion.weight;
		vec_push(&breakdown->portions, portion);
	} while (left);
}

static int order_portions(const void *left, const void *right)
{
	const struct portion *a = left, *b = right;

	if (a->track != b->track || a->stack != b->stack)
		return compare(a->track, b->track) ?: compare(a->stack, b->stack);
	if (a->thread != b->thread)
		return compare(a->thread, b->thread);
	return compare(a->first, b->first) ?: compare(a->slices, b->slices);
}

static void make_portions(struct breakdown *breakdown, const struct extent *extents, u32 level)
{
	size_t kept = 0;

	breakdown->step = slice_step(level);
	breakdown->slices = count_slices(extents, level);
	for (int side = 0; side < FOLD_SIDES; side++)
		breakdown->start[side] =
			extents[side].first - extents[side].first % breakdown->step;
	breakdown->portions.n = 0;
	vec_for_each(timed, &breakdown->weights)
		cut(breakdown, timed);
	vec_sort(&breakdown->portions, order_portions);
	vec_for_each(portion, &breakdown->portions) {
		if (kept && !order_portions(&breakdown->portions.v[kept - 1], portion))
			breakdown->portions.v[kept - 1].weight += portion->weight;
		else
			breakdown->portions.v[kept++] = *portion;
	}
	breakdown->portions.n = kept;
}

static void renumber_stacks(struct breakdown *breakdown, const struct fold *fold)
{
	u32 *places = xcalloc(fold->stacks.n, sizeof(*places));

	for (u32 place = 0; place < fold->stacks.n; place++)
		places[fold->stacks.v[place].id] = place;
	vec_for_each(timed, &breakdown->weights)
		timed->stack = places[timed->stack];
	free(places);
}

void breakdown_finish(struct breakdown *breakdown, const struct fold *fold)
{
	struct extent extents[FOLD_SIDES];
	u32 level = measure(breakdown, extents);

	renumber_stacks(breakdown, fold);
	while (is_too_fine(breakdown, extents, level))
		level++;
	make_portions(breakdown, extents, level);
	/* Each stack needs one, however long the slices are. */
	while (breakdown->portions.n > PORTIONS_WANTED + fold->stacks.n &&
	       count_slices(extents, level + 1) >= SLICES_LEAST) {
		make_portions(breakdown, extents, ++level);
		breakdown->is_coarsened = true;
	}
	vec_free(&breakdown->weights);
}

void breakdown_free(struct breakdown *breakdown)
{
	vec_free(&breakdown->events);
	vec_free(&breakdown->threads);
	vec_free(&breakdown->portions);
	vec_free(&breakdown->weights);
	interner_free(&breakdown->names);
	interner_free(&breakdown->thread_keys);
}
