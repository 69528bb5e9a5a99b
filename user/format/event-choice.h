/* SPDX-License-Identifier: GPL-2.0 */
/* Which events a user means by a name. */
#ifndef PERFX_FORMAT_EVENT_CHOICE_H
#define PERFX_FORMAT_EVENT_CHOICE_H

#include "format/recording.h"

/*
 * Those of exactly that name; failing that, those whose name goes on with modifiers; failing that,
 * those recorded under an alias of it. NULL means every event.
 */
bool event_is_meant(const struct events *events, struct event *event, const char *name);
/* Fails, with a list of the events, if @name means none. */
int require_event(const struct recording *rec, const char *name, struct error *err);

#endif
