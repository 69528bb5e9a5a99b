// SPDX-License-Identifier: GPL-2.0
#include "aggregate/paths.h"

#include "fields/table.h"
#include "format/event-choice.h"
#include "symbols/unwind/callchain.h"

/* A call's number is that of its location, doubled, and with this bit for a return address. */
#define CALL_RETURNS 1

static int choose_event(struct paths *paths, struct error *err)
{
	const struct recording *rec = &paths->tally.stream->rec;
	bool *has_samples = xcalloc(rec->events.list.n, sizeof(*has_samples));
	int best = 0;

	vec_for_each(row, &paths->tally.rows)
		has_samples[(*row)->key.event] = true;
	vec_for_each(event, &rec->events.list) {
		int rank = has_samples[(*event)->index];

		/* An event that was asked for is chosen even if it has none. */
		if (paths->options.event)
			rank = event_is_meant(&rec->events, *event, paths->options.event) *
			       (1 + rank);
		paths->other_events += has_samples[(*event)->index];
		if (rank > best) {
			best = rank;
			paths->event = *event;
		}
	}
	if (paths->event)
		paths->other_events -= has_samples[paths->event->index];
	free(has_samples);
	return require_event(rec, paths->options.event, err);
}

int paths_read(struct paths *paths, struct stream *stream, const struct path_options *options,
	       struct error *err)
{
	struct tally_options counting = { .needs = NEEDS_STACK | NEEDS_OFFSET,
					  .max_stack = options->max_stack,
					  .inlines = !options->no_inline };
	struct path first = {};

	*paths = (struct paths){ .options = *options };
	/* Until the chosen event is known to have a path. */
	paths->options.all_events = false;
	slicer_init(&paths->slicer);
	/* The first key's values are the cheapest to keep, and this one has the most. */
	if (options->in_detail)
		counting.keys[counting.key_count++] = &paths->slicer.key;
	if (options->split != SPLIT_NONE || options->in_detail)
		counting.keys[counting.key_count++] = paths->comm = field_named("comm");
	if (options->split == SPLIT_PID || options->split == SPLIT_TID || options->in_detail)
		counting.keys[counting.key_count++] = field_named("pid");
	if (options->off_cpu)
		counting.keys[counting.key_count++] = paths->state = field_named("state");
	tally_init(&paths->tally, stream, &paths->extractor, &counting);
	tally_read(&paths->tally);
	if (choose_event(paths, err))
		return -1;
	if (!paths->event)
		return fail(err, "%s has no samples%s", stream->rec.path,
			    stream->rec.counts[PERF_RECORD_SAMPLE] ? " that pass the filters" : "");
	if (!paths_next(paths, &first))
		return fail(err, "%s has no samples of %s that pass the filters", stream->rec.path,
			    event_name(paths->event));
	if (options->all_events)
		paths->other_events = 0;
	paths->options.all_events = options->all_events;
	return 0;
}

void paths_free(struct paths *paths)
{
	tally_free(&paths->tally);
	extractor_free(&paths->extractor);
	vec_free(&paths->calls);
}

/* A stack may start elsewhere: after a skid, or in user space if it leaves the kernel out. */
static bool starts_in(struct paths *paths, struct stack stack, const struct location *sampled)
{
	const struct location *first = stacks_location(&paths->tally.stacks, stack.locations[0]);
	struct symbols *symbols = paths->tally.stream->symbols;

	return first->dso == sampled->dso &&
	       (first->offset == sampled->offset ||
		describe(symbols, first, 0).symbol == describe(symbols, sampled, 0).symbol);
}

static void list_calls(struct paths *paths, const struct tally_row *row)
{
	struct stack stack = tally_stack(&paths->tally, row);
	struct stacks *stacks = &paths->tally.stacks;
	const struct location sampled = tally_location(row), *inner = NULL;

	paths->calls.n = 0;
	if (!stack.depth || (paths->options.in_detail && !starts_in(paths, stack, &sampled)))
		vec_push(&paths->calls, stacks_number_location(stacks, &sampled) << 1);
	for (size_t i = 0; i < stack.depth; i++) {
		const struct location *at = stacks_location(stacks, stack.locations[i]);
		const bool returns = is_return_address(at, inner);

		vec_push(&paths->calls, stack.locations[i] << 1 | (returns ? CALL_RETURNS : 0));
		inner = at;
	}
}

bool paths_next(struct paths *paths, struct path *path)
{
	const struct tally *tally = &paths->tally;

	while (path->next_row < tally->rows.n) {
		const struct tally_row *row = tally->rows.v[path->next_row++];
		const struct hit hit = { .thread = row->thread };

		if ((row->key.event != paths->event->index && !paths->options.all_events) ||
		    tally_filtered(tally, row))
			continue;
		list_calls(paths, row);
		path->row = row;
		if (paths->comm)
			path->comm = tally_value(tally, row, paths->comm, &hit).name;
		if (paths->state)
			path->wait = tally_value(tally, row, paths->state, &hit).name;
		if (paths->options.in_detail)
			path->when =
				slicer_moment(tally_value(tally, row, &paths->slicer.key, &hit),
					      row->period / row->count);
		path->calls = paths->calls.v;
		path->depth = paths->calls.n;
		return true;
	}
	return false;
}

struct frame paths_frame(const struct paths *paths, u32 call)
{
	struct location at = *stacks_location(&paths->tally.stacks, call >> 1);

	/* What follows a call may belong to another line, or even to another function. */
	at.offset -= call & CALL_RETURNS;
	return describe(paths->tally.stream->symbols, &at,
			paths->options.no_inline ? 0 : DESCRIBE_INLINES);
}

bool paths_event_measures_time(const struct paths *paths, const struct event *event)
{
	return paths->options.off_cpu || event_is_timer(event);
}
