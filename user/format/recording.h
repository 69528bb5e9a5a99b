/* SPDX-License-Identifier: GPL-2.0 */
/* A perf.data file, pipe or directory, read in the order it was written. */
#ifndef PERFX_FORMAT_RECORDING_H
#define PERFX_FORMAT_RECORDING_H

#include "base/cursor.h"
#include "base/error.h"
#include "base/text.h"
#include "format/event.h"
#include "format/record.h"
#include "format/stream.h"

/* perf reads this much of one member of a directory before it turns to the next. */
#define MEMBER_TURN (2 << 20)

struct build_id {
	u8 bytes[BUILD_ID_MAX];
	u8 size; /* 0 if there is none */
};

struct build_id_entry {
	struct build_id id;
	const char *path;
	s32 pid; /* HOST_KERNEL_PID, or a guest's */
	u8 cpumode;
};

/* One sequence of records: the pipe, the file's data section, or a member of a directory. */
struct member {
	struct recording *rec;
	struct stream stream;
	char *path;
	int fd;
	u64 position, end; /* the part of the file still to be read */
	struct unpacker *unpacker; /* from the first COMPRESSED record on */
	bool finished;
};

struct recording {
	const char *path; /* as given */
	bool is_pipe; /* in pipe format, wherever it is stored */
	bool is_directory;
	bool is_live; /* reading may have to wait for the writer */
	bool swapped;
	u64 file_size; /* of all members; 0 if unknown */
	struct file_header header; /* in this machine's byte order; zero for a pipe */

	/* In a pipe, these fill up as their records are read. */
	struct events events;
	struct feature_data {
		bool present;
		struct text bytes;
	} features[FEATURE_BITS];
	VEC(struct build_id_entry) build_ids;
	const char *arch; /* "x86_64", or NULL */
	u32 cpus_available, cpus_online;

	u64 counts[RECORD_TOOL_END]; /* records read, by type; [0] counts them all */
	u64 unknown_records;
	u64 bytes_read;
	struct error damage; /* the first thing found wrong; what is intact is still read */
	struct error failure; /* why the records cannot be decoded at all; reading has ended */
	u64 skipped_records; /* damaged ones */

	/* Called before each read that may wait, so that output need not. */
	void (*before_wait)(void *context);
	void *wait_context;

	VEC(struct member *) members;
	struct member *current;
	u64 turn_end;
	struct chunk *free_chunks, *spill, *held;
	size_t spill_used;
	struct arena arena;
};

/* "-" is standard input. @rec must not move, and is closed by the caller even if this fails. */
int recording_open(struct recording *rec, const char *path, struct error *err);
void recording_close(struct recording *rec);
/*
 * The next record, of a known type or not; false at the end. It lasts until the next call, or for as
 * long as its chunk is held. Attrs, features, build ids and tracing data have already been taken into
 * @rec, and a COMPRESSED record is followed by those inside it.
 */
bool recording_next(struct recording *rec, struct record *record);

/* Keeps the first report only. */
#define recording_damaged(rec, offset, ...)                                \
	do {                                                               \
		if (!error_is_set(&(rec)->damage))                         \
			error_set_at(&(rec)->damage, offset, __VA_ARGS__); \
	} while (0)

/* For the files of this folder. */
struct member *recording_add_member(struct recording *rec, const char *path, int fd);
int header_read(struct recording *rec, struct member *member, struct error *err);
void recording_add_attr(struct recording *rec, const void *attr, size_t size, struct cursor ids);

#endif
