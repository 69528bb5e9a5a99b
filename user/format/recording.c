// SPDX-License-Identifier: GPL-2.0
/* Cutting the members of a recording into records. */
#include "format/recording.h"

#include "format/dialect.h"
#include "format/features.h"
#include "format/read-ahead.h"
#include "format/salvage.h"
#include "format/swap.h"
#include "format/unpack.h"

enum cut {
	CUT_RECORD,
	CUT_BEFORE_ZEROS, /* a record, where the next header is all zeros */
	CUT_DRY,
	CUT_NO_RECORD,
};

/* Records after one of an odd size are unaligned where they lie. */
static void *spill(struct recording *rec, const void *data, size_t size)
{
	void *copy;

	if (!rec->spill || size > CHUNK_SIZE - rec->spill_used) {
		chunk_put(rec->spill);
		rec->spill = chunk_new(&rec->chunks);
		rec->spill_used = 0;
	}
	copy = memcpy(rec->spill->data + rec->spill_used, data, size);
	rec->spill_used += ALIGN(size, sizeof(u64));
	return copy;
}

/* Makes sure of a record of @size bytes, and looks past it unless that could mean waiting. */
static enum cut fetch(const struct member *member, struct buffer *buffer, size_t size)
{
	size_t with_next = size + sizeof(struct perf_event_header);

	if (unlikely(buffer_ready(buffer) < with_next)) {
		buffer_need(buffer, member->seekable ? with_next : size);
		if (buffer_ready(buffer) < size)
			return CUT_DRY;
		if (buffer_ready(buffer) < with_next)
			return member->zeros_follow ? CUT_BEFORE_ZEROS : CUT_RECORD;
	}
	return likely(load_u64(buffer->at + size)) ? CUT_RECORD : CUT_BEFORE_ZEROS;
}

static inline enum cut cut_record(struct member *member, struct buffer *buffer,
				  struct stored_record *record)
{
	struct recording *rec = member->rec;
	struct perf_event_header header, *place;
	enum cut cut;

	if (!buffer_need(buffer, sizeof(header)))
		return CUT_DRY;
	header = record_header_at(buffer->at, rec->swapped);
	if (unlikely(header.size < sizeof(header)) ||
	    (unlikely(!record_type_known(header.type)) && !salvage_is_record(rec, buffer)))
		return CUT_NO_RECORD;
	cut = fetch(member, buffer, header.size);
	if (unlikely(cut == CUT_DRY))
		return cut;

	if (likely((uintptr_t)buffer->at % sizeof(u64) == 0)) {
		place = (void *)buffer->at;
		record->chunk = buffer->chunk;
	} else {
		place = spill(rec, buffer->at, header.size);
		record->chunk = rec->spill;
	}
	if (unlikely(rec->swapped)) {
		*place = header;
		swap_record(place, &rec->events);
	}
	record->header = place;
	record->offset = buffer->offset;
	buffer_advance(buffer, header.size);
	return cut;
}

static bool next_unpacked(struct member *member, struct stored_record *record)
{
	struct unpacker *unpacker = member->unpacker;
	enum cut cut = cut_record(member, &unpacker->buffer, record);

	if (likely(cut == CUT_RECORD || cut == CUT_BEFORE_ZEROS)) {
		record->offset = unpacker->offset;
		return true;
	}
	if (cut == CUT_NO_RECORD)
		unpacker_give_up(unpacker, "it does not hold valid records");
	if (unpacker->problem && !unpacker->problem_told)
		recording_fault(member->rec, RULE_COMPRESSION, unpacker->offset,
				"the compressed records are lost from here on: %s",
				unpacker->problem);
	unpacker->problem_told = unpacker->problem;
	unpacker->busy = false;
	return false;
}

static bool next_plain(struct member *member, struct stored_record *record)
{
	enum cut cut = cut_record(member, &member->buffer, record);

	if (likely(cut == CUT_RECORD))
		return true;
	if (cut == CUT_NO_RECORD) {
		salvage_skip(member);
	} else if (cut == CUT_DRY) {
		member->finished = true;
		salvage_end(member);
	} else if (record->header->type < RECORD_TOOL_START &&
		   salvage_is_torn(member->rec, record)) {
		recording_skip(member->rec, RULE_CUT, record->offset,
			       "zeros have replaced the end of this record");
	} else {
		return true;
	}
	return false;
}

static bool next_member(struct recording *rec)
{
	for (size_t i = 0; i < rec->members.n; i++) {
		rec->turn = (rec->turn + 1) % rec->members.n;
		rec->current = rec->members.v[rec->turn];
		rec->turn_end = rec->current->buffer.offset + MEMBER_TURN;
		if (!rec->current->finished)
			return true;
	}
	return false;
}

