/* SPDX-License-Identifier: GPL-2.0 */
/* PERF_SAMPLE_DATA_SRC in words. */
#ifndef PERFX_FORMAT_DATA_SOURCE_H
#define PERFX_FORMAT_DATA_SOURCE_H

#include "base/text.h"

enum source_part {
	SOURCE_OPERATION,
	SOURCE_LEVEL,
	SOURCE_SNOOP,
	SOURCE_TRANSLATION,
	SOURCE_LOCK,
	SOURCE_BLOCKING,
};

/* @source without the bits that do not bear on @part. */
u64 source_part_bits(u64 source, enum source_part part);
void text_source_part(struct text *out, u64 source, enum source_part part);
/* Appends "|OP LOAD|LVL L1 hit|SNP None|TLB L1 or L2 hit|LCK No|BLK  N/A", or the like. */
void text_data_source(struct text *out, u64 source);

#endif
