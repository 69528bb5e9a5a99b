/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The one loop over a recording: it puts records in order, applies side band to the machine, and
 * hands samples on in batches, each with its thread, name and address spaces as of its time.
 * Whatever needs threads, maps or samples is a consumer of it.
 */
#ifndef PERFX_STREAM_STREAM_H
#define PERFX_STREAM_STREAM_H

#include "order/timeline.h"
#include "stream/deferred.h"
#include "stream/filter.h"
#include "stream/generated.h"
#include "stream/guests.h"
#include "stream/kernel-names.h"
#include "stream/parcels.h"
#include "stream/stitch.h"
#include "trace/tracepoints.h"

enum stream_order {
	ORDER_AS_PERF, /* by time, unless side band has none */
	ORDER_OF_FILE,
	ORDER_OF_TIME, /* even then */
};

struct stream_options {
	const char *path; /* with ->has_fd, only a name for messages */
	int fd;
	bool has_fd;
	enum stream_order order;
	enum exited exited;
	unsigned int threads; /* 0: one for each CPU */
	bool stitches;
	bool is_endless; /* see struct machine */
	struct symbol_options symbols;
	struct filter_options filters;
};

/* Makes samples of its own from the records, in place of the recording's. */
struct stream_stage {
	/* Sees each record before it is applied, and NULL at the end. False stops the stream. */
	bool (*feed)(struct stream_stage *stage, struct record *record);
};

struct stream {
	struct stream_options options;
	struct recording rec;
	struct timeline timeline;
	struct machine machine;
	struct pool *pool;
	struct symbols *symbols;
	struct tracepoints *tracepoints; /* NULL without tracing data */
	struct filter *filter;
	u64 lost_records, lost_samples; /* as LOST and LOST_SAMPLES records report them */

	struct stream_stage *stage; /* may be set before the stream runs */
	/* If set, its ->before sees each record, and its ->samples each sample, ahead of the consumer. */
	const struct consumer *tap;
	/* Called between batches, after every so many records. */
	struct hook now_and_then;
	/* If set, called for each header feature that a pipe brings. */
	void (*on_feature)(void *context, u64 feature);
	void *feature_context;

	bool ends_step; /* for a consumer to set; see stream_step() */

	struct run_state *run;
	struct kernel_fit fit;
	struct kernel_names names;
	struct generated generated;
	struct guests guests;
	struct deferred deferred;
	struct stitcher stitcher;
	struct parcels parcels;
	u64 samples;
};

/* @stream must not move, and is closed by the caller even if this fails. */
int stream_open(struct stream *stream, const struct stream_options *options, struct error *err);
/* Runs until the recording ends or the consumer stops it. Then ->rec.failure may be set. */
void stream_run(struct stream *stream, const struct consumer *consumer);
/*
 * The same in steps, for a caller that wants the thread back. A step ends soon after the consumer has
 * set ->ends_step, and returns false if it was the last.
 */
void stream_begin(struct stream *stream, const struct consumer *consumer);
bool stream_step(struct stream *stream);
/* Before any of those: takes in the records with which a pipe describes itself, and waits for them. */
void stream_read_header(struct stream *stream, const struct consumer *consumer);
/* For a reader of ->rec itself: takes in losses and formats. Only ->stored, ->type and ->misc count. */
void stream_note_record(struct stream *stream, const struct record *record);
/* For a stage: passes a sample on. @wait may be NULL. Returns false if the stream is to stop. */
bool stream_take_made(struct stream *stream, struct record *sample, const struct wait_cause *wait);
/* Waits until the lanes have finished, and committed, every sample so far. */
void stream_settle(struct stream *stream);
/* The same, and from then on all samples go to the consumer's own ->samples. */
void stream_leave_lanes(struct stream *stream);
/* As machine_sweep_perf_maps(), with their symbols. The lanes must be settled. */
void stream_sweep_perf_maps(struct stream *stream, struct table *wanted);
/* Sets ->rec.failure if a limit of this machine has cost any names. Returns whether that is set. */
bool stream_has_failed(struct stream *stream);
void stream_close(struct stream *stream);

/* The two kinds of record may tell of the same loss. */
static inline u64 stream_lost(const struct stream *stream)
{
	return max(stream->lost_records, stream->lost_samples);
}

/* A kernel address that is no sample's, such as one in a tracepoint's payload. */
struct frame stream_describe_kernel(struct stream *stream, u64 address);

#endif
