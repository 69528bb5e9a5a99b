/* SPDX-License-Identifier: GPL-2.0 */
/* The call paths of one event, with their weights: what flame graphs and exports are made from. */
#ifndef PERFX_AGGREGATE_PATHS_H
#define PERFX_AGGREGATE_PATHS_H

#include "aggregate/fold.h"
#include "aggregate/slices.h"
#include "aggregate/tally.h"

/* What keeps equal stacks apart. */
enum path_split {
	SPLIT_COMM,
	SPLIT_PID,
	SPLIT_TID,
	SPLIT_NONE,
};

struct path_options {
	const char *event; /* with or without its modifiers; NULL for the first that has samples */
	enum path_split split;
	u32 max_stack;
	bool off_cpu; /* stretches of time take the place of the samples */
	bool no_inline;
	bool count_samples; /* in place of their periods */
	/* Paths also tell threads and slices of time apart, and end in the sampled function. */
	bool in_detail;
	bool all_events; /* paths_next() gives those of the other events too */
};

struct paths {
	struct path_options options;
	struct extractor extractor;
	struct slicer slicer;
	struct tally tally;
	struct event *event;
	u32 other_events; /* that have samples too, and are left out */
	const struct field *comm, *state; /* keys of the tally, or NULL */
	VEC(u32) calls;
};

/* One row of the tally that belongs to the event and passes the filters. */
struct path {
	const struct tally_row *row;
	const char *comm; /* NULL with SPLIT_NONE, unless ->in_detail */
	const char *wait; /* the state of struct wait_cause for a stretch of time; otherwise NULL */
	struct stretch when; /* with ->in_detail */
	/*
	 * Innermost first, and never empty. Each stands for a sampled address or a call, and is small
	 * enough to index an array with. They last until the next path.
	 */
	const u32 *calls;
	size_t depth;
	size_t next_row;
};

/* Reads the stream. @paths must not move; free it even if this fails. */
int paths_read(struct paths *paths, struct stream *stream, const struct path_options *options,
	       struct error *err);
void paths_free(struct paths *paths);

/* Moves @path, which starts zeroed, to the next one. */
bool paths_next(struct paths *paths, struct path *path);
/* The innermost frame of one of a path's ->calls. With --no-inline it is the only one. */
struct frame paths_frame(const struct paths *paths, u32 call);

/* Whether it only stands for a stretch of time. A caller at address 0 at least has a mode. */
static inline bool paths_frame_is_stackless(const struct paths *paths, const struct frame *frame)
{
	return paths->options.off_cpu && !frame->at.ip && !frame->at.cpumode;
}

/* Whether periods are nanoseconds. */
bool paths_event_measures_time(const struct paths *paths, const struct event *event);

static inline bool paths_measure_time(const struct paths *paths)
{
	return paths_event_measures_time(paths, paths->event);
}

enum path_folding {
	FOLDING_INVERTED = 1 << 0, /* the innermost function first */
	FOLDING_BY_NAME = 1 << 1, /* equal names are one frame, whatever their binary or kind */
	FOLDING_MARKS_COPIES = 1 << 2, /* a function that is inlined into itself is FOLD_INLINED */
};

struct path_visitor {
	/* @stack is the path's id in the fold. */
	void (*visit)(void *context, const struct path *path, u32 stack, u64 weight);
	void *context;
};

/* Adds every path to one side of @fold, under a frame for its task. */
void paths_fold_each(struct paths *paths, struct fold *fold, enum fold_side side,
		     unsigned int flags, const struct path_visitor *visitor);

static inline void paths_fold(struct paths *paths, struct fold *fold, enum fold_side side,
			      unsigned int flags)
{
	paths_fold_each(paths, fold, side, flags, NULL);
}

#endif
