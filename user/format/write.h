/* SPDX-License-Identifier: GPL-2.0 */
/* Writing perf.data, as a file or a pipe, in this machine's byte order. */
#ifndef PERFX_FORMAT_WRITE_H
#define PERFX_FORMAT_WRITE_H

#include "base/error.h"
#include "base/text.h"
#include "format/abi.h"

struct write_event {
	const void *attr; /* write_plan.attr_size bytes; the writer fills in its size member */
	const char *name; /* may be NULL in a file */
	const u64 *ids;
	size_t nr_ids;
};

/* The body of each header feature. An empty one is left out. */
struct write_features {
	struct text body[FEATURE_BITS];
};

struct write_plan {
	int fd; /* for a file: empty and seekable */
	const char *name; /* if set, what errors call it */
	bool pipe;
	int zstd_level; /* 0 for no compression */
	/*
	 * Keep a file valid after every flush, whatever then becomes of the process. Until
	 * writer_finish() its features lie ahead of its data, which tells a reader that it is
	 * unfinished.
	 */
	bool always_valid;
	u32 attr_size;
	const struct write_event *events;
	size_t nr_events;
	size_t most_events; /* that writer_add_events() may make of them; 0 if it is not called */
};

struct writer {
	struct text records; /* the caller appends whole records here */
	u64 written; /* bytes of output so far */
	u64 plain_bytes, packed_bytes; /* into and out of the compressor */

	struct write_plan plan;
	struct file_header header;
	struct text packed; /* compressed records that wait for a flush */
	struct text early_table; /* locates the features that lie ahead of the data */
	u64 early_features[FEATURE_BITS / 64];
	u64 head_room,
		head_at; /* with ->plan.most_events: the size of each head, and the one in use */
	bool has_formats; /* a pipe has had its tracing data */
	struct ZSTD_CCtx_s *zstd;
};

/*
 * Writes all that precedes the records. A pipe gets @features now and only now. Both this and
 * writer_finish() set FEATURE_COMPRESSED in them if the plan compresses.
 * Call writer_free() whether or not this fails. After any failure, err->errnum is the cause.
 */
int writer_start(struct writer *writer, const struct write_plan *plan,
		 struct write_features *features, struct error *err);
/* Goes on with a longer list of events, which ->records may already have samples of. */
int writer_add_events(struct writer *writer, const struct write_event *events, size_t nr_events,
		      const struct write_features *features, struct error *err);
/* Writes out ->records. If they do not fit an always_valid file, it keeps those that do. */
int writer_flush(struct writer *writer, struct error *err);
/* The same, followed by FINISHED_ROUND. */
int writer_end_round(struct writer *writer, struct error *err);
/* Flushes, and completes a file. An always_valid one may then go on, and be finished again. */
int writer_finish(struct writer *writer, struct write_features *features, struct error *err);
void writer_free(struct writer *writer);

/* Pieces of feature bodies and records. */
void emit_u32(struct text *out, u32 value);
void emit_u64(struct text *out, u64 value);
/* With its length in front, as features hold strings. */
void emit_string(struct text *out, const char *string);
/* @event's attr, cut or padded with zeros from @have bytes to @size. */
void emit_attr(struct text *out, const struct write_event *event, u32 have, u32 size);
void emit_event_desc(struct text *out, const struct write_plan *plan);
/* An entry of FEATURE_BUILD_ID. @size is at most BUILD_ID_MAX. */
void emit_build_id(struct text *out, u16 cpumode, const u8 *id, size_t size, const char *path);
/* FEATURE_TRACING_DATA: what precedes the formats, a text behind its size, and what follows them. */
void emit_tracing_start(struct text *out, const char *header_page, const char *header_event);
void emit_block(struct text *out, const char *text);
void emit_tracing_end(struct text *out, const char *strings);
void write_features_free(struct write_features *features);

/* What goes in a trailer. Records that are made up, not observed, leave all but @attr zero. */
struct write_trailer {
	const struct perf_event_attr *attr;
	u64 id, time;
	u32 pid, tid, cpu;
};

/*
 * Appends a record: @size bytes at @fixed, which start with a header whose size gets filled in,
 * then @name and @trailer, either of which may be NULL. @name is cut to fit PATH_MAX.
 */
void emit_record(struct text *out, const void *fixed, size_t size, const char *name,
		 const struct write_trailer *trailer);

/* For write-*.c alone. Each leaves errno set when it returns -1. */
int write_file_head(struct writer *writer, const struct write_features *features);
int write_file_new_head(struct writer *writer, const struct write_features *features);
int write_file_records(struct writer *writer, struct text *records);
int write_file_tail(struct writer *writer, const struct write_features *features);

#endif
