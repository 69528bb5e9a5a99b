// SPDX-License-Identifier: GPL-2.0
#include "format/event-choice.h"

#include "format/event-name.h"

enum likeness {
	UNLIKE,
	ALIAS,
	WITH_MODIFIERS,
	EXACT,
};

static bool goes_on_from(const char *whole, const char *name)
{
	size_t len = strlen(name);

	return !strncmp(whole, name, len) &&
	       (!whole[len] || whole[len] == ':' || whole[len] == '/');
}

static enum likeness likeness(struct event *event, const char *name)
{
	char *usual;
	bool is_alias;

	if (!strcmp(event_name(event), name))
		return EXACT;
	if (goes_on_from(event_name(event), name))
		return WITH_MODIFIERS;
	usual = event_default_name(&event->attr);
	is_alias = goes_on_from(usual, name);
	free(usual);
	return is_alias ? ALIAS : UNLIKE;
}

bool event_is_meant(const struct events *events, struct event *event, const char *name)
{
	enum likeness own = name ? likeness(event, name) : EXACT;

	if (own == UNLIKE || own == EXACT)
		return own == EXACT;
	vec_for_each(other, &events->list) {
		if (likeness(*other, name) > own)
			return false;
	}
	return true;
}

int require_event(const struct recording *rec, const char *name, struct error *err)
{
	if (!name)
		return 0;
	vec_for_each(event, &rec->events.list) {
		if (likeness(*event, name) != UNLIKE)
			return 0;
	}
	error_set(err, "%s has no event '%s'; it has", rec->path, name);
	vec_for_each(event, &rec->events.list)
		error_append(err, "%s %s", (*event)->index ? "," : "", event_name(*event));
	return -1;
}
