/* SPDX-License-Identifier: GPL-2.0 */
/* Which binaries a recording's samples touch, and what is wrong with their symbols and stacks. */
#ifndef PERFX_DIAGNOSE_COVERAGE_H
#define PERFX_DIAGNOSE_COVERAGE_H

#include "aggregate/tally.h"

/* Each is a number of samples. */
struct binary_counts {
	const struct dso
		*dso; /* NULL for addresses in no map, and for a binary that no sample uses */
	u64 samples, unnamed;
	u64 contested; /* a perf map has several names there */
	u64 unnamed_callers; /* the stack has a frame here without a symbol */
	u64 no_frame_pointer; /* the walk of frame pointers goes wrong here */
	u64 no_unwind_data; /* unwinding a stack dump ends here */
	u64 without_lines; /* the sample or its stack has a frame here whose debug data is lost */
	const struct debug_gap *gap; /* the first reason for that */
	const struct tally_row *last_row, *last_gap_row; /* so that a stack counts once */
};

struct coverage {
	struct stream *stream;
	const char *event; /* set by the caller: the name of the one to look at, or NULL for all */

	VEC(bool) chosen; /* by event */
	VEC(struct binary_counts) binaries; /* [0] is for no map; then by dso index */
	u64 samples, unnamed;
	u64 outside; /* samples in a hypervisor or guest */
	u64 stacks, too_deep, dump_too_small;
	u64 never_completed; /* the user's half was deferred, and did not come */
	u32 depth_limit, dump_size; /* as recorded, for the stacks that met them */
};

/* Reads the stream, which must keep the threads that exit. Fails if there is no such event. */
int coverage_read(struct coverage *coverage, struct error *err);
void coverage_free(struct coverage *coverage);

#endif
