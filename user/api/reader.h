/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the files of the library share. All that a reader has, but for itself, is listed in its ledger
 * and goes with that. So nothing here is freed one by one.
 */
#ifndef PERFX_API_READER_H
#define PERFX_API_READER_H

#pragma GCC visibility push(default)
#include "api/libperfx.h"
#pragma GCC visibility pop

#include "base/ledger.h"
#include "sched/off-cpu.h"
#include "symbols/stacks.h"
#include "trace/fields.h"

enum reader_state {
	READER_NEW,
	READER_OPEN,
	READER_AT_RECORDS,
	READER_AT_SAMPLES,
	READER_AT_ROWS,
	READER_BROKEN, /* it did not open, or ran out of memory or descriptors */
};

struct reader_error {
	enum perfx_error kind;
	struct error cause;
};

struct reader_options {
	struct stream_options stream;
	const char *event;
	u64 max_stack, time_quantum, threads;
	bool inlines, off_cpu, wall;
};

struct perfx_event {
	struct event *event;
	const char *name;
	const struct trace_field *fields;
	size_t field_count;
	bool is_wanted, has_extras;
};

struct reader_feature {
	const char *name, *text;
	const void *bytes;
	size_t size;
	u64 offset; /* in the recording, by which a pipe's next one is told */
};

struct perfx_reader {
	/* The samples that are ready; see samples.h. */
	const char *next, *end;

	struct ledger *ledger;
	enum reader_state state;
	bool has_ended;
	struct reader_error error; /* of the last call that failed */
	enum perfx_error earlier_error; /* its kind, which a call that succeeds leaves as it was */
	struct reader_error verdict; /* once the pass has ended, or it is broken */
	struct reader_options options;
	struct arena arena;
	struct notices notices;

	struct stream stream;
	struct off_cpu *waits;
	VEC(struct perfx_event *) events;
	struct reader_feature features[FEATURE_BITS];

	struct record_pass *records;
	struct sample_pass *samples;
	struct frame_store *frames;
	struct row_pass *rows;
};

/* reader.c */
/* Calls @work in the reader's ledger. Returns 0, or -1 if that has set ->error or ran out of memory. */
int reader_run(struct perfx_reader *reader,
	       void (*work)(struct perfx_reader *reader, void *context), void *context);
/* These set ->error. The first takes the kind from the errno of its ->cause, if that has one. */
void reader_fail(struct perfx_reader *reader, enum perfx_error kind);
__printf(2, 3) void reader_refuse(struct perfx_reader *reader, const char *format, ...);
/* Whether the reader is in that pass, or may begin it. Otherwise it is refused. */
bool reader_may_read(struct perfx_reader *reader, enum reader_state pass);
/* Once all has been read: gathers the notices, and sets ->verdict. */
void reader_conclude(struct perfx_reader *reader);
/* At the end of a pass: makes that the ->error, even if it is none. */
void reader_tell_verdict(struct perfx_reader *reader);

/* options.c */
void reader_options_init(struct reader_options *options);

/* header.c: catches up with the events and features of the recording. */
void reader_meet_header(struct perfx_reader *reader);
/* The same after a record of @type, if that can have changed them. */
void reader_follow_header(struct perfx_reader *reader, u32 type);

/* records.c: reads as much of a pipe as stands for a file's header. */
void reader_read_header(struct perfx_reader *reader);

#endif
