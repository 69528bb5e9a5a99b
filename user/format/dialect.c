// SPDX-License-Identifier: GPL-2.0
#include "format/dialect.h"

#include "format/features.h"

enum simpleperf_record {
	SIMPLEPERF_SPLIT = 32772, /* a piece of a record that is too long for one */
	SIMPLEPERF_SPLIT_END,
	SIMPLEPERF_EVENT_ID,
	SIMPLEPERF_TRACING_DATA = 32777,
};

/*
 * Before FEATURE records existed, Google's perf opened a pipe with one record for each feature,
 * from the host name on, under types that have since come to mean something else.
 */
static bool is_numbered_feature(const struct recording *rec, u32 feature)
{
	return rec->is_pipe && !rec->counts[0] && !rec->swapped && feature >= FEATURE_HOSTNAME &&
	       feature <= FEATURE_NUMA_TOPOLOGY &&
	       (feature == FEATURE_HOSTNAME || feature_present(rec, FEATURE_HOSTNAME));
}

/* For the events that it opens while it records. */
static void take_event_ids(struct recording *rec, struct cursor *body)
{
	for (u64 count = cursor_u64(body); count; count--) {
		u64 index = cursor_u64(body), id = cursor_u64(body);

		if (body->failed)
			return;
		if (index < rec->events.list.n && !table_get(&rec->events.by_id, id))
			events_add_id(&rec->events, rec->events.list.v[index], id);
	}
}

static enum dialect take_simpleperf(struct recording *rec, u32 type, struct cursor body, u64 offset)
{
	const void *data;
	u32 size;

	if (type == SIMPLEPERF_EVENT_ID) {
		take_event_ids(rec, &body);
		return DIALECT_TAKEN;
	}
	size = cursor_u32(&body);
	data = cursor_bytes(&body, size);
	/* In perf's own TRACING_DATA, at most a word of padding follows the size. */
	if (!data || (type != SIMPLEPERF_TRACING_DATA &&
		      (type != RECORD_TRACING_DATA || size <= sizeof(u64))))
		return DIALECT_NONE;
	feature_add(rec, FEATURE_TRACING_DATA, data, size, offset);
	return DIALECT_TRACING_DATA;
}

static enum dialect take_joined(struct recording *rec, u64 offset)
{
	struct cursor c = cursor_over(rec->joined.v, rec->joined.n, rec->swapped);
	u32 type = cursor_u32(&c);

	cursor_u32(&c);
	rec->joined.n = 0;
	return take_simpleperf(rec, type, c, offset);
}

static enum dialect take_formats(struct recording *rec, const struct formats_record *piece,
				 u64 offset)
{
	text_put(&rec->joined, piece->data,
		 min_t(u64, piece->size, piece->header.size - sizeof(*piece)));
	if (!piece->is_last)
		return DIALECT_TAKEN;
	feature_add(rec, FEATURE_TRACING_DATA, rec->joined.v, rec->joined.n, offset);
	rec->joined.n = 0;
	return DIALECT_TRACING_DATA;
}

enum dialect dialect_take(struct recording *rec, const struct stored_record *record)
{
	const struct perf_event_header *header = record->header;
	u32 feature = header->type - RECORD_ID_INDEX + FEATURE_HOSTNAME;
	const struct formats_record *piece = (const void *)header;
	size_t size = header->size - sizeof(*header);

	if (is_numbered_feature(rec, feature)) {
		feature_add(rec, feature, header + 1, size, record->offset);
		return DIALECT_TAKEN;
	}
	if (header->type == RECORD_EVENT_UPDATE && header->size >= sizeof(*piece) &&
	    piece->type == EVENT_UPDATE_FORMATS)
		return take_formats(rec, piece, record->offset);
	if (header->type == SIMPLEPERF_SPLIT) {
		text_put(&rec->joined, header + 1, size);
		return DIALECT_TAKEN;
	}
	if (header->type == SIMPLEPERF_SPLIT_END)
		return take_joined(rec, record->offset);
	return take_simpleperf(rec, header->type, cursor_over(header + 1, size, false),
			       record->offset);
}
