// SPDX-License-Identifier: GPL-2.0
/* The writer's entry points, compression and pipe mode. */
#include <errno.h>
#include <zstd.h>

#include "base/file.h"
#include "format/write.h"

#define RECORD_SIZE_LIMIT 65528
/* Flushed on its own, this much input fits one record even if it does not shrink. */
#define PACK_STEP 60000
/* What a reader sets aside for unpacking one record. */
#define UNPACK_BUFFER_SIZE (128 << 10)
#define COMPRESSION_ZSTD   1
/* perf 6.12 takes this much of an ATTR record as the attr, even if ids come sooner. */
#define PIPE_ATTR_SIZE 136

static int write_failed(const struct writer *writer, struct error *err)
{
	return fail_errno(err, "cannot write %s", writer->plan.name ?: "the recording");
}

static void describe_compression(const struct writer *writer, struct write_features *features)
{
	struct text *out = &features->body[FEATURE_COMPRESSED];
	u64 packed = max(writer->packed_bytes, 1ULL);

	if (!writer->zstd)
		return;
	out->n = 0;
	emit_u32(out, 0); /* version */
	emit_u32(out, COMPRESSION_ZSTD);
	emit_u32(out, writer->plan.zstd_level);
	emit_u32(out, (writer->plain_bytes + packed / 2) / packed);
	emit_u32(out, UNPACK_BUFFER_SIZE);
}

static int emit_pipe_attr(struct text *out, const struct write_event *event, u32 attr_size,
			  struct error *err)
{
	u32 size = max_t(u32, attr_size, PIPE_ATTR_SIZE);
	struct perf_event_header header = { .type = RECORD_ATTR };
	size_t total = sizeof(header) + size + event->nr_ids * sizeof(u64);

	if (total > RECORD_SIZE_LIMIT)
		return fail(err, "an event with %zu ids does not fit a pipe; write to a file",
			    event->nr_ids);
	header.size = total;
	text_put(out, &header, sizeof(header));
	emit_attr(out, event, attr_size, size);
	text_put(out, event->ids, event->nr_ids * sizeof(u64));
	return 0;
}

/* A feature that is too long for a record is left out. */
static void emit_pipe_feature(struct text *out, u64 feature, const struct text *body)
{
	struct feature_record record = { .header.type = RECORD_FEATURE, .feature = feature };
	size_t padded = ALIGN(body->n, sizeof(u64));

	if (sizeof(record) + padded > RECORD_SIZE_LIMIT)
		return;
	record.header.size = sizeof(record) + padded;
	text_put(out, &record, sizeof(record));
	text_put(out, body->v, body->n);
	text_repeat(out, '\0', (int)(padded - body->n));
}

static void emit_pipe_tracing_data(struct text *out, const struct text *body)
{
	struct tracing_data_record record = {
		.header.type = RECORD_TRACING_DATA,
		.header.size = ALIGN(sizeof(record), sizeof(u64)),
		.size = ALIGN(body->n, sizeof(u64)),
	};

	text_put(out, &record, sizeof(record));
	text_repeat(out, '\0', (int)(record.header.size - sizeof(record)));
	text_put(out, body->v, body->n);
	text_repeat(out, '\0', (int)(record.size - body->n));
}

static void emit_pipe_name(struct text *out, const struct write_event *event)
{
	struct event_update_record record = {
		.header.type = RECORD_EVENT_UPDATE,
		.type = EVENT_UPDATE_NAME,
	};

	if (!event->name || !event->nr_ids)
		return;
	record.id = event->ids[0];
	emit_record(out, &record, sizeof(record), event->name, NULL);
}

static int emit_pipe_head(struct text *out, const struct write_plan *plan,
			  const struct write_features *features, struct error *err)
{
	struct pipe_header header = { .magic = FILE_MAGIC, .size = sizeof(header) };

	text_put(out, &header, sizeof(header));
	for (size_t i = 0; i < plan->nr_events; i++) {
		if (emit_pipe_attr(out, &plan->events[i], plan->attr_size, err))
			return -1;
	}
	/* The two features before this one have record types of their own. */
	for (u64 feature = FEATURE_HOSTNAME; feature < FEATURE_END; feature++) {
		if (features->body[feature].n)
			emit_pipe_feature(out, feature, &features->body[feature]);
	}
	emit_pipe_feature(out, FEATURE_END, &(struct text){});
	if (features->body[FEATURE_TRACING_DATA].n)
		emit_pipe_tracing_data(out, &features->body[FEATURE_TRACING_DATA]);
	for (size_t i = 0; i < plan->nr_events; i++)
		emit_pipe_name(out, &plan->events[i]);
	return 0;
}

static int put_out(struct writer *writer, struct text *out, struct error *err)
{
	int ret;

	if (!out->n)
		return 0;
	if (writer->plan.pipe) {
		ret = write_all(writer->plan.fd, out->v, out->n);
		writer->written += ret ? 0 : out->n;
	} else {
		ret = write_file_records(writer, out);
	}
	out->n = 0;
	return ret ? write_failed(writer, err) : 0;
}

