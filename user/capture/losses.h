/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The records of loss that the recorder writes itself. A ring announces a loss only ahead of its
 * next record, and there may have been none.
 */
#ifndef PERFX_CAPTURE_LOSSES_H
#define PERFX_CAPTURE_LOSSES_H

#include "capture/output.h"

/* At the end, once the rings have been emptied. */
void losses_announce_last(struct output *output);
/* For a snapshot. Its samples are lost only while their ring is being copied, which is after it. */
void losses_announce_side_band(struct output *output);
/* Takes out of the LOST records that @ring has just yielded what was announced ahead of them. */
void losses_deduct_early(struct capture_ring *ring, char *records, size_t size);
/* As in perf, these repeat what the LOST records say, but for each event, and once a file. */
void losses_total(struct output *output, const struct perf_event_attr *tracker);

#endif
