// SPDX-License-Identifier: GPL-2.0
#include "format/unpack.h"

#include "base/alloc.h"
#include "base/cursor.h"

#define ZSTD_BLOCK_HEADER_SIZE 3

bool payload_of(const void *record, ZSTD_inBuffer *input)
{
	struct perf_event_header header = record_header_at(record, false);
	struct cursor c = cursor_over(record + sizeof(header), header.size - sizeof(header), false);
	u64 size = header.type == RECORD_COMPRESSED2 ? cursor_u64(&c) : cursor_left(&c);
	const void *data = cursor_bytes(&c, size);

	*input = (ZSTD_inBuffer){ data, data ? size : 0, 0 };
	return data;
}

/* A call that fails loses all its output, so each gets one block at most. */
void payload_step(ZSTD_DStream *zstd, struct payload *payload, ZSTD_outBuffer *output)
{
	ZSTD_inBuffer part = payload->input;
	size_t ret;

	part.size = min(part.size, part.pos + (payload->output_waits ? 0 : payload->wanted ?: 1));
	ret = ZSTD_decompressStream(zstd, output, &part);
	payload->input.pos = part.pos;
	payload->wanted = ZSTD_isError(ret) ? 0 : ret;
	if (ZSTD_isError(ret))
		payload->problem = ZSTD_getErrorName(ret);
	payload->output_waits = ret && output->pos == output->size;
	payload->inside_block = ret && ret != ZSTD_BLOCK_HEADER_SIZE;
}

static ssize_t fill_from_payload(struct buffer *buffer, void *to, size_t size)
{
	struct unpacker *unpacker = container_of(buffer, struct unpacker, buffer);
	ZSTD_outBuffer output = { to, size, 0 };

	if (unpacker->problem)
		return 0;
	if (unpacker->ready != unpacker->ready_end) {
		output.pos = min_t(size_t, size, unpacker->ready_end - unpacker->ready);
		memcpy(to, unpacker->ready, output.pos);
		unpacker->ready += output.pos;
	}
	while (!output.pos && payload_has_more(&unpacker->payload))
		payload_step(unpacker->zstd, &unpacker->payload, &output);
	if (unpacker->ready == unpacker->ready_end)
		unpacker->problem = unpacker->payload.problem;
	if (output.pos && expands_too_far(unpacker->expansion, output.pos))
		unpacker->problem = LIMIT_EXPANSION_TEXT;
	return (ssize_t)output.pos;
}

struct unpacker *unpacker_new(struct chunks *chunks, struct expansion *expansion)
{
	struct unpacker *unpacker = xcalloc(1, sizeof(*unpacker));

	unpacker->buffer.fill = fill_from_payload;
	unpacker->buffer.chunks = chunks;
	unpacker->expansion = expansion;
	unpacker->zstd = ZSTD_createDStream();
	if (!unpacker->zstd)
		unpacker->problem = "out of memory";
	return unpacker;
}

void unpacker_feed_bytes(struct unpacker *unpacker, struct chunk *chunk, const void *data,
			 size_t size, u64 offset)
{
	const struct unpacked *ahead = unpacker_take_ahead(unpacker);

	chunk_get(chunk);
	chunk_put(unpacker->input_chunk);
	unpacker->input_chunk = chunk;
	unpacker->payload.input = (ZSTD_inBuffer){ data, size, 0 };
	unpacker->payload.wanted = 0;
	unpacker->offset = offset;
	unpacker->busy = true;
	if (ahead) {
		unpacker->payload = ahead->state;
		unpacker->ready = unpacker->ahead.bytes + ahead->start;
		unpacker->ready_end = unpacker->ahead.bytes + ahead->end;
	}
}

void unpacker_feed(struct unpacker *unpacker, const struct stored_record *record)
{
	ZSTD_inBuffer input;
	bool fits = payload_of(record->header, &input);

	unpacker_feed_bytes(unpacker, record->chunk, input.src, input.size, record->offset);
	if (!fits)
		unpacker_give_up(unpacker, "a payload is larger than its record");
}

void unpacker_give_up(struct unpacker *unpacker, const char *problem)
{
	unpacker->problem = unpacker->problem ?: problem;
	buffer_close(&unpacker->buffer);
}

bool unpacker_is_cut(const struct unpacker *unpacker)
{
	return !unpacker->problem &&
	       (unpacker->payload.inside_block || buffer_ready(&unpacker->buffer));
}

void unpacker_free(struct unpacker *unpacker)
{
	if (!unpacker)
		return;
	buffer_close(&unpacker->buffer);
	chunk_put(unpacker->input_chunk);
	unpacker_stop_ahead(unpacker);
	ZSTD_freeDStream(unpacker->zstd);
	free(unpacker);
}
