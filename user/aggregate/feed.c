// SPDX-License-Identifier: GPL-2.0
#include "aggregate/feed.h"

#include <limits.h>

#include "base/clock.h"

#define KEPT_PARTS	   7 /* as in perf top */
#define ALL_PARTS	   8
#define LEAST_REST	   (250 * NSEC_PER_MSEC)
#define REST_FOR_A_NS	   5
#define PERF_MAPS_TO_SWEEP 64
#define NEVER		   UINT64_MAX

void feed_init(struct feed *feed, struct stream *stream, struct extractor *extractor,
	       const struct tally_options *counting, const struct feed_options *options)
{
	*feed = (struct feed){ .options = *options, .updated = clock_ns(CLOCK_MONOTONIC) };
	feed->due = feed->updated + options->first;
	tally_init(&feed->kept, stream, extractor, counting);
	tally_init(&feed->counting, stream, extractor, counting);
	feed->counting.heir = &feed->kept;
}

void feed_free(struct feed *feed)
{
	tally_free(&feed->counting);
	tally_free(&feed->kept);
}

static void attend_in_passing(void *context)
{
	const struct feed *feed = context;

	feed->options.attend(feed->options.context, -1);
}

static void attend_while_waiting(void *context)
{
	const struct feed *feed = context;

	feed->options.attend(feed->options.context, feed->counting.stream->rec.current->fd);
}

void feed_run(struct feed *feed)
{
	struct stream *stream = feed->counting.stream;

	stream->now_and_then = (struct hook){ attend_in_passing, feed };
	stream->rec.before_wait = (struct hook){ attend_while_waiting, feed };
	tally_read(&feed->counting);
	stream->now_and_then = (struct hook){};
	stream->rec.before_wait = (struct hook){};
	feed->has_ended = true;
	feed->due = 0;
}

int feed_wait_ms(const struct feed *feed)
{
	const u64 left = feed->due - min(feed->due, clock_ns(CLOCK_MONOTONIC));

	return feed->due == NEVER ? -1 :
				    (int)min_t(u64, DIV_ROUND_UP(left, NSEC_PER_MSEC), INT_MAX);
}

static void want(struct table *dsos, const struct dso *dso)
{
	if (dso && dso->kind == DSO_JIT)
		table_put(dsos, (uintptr_t)dso, (void *)dso);
}

/* Each process that generates code has one. */
static void sweep_perf_maps(struct feed *feed)
{
	const struct stacks *stacks = &feed->kept.stacks;
	struct stream *stream = feed->kept.stream;
	struct table wanted = {};

	if (stream->machine.dsos.passing.n < feed->swept + PERF_MAPS_TO_SWEEP)
		return;
	vec_for_each(row, &feed->kept.rows)
		want(&wanted, (*row)->key.dso);
	for (size_t id = 0; id < stacks->locations.items.n; id++)
		want(&wanted, stacks_location(stacks, id)->dso);
	if (feed->options.list_binaries)
		feed->options.list_binaries(feed->options.context, &wanted);
	stream_sweep_perf_maps(stream, &wanted);
	feed->swept = stream->machine.dsos.passing.n;
	table_free(&wanted);
}

static void renew(struct feed *feed)
{
	tally_catch_up(&feed->counting);
	vec_for_each(row, &feed->counting.rows) {
		feed->last.samples += (*row)->count;
		if ((*row)->key.cpumode == PERF_RECORD_MISC_KERNEL)
			feed->last.kernel_samples += (*row)->count;
	}
	if (!feed->is_frozen) {
		tally_decay(&feed->kept, feed->options.zeroes ? 0 : KEPT_PARTS, ALL_PARTS);
		tally_merge(&feed->kept, &feed->counting);
	}
	tally_decay(&feed->counting, 0, 1);
	sweep_perf_maps(feed);
}

void feed_update(struct feed *feed)
{
	const struct stream *stream = feed->counting.stream;
	const u64 now = clock_ns(CLOCK_MONOTONIC);

	feed->last = (struct feed_interval){ now - feed->updated,
					     .lost = stream_lost(stream) - feed->lost };
	feed->lost = stream_lost(stream);
	feed->updated = now;
	feed->due = feed->has_ended ? NEVER : now + feed->options.interval;
	if (feed->options.interval)
		renew(feed);
	/* It knows strings by their addresses, and those of a thread that has gone may be used again. */
	table_free(&feed->counting.extractor->shared);
}

void feed_shown(struct feed *feed)
{
	const u64 now = clock_ns(CLOCK_MONOTONIC), spent = now - feed->updated;
	const u64 rest = feed->options.interval ? spent : max(LEAST_REST, REST_FOR_A_NS * spent);

	feed->due = max(feed->due, now + rest);
}

const struct tally *feed_tally(struct feed *feed)
{
	if (feed->options.interval)
		return &feed->kept;
	if (!feed->has_ended)
		tally_catch_up(&feed->counting);
	return &feed->counting;
}
