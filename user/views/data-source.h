/* SPDX-License-Identifier: GPL-2.0 */
/* PERF_SAMPLE_DATA_SRC in words. */
#ifndef PERFX_VIEWS_DATA_SOURCE_H
#define PERFX_VIEWS_DATA_SOURCE_H

#include "base/text.h"

/* Appends "|OP LOAD|LVL L1 hit|SNP None|TLB L1 or L2 hit|LCK No|BLK  N/A", or the like. */
void text_data_source(struct text *out, u64 source);

#endif
