// SPDX-License-Identifier: GPL-2.0
#include "format/unpack.h"

#include "base/alloc.h"
#include "base/cursor.h"

#define ZSTD_BLOCK_HEADER_SIZE 3
#define FULL_RECORD_SIZE       (UINT16_MAX - 2 * sizeof(u64)) /* perf's releases differ a little */

bool payload_of(const void *record, struct payload *payload)
{
	struct perf_event_header header = record_header_at(record, false);
	struct cursor c = cursor_over(record + sizeof(header), header.size - sizeof(header), false);
	u64 size = header.type == RECORD_COMPRESSED2 ? cursor_u64(&c) : cursor_left(&c);
	const void *data = cursor_bytes(&c, size);

	payload->input = data;
	payload->left = data ? size : 0;
	return data;
}

/* A call that fails loses all its output, so each gets one block at most. */
size_t payload_step(struct decompressor *zstd, struct payload *payload, void *to, size_t size)
{
	size_t offered = payload->output_waits ? 0 : min(payload->left, payload->wanted ?: 1);
	struct codec_buffers buffers = { payload->input, to, offered, size };
	struct codec_step step = decompressor_step(zstd, &buffers);

	payload->input = buffers.in;
	payload->left -= offered - buffers.in_left;
	payload->wanted = step.wanted;
	payload->problem = step.problem;
	payload->output_waits = !step.ended && !buffers.out_left;
	payload->inside_block = !step.ended && step.wanted != ZSTD_BLOCK_HEADER_SIZE;
	return size - buffers.out_left;
}

static ssize_t fill_from_payload(struct buffer *buffer, void *to, size_t size)
{
	struct unpacker *unpacker = container_of(buffer, struct unpacker, buffer);
	size_t given = 0;

	if (unpacker->problem)
		return 0;
	if (unpacker->ready != unpacker->ready_end) {
		given = min_t(size_t, size, unpacker->ready_end - unpacker->ready);
		memcpy(to, unpacker->ready, given);
		unpacker->ready += given;
	}
	while (!given && payload_has_more(&unpacker->payload))
		given = payload_step(unpacker->zstd, &unpacker->payload, to, size);
	if (unpacker->ready == unpacker->ready_end)
		unpacker->problem = unpacker->payload.problem;
	if (given && expands_too_far(unpacker->expansion, given))
		unpacker->problem = LIMIT_EXPANSION_TEXT;
	return (ssize_t)given;
}

struct unpacker *unpacker_new(struct chunks *chunks, struct expansion *expansion)
{
	struct unpacker *unpacker = xcalloc(1, sizeof(*unpacker));

	unpacker->buffer.fill = fill_from_payload;
	unpacker->buffer.chunks = chunks;
	unpacker->expansion = expansion;
	unpacker->zstd = decompressor_new(CODEC_ZSTD);
	return unpacker;
}

void unpacker_feed_bytes(struct unpacker *unpacker, struct chunk *chunk, const void *data,
			 size_t size, u64 offset)
{
	const struct unpacked *ahead = unpacker_take_ahead(unpacker);

	chunk_get(chunk);
	chunk_put(unpacker->input_chunk);
	unpacker->input_chunk = chunk;
	unpacker->payload.input = data;
	unpacker->payload.left = size;
	unpacker->payload.wanted = 0;
	unpacker->offset = offset;
	unpacker->full_until = 0;
	unpacker->busy = true;
	if (ahead) {
		unpacker->payload = ahead->state;
		unpacker->ready = unpacker->ahead.bytes + ahead->start;
		unpacker->ready_end = unpacker->ahead.bytes + ahead->end;
	}
}

void unpacker_feed(struct unpacker *unpacker, const struct stored_record *record)
{
	struct payload payload;
	bool fits = payload_of(record->header, &payload);
	u16 size = record_header_at(record->header, false).size;

	unpacker_feed_bytes(unpacker, record->chunk, payload.input, payload.left, record->offset);
	unpacker->full_until = size >= FULL_RECORD_SIZE ? record->offset + size : 0;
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
	decompressor_free(unpacker->zstd);
	free(unpacker);
}
