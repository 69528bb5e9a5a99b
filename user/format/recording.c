// SPDX-License-Identifier: GPL-2.0
/* Cutting the members of a recording into records. */
#include "format/recording.h"

#include "format/features.h"
#include "format/swap.h"
#include "format/unpack.h"

enum cut {
	CUT_RECORD,
	CUT_DRY,
	CUT_BAD_SIZE
};

/* Records after one of an odd size are unaligned where they lie. */
static void *spill(struct recording *rec, const void *data, size_t size)
{
	void *copy;

	if (!rec->spill || size > CHUNK_SIZE - rec->spill_used) {
		chunk_put(rec->spill);
		rec->spill = chunk_new(&rec->free_chunks);
		rec->spill_used = 0;
	}
	copy = memcpy(rec->spill->data + rec->spill_used, data, size);
	rec->spill_used += ALIGN(size, sizeof(u64));
	return copy;
}

static inline enum cut cut_record(struct recording *rec, struct stream *stream,
				  struct record *record)
{
	struct perf_event_header *header;
	u16 size;

	if (!stream_need(stream, sizeof(*header)))
		return CUT_DRY;
	size = load_u16(stream->at + offsetof(struct perf_event_header, size));
	if (unlikely(rec->swapped))
		size = __builtin_bswap16(size);
	if (unlikely(size < sizeof(*header)))
		return CUT_BAD_SIZE;
	if (!stream_need(stream, size))
		return CUT_DRY;

	if (likely((uintptr_t)stream->at % sizeof(u64) == 0)) {
		header = (void *)stream->at;
		record->chunk = stream->chunk;
	} else {
		header = spill(rec, stream->at, size);
		record->chunk = rec->spill;
	}
	if (unlikely(rec->swapped)) {
		*header = (struct perf_event_header){ __builtin_bswap32(header->type),
						      __builtin_bswap16(header->misc), size };
		swap_record(header, &rec->events);
	}
	record->header = header;
	record->offset = stream->offset;
	stream_advance(stream, size);
	return CUT_RECORD;
}

static bool next_unpacked(struct member *member, struct record *record)
{
	struct unpacker *unpacker = member->unpacker;
	enum cut cut = cut_record(member->rec, &unpacker->stream, record);

	if (likely(cut == CUT_RECORD)) {
		record->offset = unpacker->offset;
		return true;
	}
	if (cut == CUT_BAD_SIZE)
		unpacker->problem = "a record in it has an impossible size";
	if (unpacker->problem)
		recording_damaged(member->rec, unpacker->offset,
				  "compressed data cannot be read: %s", unpacker->problem);
	unpacker->busy = false;
	return false;
}

static void finish_member(struct member *member, enum cut cut)
{
	const struct stream *stream = &member->stream;
	struct recording *rec = member->rec;

	member->finished = true;
	if (stream->errnum)
		recording_damaged(rec, stream->offset, "reading failed: %s",
				  strerror(stream->errnum));
	else if (cut == CUT_BAD_SIZE)
		recording_damaged(rec, stream->offset, "a record has an impossible size");
	else if (stream_ready(stream) ||
		 (member->end != INT64_MAX && member->position < member->end))
		recording_damaged(rec, stream->offset, "the data is cut off");
	else if (member->unpacker && stream_ready(&member->unpacker->stream))
		recording_damaged(rec, member->unpacker->offset, "the compressed data is cut off");
}

static bool next_member(struct recording *rec)
{
	size_t at = 0;

	while (rec->members.v[at] != rec->current)
		at++;
	for (size_t i = 1; i <= rec->members.n; i++) {
		rec->current = rec->members.v[(at + i) % rec->members.n];
		rec->turn_end = rec->current->stream.offset + MEMBER_TURN;
		if (!rec->current->finished)
			return true;
	}
	return false;
}

/* Some records are followed by bytes that their size does not count. */
static void take_payload(struct member *member, const struct record *record, u64 size,
			 struct text *keep)
{
	struct stream *stream =
		record->was_compressed ? &member->unpacker->stream : &member->stream;
	struct recording *rec = member->rec;

	chunk_put(rec->held);
	rec->held = chunk_get(record->chunk);
	if (!stream_take(stream, size, keep))
		recording_damaged(rec, record->offset, "the data after a %s record is cut off",
				  record_type_name(record->header->type));
}

