/* SPDX-License-Identifier: GPL-2.0 */
/* The records that describe what was running before a stream began. Process context. */
#ifndef PERFX_SNAPSHOT_H
#define PERFX_SNAPSHOT_H

#include "encode.h"

struct perfx_snapshot;

/* @event gives the records their type and trailer. Returns NULL without memory. */
struct perfx_snapshot *perfx_snapshot_create(const struct perfx_event *event);
/* Accepts NULL. */
void perfx_snapshot_destroy(struct perfx_snapshot *snapshot);
/* Writes the next record and returns its size, 0 after the last one, or -EINTR. */
ssize_t perfx_snapshot_next(struct perfx_snapshot *snapshot, void *to);

#endif /* PERFX_SNAPSHOT_H */
