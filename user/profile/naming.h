/* SPDX-License-Identifier: GPL-2.0 */
/* Gives names to the addresses and stacks of one tally, each distinct one once. For hist-fill.c. */
#ifndef PERFX_PROFILE_NAMING_H
#define PERFX_PROFILE_NAMING_H

#include <regex.h>

#include "aggregate/hist.h"

/* A stack as a report sees it. */
struct call_path {
	const u32 *sites;
	u32 length;
	const char *parent;
	const struct site *top; /* what --ignore-callees puts in place of the sampled address */
};

/* The sites of one frame, in ->frame_sites: several if functions are inlined there. */
struct frame_sites {
	u32 first, count;
	bool known;
};

struct naming {
	struct profile *profile;
	struct tally *tally;
	struct resolver *resolver;
	bool wants_srcline, wants_srcfile, wants_parent, wants_callees;
	regex_t parent, callees;
	struct table shared; /* from a string's address to the profile's copy */
	struct interner site_keys;
	u32 first_site;
	VEC(struct frame_sites) frames;
	VEC(u32) frame_sites, scratch;
};

int naming_init(struct naming *naming, struct profile *profile, struct tally *tally,
		struct error *err);
void naming_free(struct naming *naming);
/* The profile's copy of a string that lasts; NULL for NULL. */
const char *naming_share(struct naming *naming, const char *string);
struct place naming_place(struct naming *naming, struct dso *dso, u64 addr, char level);
/* ->top lasts until the next call. */
struct call_path naming_path(struct naming *naming, u32 stack);

#endif
