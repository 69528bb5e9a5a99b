/* SPDX-License-Identifier: GPL-2.0 */
/* Leads the reader of a memory dump to the flight recorder's pages. The caller serializes these. */
#ifndef PERFX_ATLAS_H
#define PERFX_ATLAS_H

#include "ring.h"

/* Zeroed before use. */
struct perfx_atlas {
	struct perfx_sheet *first;
	struct perfx_sheet *last;
	bool failed; /* an area is incomplete, so no other can follow */
};

/* These may sleep. Each returns 0 or -ENOMEM. */
int perfx_atlas_add_shelf(struct perfx_atlas *atlas, const struct perfx_shelf *shelf);
/* @ring has its data. */
int perfx_atlas_add_ring(struct perfx_atlas *atlas, struct perfx_ring *ring);
/* Lets a reader find an atlas that has an area. More can be added afterwards. */
void perfx_atlas_publish(struct perfx_atlas *atlas);
/* Before the pages that it lists are freed. */
void perfx_atlas_free(struct perfx_atlas *atlas);

#endif /* PERFX_ATLAS_H */
