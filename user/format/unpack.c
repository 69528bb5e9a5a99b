// SPDX-License-Identifier: GPL-2.0
#include "format/unpack.h"

#include "base/alloc.h"
#include "base/cursor.h"

static ssize_t fill_from_payload(struct stream *stream, void *to, size_t size)
{
	struct unpacker *unpacker = container_of(stream, struct unpacker, stream);
	ZSTD_outBuffer output = { to, size, 0 };

	while (!unpacker->problem) {
		size_t ret = ZSTD_decompressStream(unpacker->zstd, &output, &unpacker->input);

		if (ZSTD_isError(ret))
			unpacker->problem = ZSTD_getErrorName(ret);
		if (output.pos || unpacker->input.pos == unpacker->input.size)
			break;
	}
	return (ssize_t)output.pos;
}

struct unpacker *unpacker_new(struct chunk **free_list)
{
	struct unpacker *unpacker = xcalloc(1, sizeof(*unpacker));

	unpacker->stream.fill = fill_from_payload;
	unpacker->stream.free_list = free_list;
	unpacker->zstd = ZSTD_createDStream();
	if (!unpacker->zstd)
		unpacker->problem = "out of memory";
	return unpacker;
}

void unpacker_feed(struct unpacker *unpacker, const struct record *record)
{
	const struct perf_event_header *header = record->header;
	struct cursor c = cursor_over(header + 1, header->size - sizeof(*header), false);
	u64 size = header->type == RECORD_COMPRESSED2 ? cursor_u64(&c) : cursor_left(&c);

	chunk_put(unpacker->input_chunk);
	unpacker->input_chunk = chunk_get(record->chunk);
	unpacker->input = (ZSTD_inBuffer){ cursor_bytes(&c, size), size, 0 };
	unpacker->offset = record->offset;
	unpacker->busy = true;
	if (c.failed)
		unpacker->problem = "the payload is larger than its record";
}

void unpacker_free(struct unpacker *unpacker)
{
	if (!unpacker)
		return;
	stream_close(&unpacker->stream);
	chunk_put(unpacker->input_chunk);
	ZSTD_freeDStream(unpacker->zstd);
	free(unpacker);
}