static struct buffer *buffer_of(struct member *member, const struct stored_record *record)
{
	return record->was_compressed ? &member->unpacker->buffer : &member->buffer;
}

/* Some records are followed by bytes that their size does not count. */
static bool take_payload(struct member *member, const struct stored_record *record, u64 size,
			 struct text *keep)
{
	struct recording *rec = member->rec;

	chunk_put(rec->held);
	rec->held = chunk_get(record->chunk);
	if (buffer_take(buffer_of(member, record), size, keep))
		return true;
	recording_fault(rec, RULE_CUT, record->offset, "the data after a %s record is cut off",
			record_type_name(record->header->type));
	return false;
}

static void take_tracing_data(struct member *member, const struct stored_record *record)
{
	const struct tracing_data_record *tracing = (const void *)record->header;
	struct text data = {};

	if (take_payload(member, record, tracing->size, &data))
		feature_add(member->rec, FEATURE_TRACING_DATA, data.v, data.n, record->offset);
	text_free(&data);
}

static void take_compressed(struct member *member, const struct stored_record *record)
{
	struct recording *rec = member->rec;

	if (record->was_compressed) {
		recording_fault(rec, RULE_COMPRESSION, record->offset,
				"compressed data holds a COMPRESSED record");
		return;
	}
	if (!member->unpacker) {
		member->unpacker = unpacker_new(&rec->chunks, &rec->expansion);
		feature_check_again(rec, FEATURE_COMPRESSED);
	}
	unpacker_feed(member->unpacker, record);
}

static void take_tool_record(struct member *member, const struct stored_record *record)
{
	const struct auxtrace_record *auxtrace = (const void *)record->header;
	u32 type = record->header->type;

	if (type == RECORD_TRACING_DATA)
		take_tracing_data(member, record);
	else if (type == RECORD_AUXTRACE)
		take_payload(member, record, auxtrace->size, member->rec->aux_trace);
	else if (record_type_compressed(type))
		take_compressed(member, record);
	else
		feature_add_record(member->rec, record);
}

static void take_unknown(struct recording *rec, const struct stored_record *record)
{
	if (!rec->unknown_records++)
		rec->first_unknown_type = record->header->type;
	recording_fault(rec, RULE_UNKNOWN, record->offset, "record type %u is unknown to perf 6.12",
			record->header->type);
}

/* Callers learn of new formats from a TRACING_DATA record, so show them one of perf's. */
static void announce_tracing_data(struct recording *rec, struct stored_record *record)
{
	const struct tracing_data_record standard = {
		.header = { .type = RECORD_TRACING_DATA, .size = sizeof(standard) },
		.size = rec->features[FEATURE_TRACING_DATA].bytes.n,
	};

	record->header = spill(rec, &standard, sizeof(standard));
	record->chunk = rec->spill;
	rec->counts[0]++;
	rec->counts[RECORD_TRACING_DATA]++;
}

/* Returns whether the record is fit to hand out. */
static bool take_other(struct member *member, struct stored_record *record)
{
	struct recording *rec = member->rec;
	u32 type = record->header->type;
	enum dialect dialect;

	if (type >= RECORD_TOOL_START && type != RECORD_FINISHED_ROUND &&
	    !record_type_compressed(type)) {
		hook_call(rec->before_change);
		read_ahead_settle(member->ahead);
		rec->events.revision++;
	}
	dialect = type >= RECORD_TOOL_START ? dialect_take(rec, record) : DIALECT_NONE;
	if (dialect == DIALECT_TRACING_DATA)
		announce_tracing_data(rec, record);
	if (dialect != DIALECT_NONE)
		return dialect == DIALECT_TRACING_DATA;
	if (!record_type_known(type)) {
		take_unknown(rec, record);
		return false;
	}
	if (!record_is_whole(record->header)) {
		recording_skip(rec, RULE_RECORD_SIZE, record->offset,
			       "a %s record of %u bytes is too short for what it must hold",
			       record_type_name(type), record->header->size);
		return false;
	}
	rec->counts[0]++;
	rec->counts[type]++;
	if (type >= RECORD_TOOL_START)
		take_tool_record(member, record);
	return true;
}

