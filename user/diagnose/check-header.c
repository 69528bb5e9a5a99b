// SPDX-License-Identifier: GPL-2.0
/* The rules for a file's sections and for the events. */
#include "diagnose/check.h"

#include "format/features.h"

#define header_fault(rec, rule, ...) \
	fault_add(&(rec)->faults, rule, (rec)->members.v[0]->path, __VA_ARGS__)

static bool overlap(struct file_section a, struct file_section b)
{
	if (a.offset > b.offset)
		swap(a, b);
	return a.size && b.size && b.offset - a.offset < a.size;
}

static void check_feature_places(struct recording *rec)
{
	const struct file_header *header = &rec->header;

	for (u32 feature = 0; feature < FEATURE_BITS; feature++) {
		const struct feature_data *data = &rec->features[feature];
		struct file_section place = { data->offset, data->bytes.n };

		if (data->present &&
		    (overlap(place, header->data) || overlap(place, header->attrs)))
			header_fault(rec, RULE_HEADER, place.offset,
				     "header feature %u overlaps the records or the attrs",
				     feature);
	}
}

void check_file_header(struct recording *rec)
{
	const struct file_header *header = &rec->header;
	u64 attrs_at = offsetof(struct file_header, attrs);

	if (header->attrs.offset < header->size)
		header_fault(rec, RULE_HEADER, attrs_at, "the attrs overlap the header");
	if (overlap(header->attrs, header->data))
		header_fault(rec, RULE_HEADER, attrs_at, "the attrs overlap the records");
	if (header->attrs.size % header->attr_size)
		header_fault(rec, RULE_HEADER, attrs_at,
			     "the attrs take %llu bytes, which is no multiple of an entry's %llu",
			     header->attrs.size, header->attr_size);
	check_feature_places(rec);
	if (!memcmp(&header->magic, FILE_MAGIC_V1, sizeof(header->magic)))
		header_fault(rec, RULE_OLD, 0, "the magic is PERFFILE, as before Linux 3.4");
}

static void check_attr(struct recording *rec, const struct event *event)
{
	const struct perf_event_attr *attr = &event->attr;
	u64 size = attr->size ?: PERF_ATTR_SIZE_VER0, at = event->offset;

	if (!rec->is_pipe && size + sizeof(struct file_section) != rec->header.attr_size)
		header_fault(rec, RULE_ATTR, at,
			     "event %u says that its attr has %llu bytes, but the header says %llu",
			     event->index, size,
			     rec->header.attr_size - sizeof(struct file_section));
	if (size % sizeof(u64))
		header_fault(rec, RULE_ATTR, at, "the attr size of event %u is no multiple of 8",
			     event->index);
	if (event_has(event, PERF_SAMPLE_READ) && !(attr->read_format & PERF_FORMAT_ID))
		header_fault(rec, RULE_ATTR, at, "event %u has SAMPLE_READ without FORMAT_ID",
			     event->index);
	if (event_has(event, PERF_SAMPLE_WEIGHT) && event_has(event, PERF_SAMPLE_WEIGHT_STRUCT))
		header_fault(rec, RULE_ATTR, at, "event %u has both WEIGHT and WEIGHT_STRUCT",
			     event->index);
	if (attr->type == PERF_TYPE_TRACEPOINT && !event->trace_format)
		header_fault(rec, RULE_FEATURE, at,
			     "the tracing data has no format for event %u, tracepoint %llu",
			     event->index, attr->config);
	if (event_unknown_bits(event))
		header_fault(rec, RULE_UNKNOWN, at, "event %u sets attr bits unknown to perf 6.12",
			     event->index);
}

static void check_ids(struct recording *rec, const struct event *event)
{
	vec_for_each(id, &event->ids) {
		const struct event_id *last = table_get(&rec->events.by_id, *id);

		if (*id && last->event != event)
			header_fault(rec, RULE_UNIQUE_ID, event->offset,
				     "events %u and %u both declare the id %llu", event->index,
				     last->event->index, *id);
	}
}

static void check_agreement(struct recording *rec, const struct event *event)
{
	const struct event *first = rec->events.first;
	const char *problem = NULL;

	if (!event->layout.in_sample[FIELD_ID])
		problem = "has neither ID nor IDENTIFIER, although it is not the only one";
	else if (event->attr.sample_id_all != first->attr.sample_id_all)
		problem = "disagrees with the first on sample_id_all";
	else if (first->layout.in_sample[FIELD_ID] && !event_ids_agree(first, event))
		problem = "has its id in another place than the first";
	if (problem)
		header_fault(rec, RULE_ID_POSITION, event->offset, "event %u %s", event->index,
			     problem);
}

static void check_age(struct recording *rec)
{
	const struct event *first = rec->events.first;

	if (!first->attr.sample_id_all)
		header_fault(
			rec, RULE_OLD, first->offset,
			"no sample_id_all, as before Linux 2.6.38: records have no trailers, and are read in file order");
	/* perf still does without it when all events have one sample type; MMAP2 shows the age. */
	if (rec->events.list.n > 1 && !rec->events.ambiguous && first->attr.mmap &&
	    !first->attr.mmap2 && !event_has(first, PERF_SAMPLE_IDENTIFIER))
		header_fault(
			rec, RULE_OLD, first->offset,
			"no IDENTIFIER, as before Linux 3.12: the events are told apart by ID, which all have in one place");
}

void check_events(struct recording *rec)
{
	/* The events of "perf stat record" have counts, not samples. */
	bool must_agree = rec->events.list.n > 1 && !feature_present(rec, FEATURE_STAT) &&
			  !rec->counts[RECORD_STAT_CONFIG];

	vec_for_each(event, &rec->events.list) {
		check_attr(rec, *event);
		check_ids(rec, *event);
		if (must_agree)
			check_agreement(rec, *event);
	}
	if (rec->events.list.n)
		check_age(rec);
	for (u32 feature = FEATURE_END; feature < FEATURE_BITS; feature++) {
		if (feature_is_unknown(rec, feature))
			header_fault(rec, RULE_UNKNOWN, rec->features[feature].offset,
				     "header feature %u is unknown to perf 6.12", feature);
	}
}
