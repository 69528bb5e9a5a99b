/* SPDX-License-Identifier: GPL-2.0 */
/* The way of records from an open channel's rings to the output. */
#ifndef PERFX_CAPTURE_SPOOL_H
#define PERFX_CAPTURE_SPOOL_H

#include "capture/channel.h"
#include "capture/describe.h"
#include "capture/destination.h"

/* Rounds are this far apart, which also bounds how long records wait in a ring or in memory. */
#define SPOOL_ROUND_MS 100

struct spool {
	struct channel *channel; /* NULL until spool_start() */
	struct writer writer;
	struct write_features features;
	struct census census;
	struct running_kernel kernel;
	VEC(struct write_event) events;
	VEC(size_t) ring_ends;
	u64 round_time; /* when the last round ended */
	u64 round_bytes; /* taken since */
	bool previous_round_had_records;
};

/* Writes the header and the kernel's maps. Call spool_free() whether or not it fails. */
int spool_start(struct spool *spool, struct channel *channel, const struct destination *to,
		struct error *err);
/* Adds records for the scope's running tasks, or for the command if @command_pid is not 0. */
void spool_add_tasks(struct spool *spool, u32 command_pid);
/* Empties the rings that are not overwritten, and writes and ends a round when it is time to. */
int spool_drain(struct spool *spool, struct error *err);
/* Saves what is new in the overwrite rings too, and leaves a complete file. */
int spool_snapshot(struct spool *spool, struct error *err);
/* The same for a stopped channel, with records of all the loss that is yet unannounced. */
int spool_finish(struct spool *spool, struct error *err);
void spool_free(struct spool *spool);

#endif