static bool take_sample(struct recording *rec, const struct stored_record *record)
{
	if (unlikely(!rec->events.list.n)) {
		recording_fail(
			rec, RULE_ATTR_FIRST, record->offset,
			"a sample comes before any attr, so its layout is unknown; the start of the stream is missing");
		return false;
	}
	if (unlikely(rec->events.ambiguous)) {
		recording_fail(
			rec, RULE_ID_POSITION, record->offset,
			"the events have no common id position, so their samples cannot be told apart; record with PERF_SAMPLE_IDENTIFIER, or with one sample type that has ID");
		return false;
	}
	rec->counts[0]++;
	rec->counts[PERF_RECORD_SAMPLE]++;
	return true;
}

void recording_skip_undecodable(struct recording *rec, const struct stored_record *record)
{
	const struct perf_event_header *header = record->header;
	size_t at = events_id_offset(&rec->events, header);
	u64 id = at && at + sizeof(id) <= header->size ? load_u64((const u8 *)header + at) : 0;
	bool is_sample = header->type == PERF_RECORD_SAMPLE;
	const char *name = record_type_name(header->type);

	rec->skipped_records++;
	if (!events_by_id(&rec->events, id))
		fault_add(&rec->faults, RULE_KNOWN_ID, record->path, record->offset,
			  "a %s record has the id %llu, which no event declares", name, id);
	else
		fault_add(&rec->faults, is_sample ? RULE_SAMPLE_SIZE : RULE_TRAILER, record->path,
			  record->offset, "a %s record of %u bytes is too short for %s", name,
			  header->size, is_sample ? "its event's fields" : "a trailer");
}

void recording_fail_errno(struct recording *rec, const char *what)
{
	if (error_is_set(&rec->failure))
		return;
	error_set_errno(&rec->failure, "%s", what);
	error_append(&rec->failure, "; raise that limit of this machine (see ulimit -a)");
}

/* Gives back memory that naming the samples can use. */
static bool end_reading(struct recording *rec)
{
	rec->has_ended = true;
	if (rec->after_read)
		rec->after_read(rec);
	vec_for_each(member, &rec->members) {
		if ((*member)->unpacker)
			unpacker_stop_ahead((*member)->unpacker);
	}
	return false;
}

bool recording_next(struct recording *rec, struct stored_record *record)
{
	while (!error_is_set(&rec->failure)) {
		struct member *member = rec->current;

		record->was_compressed =
			member->unpacker && member->unpacker->busy && next_unpacked(member, record);
		if (!record->was_compressed) {
			if (unlikely(member->finished || member->buffer.offset >= rec->turn_end)) {
				if (!next_member(rec))
					return end_reading(rec);
				continue;
			}
			if (unlikely(!next_plain(member, record)))
				continue;
		}
		record->path = member->path;
		if (likely(record->header->type == PERF_RECORD_SAMPLE))
			return take_sample(rec, record);
		if (take_other(member, record))
			return true;
	}
	return false;
}

const u8 *recording_window(const struct recording *rec, const struct stored_record *last)
{
	const struct buffer *buffer = buffer_of(rec->current, last);
	const u8 *start = (const u8 *)last->header + last->header->size;
	u64 size = buffer_ready(buffer);

	if (rec->swapped || start != buffer->at || last->header->size % sizeof(u64))
		return start;
	if (last->was_compressed)
		return start + size;
	return buffer->offset < rec->turn_end ? start + min(size, rec->turn_end - buffer->offset) :
						start;
}

void recording_pass_samples(struct recording *rec, const struct stored_record *last, u64 count,
			    size_t size)
{
	buffer_advance(buffer_of(rec->current, last), size);
	rec->counts[0] += count;
	rec->counts[PERF_RECORD_SAMPLE] += count;
}

bool recording_next_of_header(struct recording *rec, struct stored_record *record)
{
	struct member *member = rec->current;
	struct buffer *buffer = &member->buffer;

	record->was_compressed = false;
	record->path = member->path;
	while (rec->is_pipe && !member->finished && !error_is_set(&rec->failure) &&
	       buffer_need(buffer, sizeof(*record->header)) &&
	       record_type_is_header(record_header_at(buffer->at, rec->swapped).type)) {
		if (next_plain(member, record) && take_other(member, record))
			return true;
	}
	return false;
}

void recording_glance_ahead(struct recording *rec)
{
	if (!rec->swapped && !rec->events.ambiguous)
		read_ahead_glance(rec->current->ahead, &rec->events);
}

void recording_look_ahead(struct recording *rec)
{
	struct member *member = rec->current;

	if (member->unpacker && rec->pool && member->seekable && !member->unwrapper &&
	    !rec->swapped && !member->finished && rec->members.n == 1)
		unpacker_look_ahead(member->unpacker, rec->pool, member->fd, member->buffer.offset,
				    member->end);
}
