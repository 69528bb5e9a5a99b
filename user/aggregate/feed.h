/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A tally that is looked at while its stream runs: one that only grows, or for a live view one that
 * is renewed at intervals. Everything here happens on the stream's thread.
 */
#ifndef PERFX_AGGREGATE_FEED_H
#define PERFX_AGGREGATE_FEED_H

#include "aggregate/tally.h"

struct feed_options {
	u64 first; /* ns until the first update */
	u64 interval; /* between renewals; 0 for a tally that only grows */
	bool zeroes; /* a renewal forgets all, not an eighth */
	/*
	 * The viewer's turn. With an @input of -1 the stream has more to do, and this should return
	 * soon. Otherwise it returns when that descriptor can be read.
	 */
	void (*attend)(void *context, int input);
	/* If set, it puts the binaries that the viewer keeps through an update into @dsos, by address. */
	void (*list_binaries)(void *context, struct table *dsos);
	void *context;
};

struct feed {
	struct feed_options options;
	struct tally counting, kept;
	u64 due, updated; /* by CLOCK_MONOTONIC */
	bool has_ended;
	bool is_frozen; /* renewals drop the new samples, and leave the old */
	struct feed_interval {
		u64 ns, samples, kernel_samples, lost;
	} last;
	u64 lost; /* in all, as of the last update */
	size_t swept; /* how many perf maps the last sweep has left */
};

/* @feed must not move. */
void feed_init(struct feed *feed, struct stream *stream, struct extractor *extractor,
	       const struct tally_options *counting, const struct feed_options *options);
void feed_free(struct feed *feed);
/* Reads the stream to its end. An update is then due. */
void feed_run(struct feed *feed);

/* Until an update is due, for poll(): 0 if it is, and -1 if none will be. */
int feed_wait_ms(const struct feed *feed);
/* What was made from the tally must not be used afterwards. */
void feed_update(struct feed *feed);
/* Says that the viewer has shown it. A tally that grows is shown less often the longer that takes. */
void feed_shown(struct feed *feed);
/* Settled, until the viewer's turn ends. */
const struct tally *feed_tally(struct feed *feed);

#endif
