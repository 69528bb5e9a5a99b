// SPDX-License-Identifier: GPL-2.0
/*
 * A file lists its events ahead of its records, but a pipe may bring another at any time. So the
 * records of a pipe wait in a scratch file, and those of a file go straight to the writer.
 */
#include "diagnose/repair.h"

#include <unistd.h>

#include "base/file.h"
#include "format/decode.h"

#define BATCH_SIZE (1 << 20)

struct repair {
	struct recording *rec;
	struct repair_result *result;
	struct writer writer;
	struct write_features features;
	VEC(struct write_event) events;
	struct text batch, aux_trace;
	const char *name;
	int fd, scratch;
	u64 scratch_size;
};

static int scratch_failed(struct error *err)
{
	error_set_errno(err, "cannot keep the records in a temporary file");
	error_append(err, "; set TMPDIR to a folder with enough space");
	return -1;
}

/* The smallest size that serves, since perf refuses an attr larger than its own. */
static u32 attr_size(const struct events *events)
{
	u32 size = PERF_ATTR_SIZE_VER0;

	vec_for_each(event, &events->list) {
		for (u32 at = size; at < ATTR_SIZE_KNOWN; at += sizeof(u64)) {
			if (at < (*event)->attr.size || load_u64((*event)->attr_bytes + at))
				size = at + sizeof(u64);
		}
	}
	return size;
}

static int start_file(struct repair *repair, struct error *err)
{
	const struct events *events = &repair->rec->events;
	struct write_plan plan = { .fd = repair->fd,
				   .name = repair->name,
				   .attr_size = attr_size(events) };

	if (!events->list.n)
		return fail(err, "%s describes no event, so there is nothing to save",
			    repair->rec->path);
	vec_for_each(each, &events->list) {
		const struct event *event = *each;

		vec_push(&repair->events, ((struct write_event){ event->attr_bytes, NULL,
								 event->ids.v, event->ids.n }));
	}
	plan.events = repair->events.v;
	plan.nr_events = repair->events.n;
	return writer_start(&repair->writer, &plan, &repair->features, err);
}

static int flush_batch(struct repair *repair, struct error *err)
{
	struct text *batch = &repair->batch;
	int ret;

	if (repair->scratch < 0) {
		swap(repair->writer.records, *batch);
		return writer_flush(&repair->writer, err);
	}
	ret = write_all(repair->scratch, batch->v, batch->n);
	repair->scratch_size += batch->n;
	batch->n = 0;
	return ret ? scratch_failed(err) : 0;
}

static int copy_scratch(struct repair *repair, struct error *err)
{
	struct text *records = &repair->writer.records;

	for (u64 at = 0; at < repair->scratch_size;) {
		ssize_t got = pread(repair->scratch, text_room(records, BATCH_SIZE), BATCH_SIZE,
				    (off_t)at);

		if (got <= 0)
			return scratch_failed(err);
		records->n = got;
		at += got;
		if (writer_flush(&repair->writer, err))
			return -1;
	}
	return 0;
}

static bool lists_known_ids(const struct recording *rec, const struct id_index_record *index)
{
	for (u64 i = 0; i < index->count; i++) {
		if (!table_get(&rec->events.by_id, index->entries[i].id))
			return false;
	}
	return true;
}

static bool keeps_tool_record(const struct repair *repair, const struct perf_event_header *header)
{
	const void *body = header;

	switch (header->type) {
	case RECORD_ATTR:
	case RECORD_EVENT_TYPE:
	case RECORD_TRACING_DATA:
	case RECORD_BUILD_ID:
	case RECORD_FEATURE:
	case RECORD_COMPRESSED:
	case RECORD_COMPRESSED2:
		return false;
	case RECORD_FINISHED_ROUND:
		/* One member's round says nothing about the others. */
		return !repair->rec->is_directory;
	case RECORD_ID_INDEX:
		return lists_known_ids(repair->rec, body);
	case RECORD_EVENT_UPDATE:
		return events_by_id(&repair->rec->events,
				    ((const struct event_update_record *)body)->id);
	case RECORD_AUXTRACE:
		return ((const struct auxtrace_record *)body)->size == repair->aux_trace.n;
	default:
		return true;
	}
}

static bool keeps_record(struct repair *repair, struct record *sample)
{
	struct recording *rec = repair->rec;
	struct event *event;

	if (sample->stored.header->type >= RECORD_TOOL_START)
		return keeps_tool_record(repair, sample->stored.header);
	event = events_by_record(&rec->events, sample->stored.header);
	if (event && record_decode(sample, event))
		return true;
	recording_skip_undecodable(rec, &sample->stored);
	return false;
}

static int copy_records(struct repair *repair, struct error *err)
{
	struct recording *rec = repair->rec;
	struct record sample = {};

	for (; recording_next(rec, &sample.stored); repair->aux_trace.n = 0) {
		const struct perf_event_header *header = sample.stored.header;

		if (!keeps_record(repair, &sample))
			continue;
		text_put(&repair->batch, header, header->size);
		text_put(&repair->batch, repair->aux_trace.v, repair->aux_trace.n);
		repair->result->records++;
		repair->result->samples += header->type == PERF_RECORD_SAMPLE;
		if (repair->batch.n >= BATCH_SIZE && flush_batch(repair, err))
			return -1;
	}
	if (rec->failure.errnum)
		return fail(err, "%s: %s", rec->path, rec->failure.text);
	if (error_is_set(&rec->failure))
		return fail(err, "%s: offset %#llx: %s", rec->path, rec->failure.offset,
			    rec->failure.text);
	return flush_batch(repair, err);
}

static int finish_file(struct repair *repair, struct error *err)
{
	struct perf_event_header round = { .type = RECORD_FINISHED_ROUND, .size = sizeof(round) };
	const struct events *events = &repair->rec->events;

	if (events->list.n != repair->events.n)
		return fail(err, "%s is in file format but has ATTR records, which cannot be saved",
			    repair->rec->path);
	/* perf takes a file without data for an unfinished one. */
	if (!repair->result->records)
		text_put(&repair->writer.records, &round, sizeof(round));
	repair_features(repair->rec, &repair->features, repair->result);
	for (size_t i = 0; i < events->list.n; i++)
		repair->events.v[i].name = event_name(events->list.v[i]);
	emit_event_desc(&repair->features.body[FEATURE_EVENT_DESC], &repair->writer.plan);
	return writer_finish(&repair->writer, &repair->features, err);
}

static int rewrite(struct repair *repair, struct error *err)
{
	if (!repair->rec->is_pipe)
		return start_file(repair, err) ?: copy_records(repair, err);
	repair->scratch = open_scratch();
	if (repair->scratch < 0)
		return scratch_failed(err);
	return copy_records(repair, err) ?: start_file(repair, err) ?: copy_scratch(repair, err);
}

int repair_recording(struct recording *rec, int fd, const char *name, struct repair_result *result,
		     struct error *err)
{
	struct repair repair = {
		.rec = rec, .result = result, .fd = fd, .name = name, .scratch = -1
	};
	int ret;

	*result = (struct repair_result){};
	rec->aux_trace = &repair.aux_trace;
	ret = rewrite(&repair, err) ?: finish_file(&repair, err);
	rec->aux_trace = NULL;
	if (repair.scratch >= 0)
		close(repair.scratch);
	writer_free(&repair.writer);
	write_features_free(&repair.features);
	vec_free(&repair.events);
	text_free(&repair.batch);
	text_free(&repair.aux_trace);
	return ret;
}
