/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One interface over /dev/perfx and perf_event_open(), so that a test runs against both. A source
 * watches the calling thread, which it pins to one CPU, and all its events share that CPU's ring.
 * Functions that return int give 0 or a negative errno.
 */
#ifndef FORMAT_SOURCE_H
#define FORMAT_SOURCE_H

#include "uapi/perfx.h"

#include "ring.h"

struct source_options {
	bool stock;
	bool whole_cpu; /* every task on the CPU */
	bool overwrite;
	bool default_abi; /* the module parameter's, instead of @abi */
	enum perfx_abi abi;
	unsigned int pages;
	unsigned int watermark; /* in bytes; the events must also ask for it */
};

struct source {
	struct source_options options;
	struct perfx_info info;
	int channel;
	int cpu;
	struct ring ring;
};

struct event {
	struct perf_event_attr attr;
	int handle; /* for the stock kernel, a descriptor */
	__u64 id; /* on the source's CPU */
};

/* Why the tests of this source cannot run here, or NULL. */
const char *source_unavailable(bool stock);

/* Nothing is closed: each test is a process of its own. */
int source_open(struct source *source, const struct source_options *options);
/* /dev/perfx only: a ring on another CPU. */
int source_open_ring(const struct source *source, int cpu, struct ring *ring);

/* A stopped software event of the user's side, timed by CLOCK_MONOTONIC where the abi allows. */
struct event source_event(const struct source *source, __u64 config, __u64 sample_type);
int source_add(const struct source *source, struct event *event);
int source_start(const struct source *source, const struct event *event);
int source_stop(const struct source *source, const struct event *event);
/* /dev/perfx only. */
int source_inject(const struct source *source, const struct event *event,
		  const struct facts *facts);

/* Consume one record, and compare it as layout_mismatch() does. */
const char *next_mismatch(const struct source *source, const struct event *event,
			  const struct facts *facts);
/* Consume all records. NULL if one of them agrees with @facts; else how the nearest differs. */
const char *search_mismatch(const struct source *source, const struct event *event,
			    const struct facts *facts);

#endif
