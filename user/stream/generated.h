/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The step of the stream that places generated code: it merges the loads and moves of jitdumps with
 * the records, by time, and gives a perf map the memory that only its existence shows to be such code.
 */
#ifndef PERFX_STREAM_GENERATED_H
#define PERFX_STREAM_GENERATED_H

#include "symbols/symbols.h"

/* From a CPU's cycles to the recording's clock, as a TIME_CONV record has it. */
struct cycle_clock {
	u64 shift, multiplier, zero;
	u64 base, mask; /* for a counter that wraps; a ->mask of 0 otherwise */
};

struct generated {
	u64 quiet_until; /* no jitdump has anything to apply up to this time */
	VEC(struct dump_feed *) feeds;
	VEC(struct dump_feed *) heap; /* those with events to come, the earliest first */
	struct table by_dso; /* from the index of a jitdump's, to its newest feed */
	struct cycle_clock clock;
};

void generated_init(struct generated *generated);
void generated_free(struct generated *generated);
/* After each record that the machine has applied. */
void generated_follow(struct generated *generated, struct machine *machine, struct symbols *symbols,
		      const struct record *record);
/* Before a record with a @time after ->quiet_until. It changes address spaces. */
void generated_catch_up(struct generated *generated, u64 time);

#endif