static void take_tracing_data(struct member *member, const struct record *record)
{
	const struct tracing_data_record *tracing = (const void *)record->header;
	size_t inside = record->header->size - sizeof(*tracing);
	struct text data = {};

	/* simpleperf puts the data into the record, where perf has at most a word of padding. */
	if (inside > sizeof(u64) && inside >= tracing->size)
		text_put(&data, tracing + 1, tracing->size);
	else
		take_payload(member, record, tracing->size, &data);
	feature_add(member->rec, FEATURE_TRACING_DATA, data.v, data.n);
	text_free(&data);
}

static void take_tool_record(struct member *member, const struct record *record)
{
	const void *body = record->header;
	struct recording *rec = member->rec;

	switch (record->header->type) {
	case RECORD_TRACING_DATA:
		take_tracing_data(member, record);
		break;
	case RECORD_AUXTRACE:
		take_payload(member, record, ((const struct auxtrace_record *)body)->size, NULL);
		break;
	case RECORD_COMPRESSED:
	case RECORD_COMPRESSED2:
		if (record->was_compressed) {
			recording_damaged(rec, record->offset,
					  "compressed data holds a COMPRESSED record");
			break;
		}
		if (!member->unpacker)
			member->unpacker = unpacker_new(&rec->free_chunks);
		unpacker_feed(member->unpacker, record);
		break;
	default:
		feature_add_record(rec, record);
	}
}

/*
 * Before FEATURE records existed, Google's perf opened a pipe with one record for each feature, from
 * the host name on, under types that have since come to mean something else.
 */
static bool take_numbered_feature(struct recording *rec, const struct perf_event_header *header)
{
	u32 feature = header->type - RECORD_ID_INDEX + FEATURE_HOSTNAME;

	if (!rec->is_pipe || rec->counts[0] || feature < FEATURE_HOSTNAME ||
	    feature > FEATURE_NUMA_TOPOLOGY ||
	    (feature != FEATURE_HOSTNAME && !feature_present(rec, FEATURE_HOSTNAME)))
		return false;
	feature_add(rec, feature, header + 1, header->size - sizeof(*header));
	return true;
}

/* Returns whether the record is fit to hand out. */
static bool take_other(struct member *member, const struct record *record)
{
	struct recording *rec = member->rec;
	u32 type = record->header->type;

	if (take_numbered_feature(rec, record->header))
		return false;
	if (!record_type_known(type)) {
		rec->unknown_records++;
		return true;
	}
	if (!record_is_whole(record->header)) {
		recording_damaged(rec, record->offset, "a %s record is too short",
				  record_type_name(type));
		rec->skipped_records++;
		return false;
	}
	rec->counts[0]++;
	rec->counts[type]++;
	if (type >= RECORD_TOOL_START)
		take_tool_record(member, record);
	return true;
}

static bool take_sample(struct recording *rec, const struct record *record)
{
	if (unlikely(!rec->events.list.n))
		error_set_at(
			&rec->failure, record->offset,
			"a sample comes before any attr, so its layout is unknown; the start of the stream is missing");
	else if (unlikely(rec->events.ambiguous))
		error_set_at(
			&rec->failure, record->offset,
			"the events have no common id position, so their samples cannot be told apart; record with PERF_SAMPLE_IDENTIFIER, or with one sample type that has ID");
	else {
		rec->counts[0]++;
		rec->counts[PERF_RECORD_SAMPLE]++;
		return true;
	}
	return false;
}

bool recording_next(struct recording *rec, struct record *record)
{
	while (!error_is_set(&rec->failure)) {
		struct member *member = rec->current;

		record->was_compressed =
			member->unpacker && member->unpacker->busy && next_unpacked(member, record);
		if (!record->was_compressed) {
			enum cut cut;

			if (unlikely(member->finished || member->stream.offset >= rec->turn_end)) {
				if (!next_member(rec))
					return false;
				continue;
			}
			cut = cut_record(rec, &member->stream, record);
			if (unlikely(cut != CUT_RECORD)) {
				finish_member(member, cut);
				continue;
			}
		}
		record->path = member->path;
		if (likely(record->header->type == PERF_RECORD_SAMPLE))
			return take_sample(rec, record);
		if (take_other(member, record))
			return true;
	}
	return false;
}
