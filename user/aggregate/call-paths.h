/* SPDX-License-Identifier: GPL-2.0 */
/* Turns the stacks of one tally into the frames of a profile's call graphs. For hist-fill.c. */
#ifndef PERFX_AGGREGATE_CALL_PATHS_H
#define PERFX_AGGREGATE_CALL_PATHS_H

#include <regex.h>
#include <stdatomic.h>

#include "aggregate/hist.h"

struct call_path {
	const u32 *frames;
	u32 length;
	const char *parent;
	const struct frame *top; /* what --ignore-callees puts in place of the sampled one */
};

/* The frames of one location, in ->frame_ids: several where functions are inlined. */
struct frame_list {
	u32 first, count;
};

struct call_paths {
	struct profile *profile;
	const struct tally *tally;
	unsigned int needs; /* of the view */
	regex_t *parent, *callees; /* NULL unless wanted */
	struct interner frame_keys;
	u32 first_frame;
	VEC(struct frame_list) lists; /* by location */
	VEC(u32) frame_ids;
	atomic_ullong
		*met; /* by location: by which row, and where in it; inverted, so 0 is never */
};

/* Free @paths even if this fails. */
int call_paths_init(struct call_paths *paths, struct profile *profile, const struct tally *tally,
		    struct error *err);
void call_paths_free(struct call_paths *paths);
/* The three steps. Any thread may take the first and the last. */
void call_paths_meet(struct call_paths *paths, struct stack stack, size_t row);
void call_paths_name(struct call_paths *paths);
struct call_path call_path_of(const struct call_paths *paths, struct stack stack,
			      struct arena *arena);

#endif
