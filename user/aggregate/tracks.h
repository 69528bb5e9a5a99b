/* SPDX-License-Identifier: GPL-2.0 */
/* Every sample with its time, by thread: what a timeline is made from. Its threads must be kept. */
#ifndef PERFX_AGGREGATE_TRACKS_H
#define PERFX_AGGREGATE_TRACKS_H

#include "stream/stream.h"
#include "symbols/stacks.h"

struct moment {
	u64 time, period;
	u32 stack; /* for tracks_stack() */
	u32 detail; /* of a marker: where its members start in the tracks' ->details */
	const char *state; /* of a stretch of time, which lasts for ->period; otherwise NULL */
	struct event *event; /* NULL for a loss of ->period records */
};

struct moments {
	struct moment *v;
	size_t n, cap;
};

/* One thread's samples of one event. The first has those of the main event, and the markers. */
struct track {
	const struct thread *thread;
	struct event *event; /* NULL in the thread's first */
	struct moments samples, markers; /* each in time order */
	struct track *next; /* of the same thread */
};

struct track_options {
	const char *event; /* the only one, or NULL */
	u32 max_stack;
	bool weighs_time; /* stretches of time are samples, not markers */
};

struct tracks {
	struct stream *stream;
	struct track_options options;
	struct event *main_event; /* NULL if there are only markers */
	VEC(struct track *) list; /* by their first moments */
	struct stacks stacks;
	struct interner paths;
	/* The fields of each marker as members of a JSON object, and then a NUL. */
	struct text details;
	u64 samples, markers, untimed;

	struct stack_walker walker;
	struct table by_thread;
	VEC(u8) wanted; /* by event: 1 for yes, 2 for no */
};

/* Reads the stream. @tracks must not move; free it even if this fails. */
int tracks_read(struct tracks *tracks, struct stream *stream, const struct track_options *options,
		struct error *err);
void tracks_free(struct tracks *tracks);

/* Empty if nothing is known. */
static inline struct stack tracks_stack(const struct tracks *tracks, const struct moment *moment)
{
	const struct interned *path = &tracks->paths.items.v[moment->stack];

	return (struct stack){ path->key, path->len / sizeof(u32) };
}

/* The name under which a tracepoint's field is among a marker's members. The caller frees it. */
char *marker_key(const char *field);

#endif
