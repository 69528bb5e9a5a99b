/* SPDX-License-Identifier: GPL-2.0 */
/* --switch-on and --switch-off: events whose samples start and stop the flow of all others. */
#ifndef PERFX_STREAM_EVENT_SWITCH_H
#define PERFX_STREAM_EVENT_SWITCH_H

#include "format/recording.h"

struct switch_options {
	const char *on, *off; /* either may be NULL */
	bool shows_own; /* their samples pass when they switch */
};

/* Zero it. */
struct event_switch {
	VEC(u8) roles; /* by event; 0 until its first sample */
	bool has_flipped; /* from how it starts */
};

static inline bool switch_is_given(const struct switch_options *options)
{
	return options->on || options->off;
}

/* Call it for each sample in turn. */
bool switch_discards(struct event_switch *state, const struct switch_options *options,
		     const struct events *events, struct event *event);
/* Fails if an event is not in the recording. */
int switch_check(const struct switch_options *options, const struct recording *rec,
		 struct error *err);

#endif
