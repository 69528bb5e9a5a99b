/* SPDX-License-Identifier: GPL-2.0 */
/*
 * --stitch-lbr. An LBR call stack holds only the innermost calls. If its outermost one still lies in
 * the register where the thread's last sample had it, the calls outside are taken to be the same.
 * That is a guess, which exceptions and longjmp() can make wrong.
 */
#ifndef PERFX_STREAM_STITCH_H
#define PERFX_STREAM_STITCH_H

#include "format/decode.h"
#include "format/recording.h"

/* Zero it. */
struct stitcher {
	struct table threads; /* by tid */
	u32 registers; /* 0 until it is looked up */
};

/* Whether the recording has all that it takes. */
bool can_stitch(const struct recording *rec);
/* Sets ->stitched in the sample's tail, which lasts until the next call. */
void stitch(struct stitcher *stitcher, const struct recording *rec, struct record *sample);
void stitcher_free(struct stitcher *stitcher);

#endif
