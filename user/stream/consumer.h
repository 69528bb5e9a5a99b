/* SPDX-License-Identifier: GPL-2.0 */
/* What the stream hands its records and samples to. */
#ifndef PERFX_STREAM_CONSUMER_H
#define PERFX_STREAM_CONSUMER_H

#include "machine/sample.h"

#define ALL_RECORD_TYPES UINT64_MAX

/*
 * For a consumer whose work on a sample depends on no other sample. Workers then take its batches,
 * each through a lane: state of the consumer's that one thread uses at a time.
 *
 * The stream has gone on by then. So of a sample's thread only the address and ->tid may be used,
 * of its ->record->stored only ->header, and nothing of the machine.
 */
struct lane_ops {
	/* After ->start: whether this run may use lanes at all. */
	bool (*fit)(void *context);
	/* On any thread. The consumer keeps its lanes, and frees them when the stream has run. */
	void *(*open)(void *context);
	/* Returns how many it has taken. Fewer leave the rest to the consumer's own ->samples. */
	size_t (*samples)(void *lane, const struct sample *samples, size_t count, struct text *out);
	/* On the stream's thread, in order, with what was appended to @out. It may swap that. */
	bool (*commit)(void *context, struct text *out);
};

/* Every function may be NULL, and stops the stream by returning false. */
struct consumer {
	void *context;
	/* Once, before the first sample is filtered. By then a pipe has described its events. */
	bool (*start)(void *context);
	/* No side band lies between them. */
	bool (*samples)(void *context, const struct sample *samples, size_t count);
	/* Around the applying of each record that is no sample. With lanes, see stream_settle(). */
	bool (*before)(void *context, const struct record *record);
	bool (*after)(void *context, const struct record *record);
	const struct lane_ops *lanes;

	bool sees_sample_records; /* in ->before, ahead of the samples that each stands for */
	bool needs_time_order; /* also of samples whose callchains were deferred */
	unsigned int drops; /* the enum filtered bits of samples that are not to be passed on */
	u64 ignores; /* a bit for each of the kernel's record types that is not to be applied */
	enum {
		KERNEL_FITTED, /* and its symbols are read ahead */
		KERNEL_FITTED_ON_DEMAND,
		KERNEL_AS_RECORDED, /* for a consumer that names nothing */
	} kernel;
};

#endif
