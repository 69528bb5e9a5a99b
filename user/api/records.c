// SPDX-License-Identifier: GPL-2.0
/* The records, in the order in which they were written. */
#include "api/reader.h"

struct perfx_record {
	const struct perf_event_header *header;
	u64 offset;
	const struct perfx_event *event;
};

struct record_pass {
	struct perfx_reader *reader;
	VEC(struct perfx_record) early; /* copies of those that were read with a pipe's header */
	size_t handed_out; /* of those */
	struct perfx_record current;
};

static bool keep_early(void *context, const struct record *record)
{
	const struct perf_event_header *header = record->stored.header;
	struct record_pass *pass = context;

	vec_push(&pass->early,
		 ((struct perfx_record){ arena_copy(&pass->reader->arena, header, header->size),
					 .offset = record->stored.offset }));
	return true;
}

void reader_read_header(struct perfx_reader *reader)
{
	struct record_pass *pass = xcalloc(1, sizeof(*pass));

	reader->records = pass;
	pass->reader = reader;
	stream_read_header(&reader->stream, &(struct consumer){ pass, .before = keep_early });
}

static void read_record(struct perfx_reader *reader, void *context __maybe_unused)
{
	struct record_pass *pass = reader->records;
	struct stream *stream = &reader->stream;
	struct record record;
	const struct event *event = NULL;

	if (!reader_may_read(reader, READER_AT_RECORDS))
		return;
	if (filter_is_active(stream->filter) || reader->options.event || reader->waits) {
		reader_refuse(reader, "records cannot be filtered; read samples, or set no filter");
		return;
	}
	reader->state = READER_AT_RECORDS;
	pass->current = (struct perfx_record){};
	if (pass->handed_out < pass->early.n) {
		pass->current = pass->early.v[pass->handed_out++];
		return;
	}
	if (reader->has_ended || !recording_next(&stream->rec, &record.stored)) {
		if (!reader->has_ended)
			reader_conclude(reader);
		reader_tell_verdict(reader);
		return;
	}
	record.type = record.stored.header->type;
	record.misc = record.stored.header->misc;
	stream_note_record(stream, &record);
	reader_follow_header(reader, record.type);
	if (record.type < RECORD_TOOL_START && reader->events.n) {
		event = events_by_record(&stream->rec.events, record.stored.header);
		if (!event)
			recording_skip_undecodable(&stream->rec, &record.stored);
	}
	pass->current = (struct perfx_record){ record.stored.header, record.stored.offset,
					       event ? reader->events.v[event->index] : NULL };
}

const struct perfx_record *perfx_next_record(struct perfx_reader *reader)
{
	if (reader_run(reader, read_record, NULL) || !reader->records->current.header)
		return NULL;
	return &reader->records->current;
}

const struct perf_event_header *perfx_record_header(const struct perfx_record *record)
{
	return record->header;
}

const char *perfx_record_name(const struct perfx_record *record)
{
	return record_type_name(record->header->type);
}

uint64_t perfx_record_offset(const struct perfx_record *record)
{
	return record->offset;
}

const struct perfx_event *perfx_record_event(const struct perfx_record *record)
{
	return record->event;
}
