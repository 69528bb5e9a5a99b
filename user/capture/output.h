/* SPDX-License-Identifier: GPL-2.0 */
/* The way of records from an open channel's rings to the output. */
#ifndef PERFX_CAPTURE_OUTPUT_H
#define PERFX_CAPTURE_OUTPUT_H

#include "capture/channel.h"
#include "capture/describe.h"
#include "capture/destination.h"
#include "capture/modules.h"
#include "capture/shortfall.h"

/* Rounds are this far apart, which also bounds how long records wait in a ring or in memory. */
#define OUTPUT_ROUND_MS 100

struct output {
	struct channel *channel; /* NULL until output_start() */
	struct capture_request
		*request; /* the channel's, which gains the events that are watched for */
	bool sifts; /* some of those have a filter */
	struct writer writer;
	struct write_features features;
	struct summary summary;
	struct shortfall shortfall;
	struct running_kernel kernel;
	struct module_watch modules;
	VEC(struct write_event) events;
	VEC(size_t) ring_ends;
	u64 look_time; /* of the last runtimes_look_again() */
	u64 round_time; /* when the last round ended */
	u64 round_bytes; /* taken since */
	bool previous_round_had_records;
	struct text *heir; /* if set, it gets a copy of the side band that is taken */
};

/* Writes the header and the kernel's maps. Call output_free() whether or not it fails. */
int output_start(struct output *output, struct channel *channel, struct capture_request *request,
		 const struct destination *to, struct error *err);
/*
 * Adds records for the kernel's generated code, and for the scope's running tasks, or for the
 * command if @command_pid is not 0.
 */
void output_add_tasks(struct output *output, u32 command_pid);
/* Empties the rings that are not overwritten, and writes and ends a round when it is time to. */
int output_drain(struct output *output, struct error *err);
/*
 * Saves what is new in the overwrite rings too, and leaves a complete file. It waits for no other
 * CPU.
 */
int output_snapshot(struct output *output, struct error *err);
/* The same for a channel that has been halted, with records of the loss that is unannounced. */
int output_save_halted(struct output *output, struct error *err);
/* The same without the slow part, the build ids, for a channel that runs on. */
int output_make_whole(struct output *output, struct error *err);
/* The same for a stopped channel, with the final totals. */
int output_finish(struct output *output, struct error *err);

/* What the next file needs of the tasks that run on. */
struct bequest {
	struct text records;
	struct number_list children;
};

/* Completes the file while the channel runs on, and fills in @bequest, which must be zeroed. */
int output_hand_on(struct output *output, struct bequest *bequest, struct error *err);
/* In place of output_add_tasks(), for the next file. The caller frees @bequest. */
void output_inherit(struct output *output, struct bequest *bequest);
void output_free(struct output *output);

#endif
