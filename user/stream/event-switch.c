// SPDX-License-Identifier: GPL-2.0
#include "stream/event-switch.h"

#include "format/event-choice.h"

enum role {
	ROLE_KNOWN = 1 << 0,
	ROLE_ON = 1 << 1,
	ROLE_OFF = 1 << 2,
};

static u8 role_of(const struct switch_options *options, const struct events *events,
		  struct event *event)
{
	return ROLE_KNOWN |
	       (options->on && event_is_meant(events, event, options->on) ? ROLE_ON : 0) |
	       (options->off && event_is_meant(events, event, options->off) ? ROLE_OFF : 0);
}

bool switch_discards(struct event_switch *state, const struct switch_options *options,
		     const struct events *events, struct event *event)
{
	bool is_off = !!options->on != state->has_flipped;
	u8 *role;

	vec_extend(&state->roles, (size_t)event->index + 1);
	role = &state->roles.v[event->index];
	*role = *role ?: role_of(options, events, event);
	if (!(*role & (is_off ? ROLE_ON : ROLE_OFF)))
		return is_off;
	state->has_flipped = !state->has_flipped;
	return !options->shows_own;
}

int switch_check(const struct switch_options *options, const struct recording *rec,
		 struct error *err)
{
	return require_event(rec, options->on, err) ?: require_event(rec, options->off, err);
}
