/* SPDX-License-Identifier: GPL-2.0 */
/* The cycles that branch stacks give for each basic block, by the branch that ends it. */
#ifndef PERFX_AGGREGATE_BLOCKS_H
#define PERFX_AGGREGATE_BLOCKS_H

#include "stream/stream.h"

#define BLOCK_RUNS_KEPT 8

struct block {
	struct frame end; /* the branch */
	u64 start; /* the earliest offset in its function that it was entered at; 0 if none is known */
	u64 cycles, runs;
	/* Of the runs from ->start, if that is known. */
	u64 whole_runs;
	u16 first_runs[BLOCK_RUNS_KEPT];
	u32 event;
	bool has_start;
};

/* Set ->stream, and zero the rest. */
struct blocks {
	struct stream *stream;
	VEC(struct block) list; /* also of branches without a symbol */
	struct interner keys;
	u64 cycles; /* of all branches */
};

/* For a consumer whose context is a struct blocks. */
bool blocks_add(void *context, const struct sample *samples, size_t count);
/* "[a.c:12 -> a.c:14]", or by offsets where there are no lines. */
void text_block_range(struct text *out, const struct blocks *blocks, const struct block *block);
void blocks_free(struct blocks *blocks);

static inline u64 block_end(const struct block *block)
{
	return frame_symbol_offset(&block->end);
}

#endif
