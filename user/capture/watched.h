/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Driver events that register during the recording. The module adds them, so that it misses none of
 * their samples, and the recorder catches up.
 */
#ifndef PERFX_CAPTURE_WATCHED_H
#define PERFX_CAPTURE_WATCHED_H

#include "capture/channel.h"
#include "format/event.h"

/* Has the module watch for each event's ->pattern. The events are open. */
int watched_start(struct channel *channel, struct capture_request *request, struct error *err);
/* Appends the events that the module has added since the last call, and returns how many. */
size_t watched_collect(struct channel *channel, struct capture_request *request);
/*
 * An event gets its filter only once its fields are known. This drops what the module wrote before
 * that and the filter refuses, from the @size bytes at @records. Returns how many are left.
 */
size_t watched_sift(const struct capture_request *request, const struct events *events,
		    char *records, size_t size);
/* At the end: tells of each pattern that has matched nothing. */
void watched_tell_unmatched(const struct capture_request *request);

#endif
