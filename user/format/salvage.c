// SPDX-License-Identifier: GPL-2.0
#include "format/salvage.h"

#include "format/unpack.h"

#define HEADER_SIZE sizeof(struct perf_event_header)
/* This many plausible records in a row are not chance, and they fit a chunk. */
#define RESUME_RECORDS 3
/* Every known producer numbers its types below this. Text always gives a larger one. */
#define TYPE_LIMIT 0x10000
#define DISK_BLOCK 512

/* The header @at bytes into the buffer, in this machine's byte order. */
static bool peek(const struct recording *rec, struct buffer *buffer, size_t at,
		 struct perf_event_header *header)
{
	if (!buffer_need(buffer, at + HEADER_SIZE))
		return false;
	*header = record_header_at(buffer->at + at, rec->swapped);
	return true;
}

static bool is_plausible(const struct perf_event_header *header)
{
	if (!record_type_known(header->type) || header->size < record_fixed_size(header->type))
		return false;
	if (header->type == RECORD_FINISHED_ROUND)
		return header->size == HEADER_SIZE;
	return header->type >= RECORD_TOOL_START || header->size % sizeof(u64) == 0;
}

/* Whether @count records, or fewer and then the end, begin @at bytes into the buffer. */
static bool records_at(const struct recording *rec, struct buffer *buffer, size_t at, int count)
{
	struct perf_event_header header;

	for (; count; count--, at += header.size) {
		if (!peek(rec, buffer, at, &header))
			return at && buffer_ready(buffer) == at;
		if (!is_plausible(&header))
			return false;
	}
	return true;
}

bool salvage_is_record(const struct recording *rec, struct buffer *buffer)
{
	struct perf_event_header header = record_header_at(buffer->at, rec->swapped);

	if (!header.type)
		return false;
	return header.type < TYPE_LIMIT ||
	       (header.size % sizeof(u64) == 0 && records_at(rec, buffer, header.size, 1));
}

void salvage_skip(struct member *member)
{
	struct buffer *buffer = &member->buffer;
	struct recording *rec = member->rec;
	u64 start = buffer->offset, zeros = 0, size;

	do {
		zeros += !*buffer->at;
		buffer_advance(buffer, 1);
	} while (buffer_need(buffer, 1) && !records_at(rec, buffer, 0, RESUME_RECORDS));

	size = buffer->offset - start;
	if (rec->is_pipe && !zeros) {
		recording_fault(rec, RULE_STRAY_TEXT, start,
				"skipped %llu bytes of text, such as a job's own output", size);
		return;
	}
	recording_fault(rec, RULE_FRAMING, start, "%s for %llu bytes, %s",
			zeros == size ? "zeros have replaced the records" :
					"there are no valid records",
			size, buffer_ready(buffer) ? "after which they resume" : "up to the end");
	if (member->unpacker && buffer_ready(buffer) && !member->unpacker->problem)
		unpacker_give_up(member->unpacker, "an earlier part of it is missing");
}

/* Whether a field that is never 0 starts at or after @from. */
static bool has_vital_field(const struct perf_event_header *header, const struct event *event,
			    size_t from)
{
	static const enum fixed_field vital[] = { FIELD_ID, FIELD_IP, FIELD_TIME, FIELD_PERIOD };

	for (size_t i = 0; i < ARRAY_SIZE(vital); i++) {
		size_t back = event->layout.in_trailer[vital[i]];

		if (header->type == PERF_RECORD_SAMPLE ? event->layout.in_sample[vital[i]] >= from :
							 back && header->size - back >= from)
			return true;
	}
	return false;
}

/*
 * Many records end in zeros of their own, so this takes evidence: the run covers a field that is
 * never 0, the end of a call chain, or the start of a disk block, which is the unit that gets lost.
 */
bool salvage_is_torn(const struct recording *rec, const struct stored_record *record)
{
	const struct perf_event_header *header = record->header;
	const struct event *event = events_by_record(&rec->events, header);
	u64 after_chain = ~(u64)(PERF_SAMPLE_RAW - 1) & ~(u64)PERF_SAMPLE_IDENTIFIER;
	size_t from = header->size;

	while (from >= HEADER_SIZE + sizeof(u64) &&
	       !load_u64((const u8 *)header + from - sizeof(u64)))
		from -= sizeof(u64);
	if (from == header->size)
		return false;
	if (!event || has_vital_field(header, event, from))
		return true;
	if (header->type == PERF_RECORD_SAMPLE && event_has(event, PERF_SAMPLE_CALLCHAIN) &&
	    !event_has(event, after_chain))
		return true;
	return ALIGN(record->offset + from, DISK_BLOCK) < record->offset + header->size;
}