int writer_start(struct writer *writer, const struct write_plan *plan,
		 struct write_features *features, struct error *err)
{
	*writer = (struct writer){ .plan = *plan };
	if (plan->zstd_level) {
		writer->zstd = ZSTD_createCCtx();
		if (!writer->zstd ||
		    ZSTD_isError(ZSTD_CCtx_setParameter(writer->zstd, ZSTD_c_compressionLevel,
							plan->zstd_level)))
			return fail(err, "cannot set up zstd at level %d", plan->zstd_level);
	}
	describe_compression(writer, features);
	if (!plan->pipe)
		return write_file_head(writer, features) ? write_failed(writer, err) : 0;
	writer->has_formats = features->body[FEATURE_TRACING_DATA].n;
	if (emit_pipe_head(&writer->records, plan, features, err))
		return -1;
	return put_out(writer, &writer->records, err);
}

static void emit_more_formats(struct text *out, const struct text *body)
{
	struct formats_record piece = { .header.type = RECORD_EVENT_UPDATE,
					.type = EVENT_UPDATE_FORMATS };

	for (size_t at = 0; at < body->n; at += piece.size) {
		piece.size = min(body->n - at, RECORD_SIZE_LIMIT - sizeof(piece));
		piece.is_last = at + piece.size == body->n;
		piece.header.size = sizeof(piece) + ALIGN(piece.size, sizeof(u64));
		text_put(out, &piece, sizeof(piece));
		text_put(out, body->v + at, piece.size);
		text_repeat(out, '\0', (int)(-piece.size % sizeof(u64)));
	}
}

static int put_pipe_events(struct writer *writer, size_t first,
			   const struct write_features *features, struct error *err)
{
	const struct write_plan *plan = &writer->plan;
	struct text out = {};
	int ret = 0;

	for (size_t i = first; i < plan->nr_events && !ret; i++) {
		const size_t type_at = out.n + sizeof(struct perf_event_header);

		ret = emit_pipe_attr(&out, &plan->events[i], plan->attr_size, err);
		if (!ret && writer->has_formats)
			memcpy(out.v + type_at, &(u32){ ATTR_TYPE_LATE_TRACEPOINT }, sizeof(u32));
	}
	if (writer->has_formats)
		emit_more_formats(&out, &features->body[FEATURE_TRACING_DATA]);
	else
		emit_pipe_tracing_data(&out, &features->body[FEATURE_TRACING_DATA]);
	writer->has_formats = true;
	for (size_t i = first; i < plan->nr_events; i++)
		emit_pipe_name(&out, &plan->events[i]);
	ret = ret ?: put_out(writer, &out, err);
	text_free(&out);
	return ret;
}

int writer_add_events(struct writer *writer, const struct write_event *events, size_t nr_events,
		      const struct write_features *features, struct error *err)
{
	const size_t first = writer->plan.nr_events;

	writer->plan.events = events;
	writer->plan.nr_events = nr_events;
	if (writer->plan.pipe)
		return put_pipe_events(writer, first, features, err);
	return write_file_new_head(writer, features) ? write_failed(writer, err) : 0;
}

/* The payloads of all COMPRESSED records form one zstd stream, which is never ended. */
static int pack(struct writer *writer, const char *data, size_t size, struct error *err)
{
	struct perf_event_header header = { .type = RECORD_COMPRESSED };
	char *record = text_room(&writer->packed, RECORD_SIZE_LIMIT);
	ZSTD_outBuffer out = { .dst = record, .size = RECORD_SIZE_LIMIT, .pos = sizeof(header) };
	ZSTD_inBuffer in = { .src = data, .size = size };
	size_t left = ZSTD_compressStream2(writer->zstd, &out, &in, ZSTD_e_flush);

	if (left)
		return fail(err, "cannot compress the recording: %s",
			    ZSTD_isError(left) ? ZSTD_getErrorName(left) : "a block grew too long");
	header.size = out.pos;
	memcpy(record, &header, sizeof(header));
	writer->packed.n += out.pos;
	writer->plain_bytes += size;
	writer->packed_bytes += out.pos;
	return 0;
}

static int flush(struct writer *writer, bool end_round, struct error *err)
{
	struct perf_event_header round = { .type = RECORD_FINISHED_ROUND, .size = sizeof(round) };
	struct text *records = &writer->records, *out = records;

	if (writer->zstd) {
		for (size_t at = 0; at < records->n; at += PACK_STEP) {
			if (pack(writer, records->v + at, min_t(size_t, records->n - at, PACK_STEP),
				 err))
				return -1;
		}
		records->n = 0;
		out = &writer->packed;
	}
	if (end_round)
		text_put(out, &round, sizeof(round));
	return put_out(writer, out, err);
}

int writer_flush(struct writer *writer, struct error *err)
{
	return flush(writer, false, err);
}

int writer_end_round(struct writer *writer, struct error *err)
{
	return flush(writer, true, err);
}

int writer_finish(struct writer *writer, struct write_features *features, struct error *err)
{
	if (writer_flush(writer, err))
		return -1;
	if (writer->plan.pipe)
		return 0;
	describe_compression(writer, features);
	return write_file_tail(writer, features) ? write_failed(writer, err) : 0;
}

void writer_free(struct writer *writer)
{
	ZSTD_freeCCtx(writer->zstd);
	writer->zstd = NULL;
	text_free(&writer->records);
	text_free(&writer->packed);
	text_free(&writer->early_table);
}
