// SPDX-License-Identifier: GPL-2.0
/* Unpacking the payloads of the next round on the pool, while the last one is being delivered. */
#include <unistd.h>

#include "format/unpack.h"

#define PACKED_MAX	(2 << 20)
#define UNPACKED_MAX	(8 << 20)
#define UNPACKED_ENOUGH (1 << 20)
#define READ_STEP	(128 << 10)

/* Makes ->packed hold @size bytes, if they fit and the file has them. */
static bool read_up_to(struct unpack_ahead *ahead, size_t size)
{
	u64 limit = min_t(u64, ahead->end - ahead->offset, PACKED_MAX);

	while (ahead->packed_size < size) {
		ssize_t got = pread(ahead->fd, ahead->packed + ahead->packed_size,
				    min_t(u64, limit - ahead->packed_size, READ_STEP),
				    (off_t)(ahead->offset + ahead->packed_size));

		if (got <= 0)
			return false;
		ahead->packed_size += got;
	}
	return true;
}

/* Steps to the end of the next whole COMPRESSED record; with @past_rounds, over rounds too. */
static bool next_payload(struct unpack_ahead *ahead, size_t *at, bool past_rounds,
			 struct payload *payload)
{
	struct perf_event_header header;
	const u8 *record;

	do {
		record = ahead->packed + *at;
		if (!read_up_to(ahead, *at + sizeof(header)))
			return false;
		header = record_header_at(record, false);
		*at += header.size;
	} while (past_rounds && header.type == RECORD_FINISHED_ROUND &&
		 header.size == sizeof(header));
	return record_type_compressed(header.type) && header.size >= sizeof(header) &&
	       read_up_to(ahead, *at) && payload_of(record, payload) && payload->left;
}

static void unpack_payloads(struct task *task)
{
	struct unpacker *unpacker = container_of(task, struct unpacker, ahead.task);
	struct unpack_ahead *ahead = &unpacker->ahead;
	struct unpacked payload = {};
	size_t at = 0;

	while (payload.end < UNPACKED_MAX && !payload.state.problem &&
	       next_payload(ahead, &at, payload.end < UNPACKED_ENOUGH, &payload.state)) {
		payload.start = payload.end;
		while (payload.end < UNPACKED_MAX && payload_has_more(&payload.state))
			payload.end += payload_step(unpacker->zstd, &payload.state,
						    ahead->bytes + payload.end,
						    UNPACKED_MAX - payload.end);
		vec_push(&ahead->payloads, payload);
	}
}

void unpacker_look_ahead(struct unpacker *unpacker, struct pool *pool, int fd, u64 offset, u64 end)
{
	struct unpack_ahead *ahead = &unpacker->ahead;

	if (unpacker->problem || unpacker->busy || ahead->pool)
		return;
	if (!ahead->bytes) {
		ahead->packed = xmalloc(PACKED_MAX);
		ahead->bytes = xmalloc(UNPACKED_MAX);
	}
	ahead->pool = pool;
	ahead->fd = fd;
	ahead->offset = offset;
	ahead->end = end;
	ahead->packed_size = 0;
	ahead->payloads.n = 0;
	ahead->next = 0;
	pool_submit(pool, &ahead->task, RANK_LEAF, unpack_payloads);
}

const struct unpacked *unpacker_take_ahead(struct unpacker *unpacker)
{
	struct unpack_ahead *ahead = &unpacker->ahead;

	if (!ahead->pool)
		return NULL;
	pool_wait(ahead->pool, &ahead->task);
	if (ahead->next + 1 >= ahead->payloads.n)
		ahead->pool = NULL;
	return ahead->payloads.n ? &ahead->payloads.v[ahead->next++] : NULL;
}

void unpacker_stop_ahead(struct unpacker *unpacker)
{
	struct unpack_ahead *ahead = &unpacker->ahead;

	if (ahead->pool)
		pool_cancel(ahead->pool, &ahead->task);
	free(ahead->packed);
	free(ahead->bytes);
	vec_free(&ahead->payloads);
	*ahead = (struct unpack_ahead){};
}
