/* SPDX-License-Identifier: GPL-2.0 */
/* The payloads of a file's COMPRESSED records form one zstd stream, and records may span them. */
#ifndef PERFX_FORMAT_UNPACK_H
#define PERFX_FORMAT_UNPACK_H

#include <zstd.h>

#include "format/bounds.h"
#include "format/record.h"
#include "format/stream.h"

struct unpacker {
	struct stream stream; /* runs dry at the end of each payload */
	ZSTD_DStream *zstd;
	ZSTD_inBuffer input;
	struct chunk *input_chunk;
	u64 offset; /* of the record that is being unpacked */
	const char *problem; /* why nothing more can be unpacked */
	struct expansion *expansion;
	bool problem_told;
	bool output_waits; /* zstd may hold more than there was room for */
	bool inside_block; /* zstd needs more before it can yield anything */
	bool busy; /* the payload has not run dry yet */
};

struct unpacker *unpacker_new(struct chunks *chunks, struct expansion *expansion);
void unpacker_feed(struct unpacker *unpacker, const struct record *record);
/* @data lies in @chunk, and is what there is of the payload of the record at @offset. */
void unpacker_feed_bytes(struct unpacker *unpacker, struct chunk *chunk, const void *data,
			 size_t size, u64 offset);
/* Drops what is waiting, and all later payloads. */
void unpacker_give_up(struct unpacker *unpacker, const char *problem);
/* Whether the payloads so far stop short of the end of a record, for no reason already known. */
bool unpacker_is_cut(const struct unpacker *unpacker);
void unpacker_free(struct unpacker *unpacker);

#endif
