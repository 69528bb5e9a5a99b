// SPDX-License-Identifier: GPL-2.0
#include "format/unpack.h"

#include "base/alloc.h"
#include "base/cursor.h"

#define ZSTD_BLOCK_HEADER_SIZE 3

static ssize_t fill_from_payload(struct stream *stream, void *to, size_t size)
{
	struct unpacker *unpacker = container_of(stream, struct unpacker, stream);
	ZSTD_outBuffer output = { to, size, 0 };

	while (!unpacker->problem) {
		size_t ret;

		/* zstd counts calls that can do nothing, and soon fails them. */
		if (unpacker->input.pos == unpacker->input.size && !unpacker->output_waits)
			break;
		ret = ZSTD_decompressStream(unpacker->zstd, &output, &unpacker->input);
		if (ZSTD_isError(ret))
			unpacker->problem = ZSTD_getErrorName(ret);
		unpacker->output_waits = ret && output.pos == size;
		unpacker->inside_block = ret && ret != ZSTD_BLOCK_HEADER_SIZE;
		if (output.pos || unpacker->input.pos == unpacker->input.size)
			break;
	}
	if (output.pos && expands_too_far(unpacker->expansion, output.pos))
		unpacker->problem = LIMIT_EXPANSION_TEXT;
	return (ssize_t)output.pos;
}

struct unpacker *unpacker_new(struct chunks *chunks, struct expansion *expansion)
{
	struct unpacker *unpacker = xcalloc(1, sizeof(*unpacker));

	unpacker->stream.fill = fill_from_payload;
	unpacker->stream.chunks = chunks;
	unpacker->expansion = expansion;
	unpacker->zstd = ZSTD_createDStream();
	if (!unpacker->zstd)
		unpacker->problem = "out of memory";
	return unpacker;
}

void unpacker_feed_bytes(struct unpacker *unpacker, struct chunk *chunk, const void *data,
			 size_t size, u64 offset)
{
	chunk_get(chunk);
	chunk_put(unpacker->input_chunk);
	unpacker->input_chunk = chunk;
	unpacker->input = (ZSTD_inBuffer){ data, size, 0 };
	unpacker->offset = offset;
	unpacker->busy = true;
}

void unpacker_feed(struct unpacker *unpacker, const struct record *record)
{
	const struct perf_event_header *header = record->header;
	struct cursor c = cursor_over(header + 1, header->size - sizeof(*header), false);
	u64 size = header->type == RECORD_COMPRESSED2 ? cursor_u64(&c) : cursor_left(&c);
	const void *data = cursor_bytes(&c, size);

	unpacker_feed_bytes(unpacker, record->chunk, data, data ? size : 0, record->offset);
	if (!data)
		unpacker_give_up(unpacker, "a payload is larger than its record");
}

void unpacker_give_up(struct unpacker *unpacker, const char *problem)
{
	unpacker->problem = unpacker->problem ?: problem;
	stream_close(&unpacker->stream);
}

bool unpacker_is_cut(const struct unpacker *unpacker)
{
	return !unpacker->problem && (unpacker->inside_block || stream_ready(&unpacker->stream));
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
