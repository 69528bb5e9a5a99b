/* SPDX-License-Identifier: GPL-2.0 */
/* The payloads of a file's COMPRESSED records form one zstd stream, and records may span them. */
#ifndef PERFX_FORMAT_UNPACK_H
#define PERFX_FORMAT_UNPACK_H

#include "base/decompress.h"
#include "base/pool.h"
#include "base/vec.h"
#include "format/bounds.h"
#include "format/record.h"
#include "format/buffer.h"

/* How far zstd has come with one payload. */
struct payload {
	const u8 *input;
	size_t left;
	size_t wanted; /* how much zstd asked for next; 0 if that is not known */
	const char *problem;
	bool output_waits; /* zstd may hold more than there was room for */
	bool inside_block; /* zstd needs more before it can yield anything */
};

struct unpacked {
	size_t start, end; /* in the ->bytes below */
	struct payload state;
};

/* What a task has unpacked of the payloads that are still to be fed. It has zstd meanwhile. */
struct unpack_ahead {
	struct task task;
	struct pool *pool; /* NULL once all of them have been fed */
	int fd;
	u64 offset, end; /* of the part of the file that it may read */
	u8 *packed;
	size_t packed_size;
	VEC(struct unpacked) payloads;
	size_t next;
	u8 *bytes;
};

struct unpacker {
	struct buffer buffer; /* runs dry at the end of each payload */
	struct decompressor *zstd;
	struct payload payload;
	const u8 *ready, *ready_end; /* its start, if that was unpacked ahead */
	struct chunk *input_chunk;
	u64 offset; /* of the record that is being unpacked */
	const char *problem; /* why nothing more can be unpacked */
	struct expansion *expansion;
	bool problem_told;
	u64 full_until; /* where the last record ends, if it was as large as one can be; else 0 */
	bool busy; /* the payload has not run dry yet */
	struct unpack_ahead ahead;
};

struct unpacker *unpacker_new(struct chunks *chunks, struct expansion *expansion);
void unpacker_feed(struct unpacker *unpacker, const struct stored_record *record);
/* @data lies in @chunk, and is what there is of the payload of the record at @offset. */
void unpacker_feed_bytes(struct unpacker *unpacker, struct chunk *chunk, const void *data,
			 size_t size, u64 offset);
/* Drops what is waiting, and all later payloads. */
void unpacker_give_up(struct unpacker *unpacker, const char *problem);
/* Whether the payloads so far stop short of the end of a record, for no reason already known. */
bool unpacker_is_cut(const struct unpacker *unpacker);
void unpacker_free(struct unpacker *unpacker);
/*
 * Between payloads: starts on the COMPRESSED records at @offset of the file. They must be in this
 * machine's byte order, and be fed next. @pool must last until unpacker_stop_ahead().
 */
void unpacker_look_ahead(struct unpacker *unpacker, struct pool *pool, int fd, u64 offset, u64 end);
/* For when nothing more will be unpacked. */
void unpacker_stop_ahead(struct unpacker *unpacker);

/* Between unpack.c and unpack-ahead.c. */
const struct unpacked *unpacker_take_ahead(struct unpacker *unpacker);
/* @record need not be aligned. Returns false if the payload does not fit in it. */
bool payload_of(const void *record, struct payload *payload);
/* Writes up to @size bytes, and returns how many. */
size_t payload_step(struct decompressor *zstd, struct payload *payload, void *to, size_t size);

/* zstd counts calls that can do nothing, and soon fails them. */
static inline bool payload_has_more(const struct payload *payload)
{
	return !payload->problem && (payload->left || payload->output_waits);
}

#endif