/* One byte may as well be the start of a header. */
static bool is_stray_text(const struct buffer *buffer)
{
	size_t left = buffer_ready(buffer);

	return left && !memchr(buffer->at, 0, left) &&
	       (left > 1 || !record_type_known(*buffer->at));
}

/* The part of a COMPRESSED record that is there may hold whole blocks. */
static void unpack_remains(struct member *member)
{
	struct buffer *buffer = &member->buffer;
	struct perf_event_header header;
	size_t skip;

	if (!peek(member->rec, buffer, 0, &header) || !record_type_compressed(header.type))
		return;
	skip = record_fixed_size(header.type);
	if (buffer_ready(buffer) <= skip)
		return;
	if (!member->unpacker)
		member->unpacker = unpacker_new(buffer->chunks, &member->rec->expansion);
	unpacker_feed_bytes(member->unpacker, buffer->chunk, buffer->at + skip,
			    buffer_ready(buffer) - skip, buffer->offset);
}

/*
 * perf keeps what did not fit its last COMPRESSED record for a next write, which never comes. A
 * stream without a stated size shows that its writer went on by a record after that one.
 */
static bool was_left_unflushed(const struct member *member)
{
	u64 end = member->unpacker->full_until;

	return end && (member->end != MEMBER_OPEN_END || member->rec->is_directory ||
		       member->buffer.offset > end);
}

static void note_unfinished_stream(struct member *member)
{
	if (was_left_unflushed(member))
		recording_fault(
			member->rec, RULE_UNFLUSHED, member->unpacker->offset,
			"the last records are lost, since perf record -z did not write the end of its last block; to avoid that, record with a smaller -m or without -z");
	else
		recording_fault(member->rec, RULE_CUT, member->unpacker->offset,
				"the compressed stream is cut off after this record");
}

void salvage_end(struct member *member)
{
	u64 expected = member->end == MEMBER_OPEN_END ? member->size : member->end;
	struct buffer *buffer = &member->buffer;
	struct recording *rec = member->rec;

	if (rec->is_pipe && is_stray_text(buffer))
		salvage_skip(member);
	if (member_check_source(member)) {
		/* That is the cause of whatever else is missing. */
	} else if (member->position < expected) {
		recording_fault(
			rec, RULE_CUT, buffer->offset,
			"the file is cut off: %llu bytes of records are missing from here on",
			expected - buffer->offset);
	} else if (rec->is_pipe && buffer_ready(buffer) == 1 && *buffer->at == '\n') {
		recording_fault(
			rec, RULE_CUT, buffer->offset,
			"a record is cut off after its first byte, unless a newline was added");
	} else if (buffer_ready(buffer)) {
		recording_fault(
			rec, RULE_CUT, buffer->offset,
			"the last record is cut off after %zu bytes; all that followed it is missing",
			buffer_ready(buffer));
	} else if (member->unpacker && unpacker_is_cut(member->unpacker)) {
		note_unfinished_stream(member);
	} else if (!rec->events.list.n) {
		recording_fault(
			rec, RULE_CUT, buffer->offset,
			"the stream ends before it describes any event; did the recorder fail?");
	}
	unpack_remains(member);
}

/*
 * perf puts the first feature right after the table, where it may have left room for more entries.
 */
static bool is_feature_table(const struct member *member, u32 count)
{
	struct cursor c = cursor_over(member->buffer.at, sizeof(u64), member->rec->swapped);
	u64 distance = cursor_u64(&c) - member->buffer.offset;

	return distance >= count * sizeof(struct file_section) &&
	       distance <= FEATURE_BITS * sizeof(struct file_section) &&
	       distance % sizeof(struct file_section) == 0;
}

u64 salvage_find_features(struct member *member, u64 start, u32 count)
{
	struct buffer *buffer = &member->buffer;
	struct perf_event_header header;

	member_seek(member, start, max(member->size, start));
	while (count && peek(member->rec, buffer, 0, &header)) {
		struct cursor body;
		u64 trace_size;

		if (!record_type_known(header.type) && is_feature_table(member, count))
			return buffer->offset;
		if (header.size < HEADER_SIZE || !buffer_need(buffer, header.size))
			break;
		body = cursor_over(buffer->at + HEADER_SIZE, header.size - HEADER_SIZE,
				   member->rec->swapped);
		trace_size = header.type == RECORD_AUXTRACE ? cursor_u64(&body) : 0;
		buffer_advance(buffer, header.size);
		buffer_take(buffer, trace_size, NULL);
	}
	return 0;
}
