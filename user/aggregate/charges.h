/* SPDX-License-Identifier: GPL-2.0 */
/* Giving rows their parts of the walks, on all threads, where callers are charged too. */
#ifndef PERFX_AGGREGATE_CHARGES_H
#define PERFX_AGGREGATE_CHARGES_H

#include "aggregate/hist.h"

/* About the profile's last walks and rows. Those rows have no parts yet. */
struct charges {
	size_t first_walk, first_entry;
	/* For each walk, the ->number of its sample's row, and then of the row of each frame. */
	VEC(u32) rows;
};

void charges_settle(const struct charges *charges, struct profile *profile);

#endif
