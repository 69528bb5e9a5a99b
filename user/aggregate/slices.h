/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A key that cuts a recording's time into slices, although its length is known only at the end.
 *
 * Slices have a step of 1, 5, 10, 50... microseconds, and start at its multiples. A sample gets the
 * finest step that its distance from some other sample allows. That is never coarser than the step
 * for the whole recording, so each such slice lies within one of the final ones.
 */
#ifndef PERFX_AGGREGATE_SLICES_H
#define PERFX_AGGREGATE_SLICES_H

#include <stdatomic.h>

#include "fields/field.h"

#define SLICES_MAX 1000

struct slicer {
	struct field key;
	atomic_ullong reference; /* the time of any one sample, plus one */
};

/* When the samples of a row were taken. */
struct stretch {
	u64 start;
	u64 length; /* of a wait that may cross into other slices; otherwise 0 */
	u32 level; /* the least for whose step ->start is exact enough */
	bool is_known;
};

/* @slicer must not move. */
void slicer_init(struct slicer *slicer);
/* From a value of the key, and the mean period of the samples that have it. */
struct stretch slicer_moment(union value value, u64 period);
/* In nanoseconds. Each is a multiple of the one before. */
u64 slice_step(u32 level);

#endif
