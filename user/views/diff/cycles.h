/* SPDX-License-Identifier: GPL-2.0 */
/* diff -c cycles: a function's row becomes one for each basic block that the recordings share. */
#ifndef PERFX_VIEWS_DIFF_CYCLES_H
#define PERFX_VIEWS_DIFF_CYCLES_H

#include "aggregate/blocks.h"
#include "views/report/table.h"

#define CYCLES_WIDTH 70
#define SPREAD_WIDTH (BLOCK_RUNS_KEPT + 9)

/* Set the first two, and zero the rest. */
struct block_rows {
	const struct blocks *recordings;
	size_t count;
	struct table by_row; /* to its block in each recording, or NULL where that has none */
};

/* Replaces the rows of the baseline's @hist. */
void block_rows_expand(struct block_rows *rows, struct profile *profile, struct hist *hist);
/* For columns whose context is a struct block_rows. */
void put_block_cycles(struct sink *out, const struct extra_column *column,
		      const struct entry *entry);
void put_block_spread(struct sink *out, const struct extra_column *column,
		      const struct entry *entry);

#endif
