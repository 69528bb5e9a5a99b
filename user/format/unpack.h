/* SPDX-License-Identifier: GPL-2.0 */
/* The payloads of a file's COMPRESSED records form one zstd stream, and records may span them. */
#ifndef PERFX_FORMAT_UNPACK_H
#define PERFX_FORMAT_UNPACK_H

#include <zstd.h>

#include "format/record.h"
#include "format/stream.h"

struct unpacker {
	struct stream stream; /* runs dry at the end of each payload */
	ZSTD_DStream *zstd;
	ZSTD_inBuffer input;
	struct chunk *input_chunk;
	u64 offset; /* of the record that is being unpacked */
	const char *problem; /* why nothing more can be unpacked */
	bool busy; /* the payload has not run dry yet */
};

struct unpacker *unpacker_new(struct chunk **free_list);
void unpacker_feed(struct unpacker *unpacker, const struct record *record);
void unpacker_free(struct unpacker *unpacker);

#endif
