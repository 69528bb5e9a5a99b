// SPDX-License-Identifier: GPL-2.0
/* The rules for records, and the report. */
#include "diagnose/check.h"

#include "format/features.h"
#include "order/timeline.h"
#include "trace/tracepoints.h"

#define FEATURE_HIPERF_FIRST 192
#define FEATURE_HIPERF_LAST  199

#define record_fault(rec, rule, sample, ...) \
	fault_add(&(rec)->faults, rule, (sample)->stored.path, (sample)->stored.offset, __VA_ARGS__)

static bool is_from_hiperf(const struct recording *rec)
{
	for (u32 feature = FEATURE_HIPERF_FIRST; feature <= FEATURE_HIPERF_LAST; feature++) {
		if (feature_present(rec, feature))
			return true;
	}
	return false;
}

static void check_alignment(struct recording *rec, const struct record *sample)
{
	u16 size = sample->stored.header->size;

	if (size % sizeof(u64) == 0)
		return;
	if (is_from_hiperf(rec))
		record_fault(rec, RULE_DIALECT, sample, "hiperf has not padded this %s record",
			     record_type_name(sample->type));
	else
		record_fault(rec, RULE_ALIGNMENT, sample,
			     "the size of a %s record, %u, is no multiple of 8",
			     record_type_name(sample->type), size);
}

static void check_sample(struct recording *rec, const struct record *sample)
{
	u32 used = sample->has_tail ? sample->tail.end : sample->event->layout.fixed_size;
	u16 size = sample->stored.header->size;

	if (ALIGN(used, sizeof(u64)) < size && !event_has_unknown_fields(sample->event))
		record_fault(rec, RULE_SAMPLE_SIZE, sample,
			     "a sample has %u bytes, but the fields of event %u take %u", size,
			     sample->event->index, used);
	if (sample->tail.raw && (sample->tail.raw_size + sizeof(u32)) % sizeof(u64))
		record_fault(rec, RULE_ALIGNMENT, sample,
			     "RAW data of %u bytes does not end on a multiple of 8",
			     sample->tail.raw_size);
	for (u64 i = 0; sample->tail.read.words && i < sample->tail.read.count; i++) {
		u64 id = sample_read_value(sample, i).id;

		if ((sample->tail.read.format & PERF_FORMAT_ID) &&
		    !table_get(&rec->events.by_id, id))
			record_fault(
				rec, RULE_KNOWN_ID, sample,
				"a sample holds a count for the id %llu, which no event declares",
				id);
	}
}

static bool is_zero(const u8 *bytes, size_t size)
{
	return !size || (!*bytes && !memcmp(bytes, bytes + 1, size - 1));
}

/*
 * Between the body and the trailer there may only be padding. perf's own records have lots of it.
 */
static void check_trailer(struct recording *rec, const struct record *sample)
{
	const struct perf_event_header *header = sample->stored.header;
	u32 trailer = sample->event->layout.trailer_size, room = header->size - trailer;
	u32 body = record_body_size(header), padded = ALIGN(body, sizeof(u64));
	const char *name = record_type_name(sample->type);

	if (body > room)
		record_fault(rec, RULE_TRAILER, sample,
			     "a %s record of %u bytes has no room for its trailer of %u", name,
			     header->size, trailer);
	else if (sample->type != PERF_RECORD_READ && padded < room &&
		 !is_zero((const u8 *)header + padded, room - padded))
		record_fault(rec, RULE_TRAILER, sample,
			     "%u bytes follow the body of a %s record, but its trailer takes %u",
			     header->size - padded, name, trailer);
}

static void check_id_index(struct recording *rec, const struct record *sample)
{
	const struct id_index_record *index = (const void *)sample->stored.header;

	for (u64 i = 0; i < index->count; i++) {
		if (!table_get(&rec->events.by_id, index->entries[i].id))
			record_fault(rec, RULE_KNOWN_ID, sample,
				     "ID_INDEX lists the id %llu, which no event declares",
				     index->entries[i].id);
	}
}

static void check_record(struct recording *rec, const struct record *sample)
{
	if (sample->type == RECORD_ID_INDEX)
		check_id_index(rec, sample);
	if (sample->type >= RECORD_TOOL_START)
		return;
	check_alignment(rec, sample);
	if (!rec->events.list.n)
		record_fault(rec, RULE_ATTR_FIRST, sample, "a %s record comes before any attr",
			     record_type_name(sample->type));
	else if (sample->type == PERF_RECORD_SAMPLE)
		check_sample(rec, sample);
	else
		check_trailer(rec, sample);
}

void check_recording(struct recording *rec)
{
	struct tracepoints *tracepoints = NULL;
	const struct record *sample;
	struct timeline timeline;

	if (!rec->is_pipe)
		check_file_header(rec);
	timeline_init(&timeline, rec, false);
	while ((sample = timeline_next(&timeline)))
		check_record(rec, sample);
	timeline_free(&timeline);
	tracepoints_update(&tracepoints, rec);
	check_events(rec);
	if (tracepoints)
		tracepoints_free(tracepoints);
}

static int by_place(const void *left, const void *right, void *unused __maybe_unused)
{
	return fault_compare(left, right);
}

static const char *const severity_names[SEVERITY_END] = { "error", "warning", "note" };

static void put_fault(struct text *out, const struct fault *fault)
{
	text_puts(out, fault->path);
	if (fault->offset != FAULT_NO_OFFSET)
		text_printf(out, ": offset %#llx", fault->offset);
	text_printf(out, ": %s: %s [%s]\n", severity_names[rule_severity(fault->rule)], fault->text,
		    rule_name(fault->rule));
}

static void put_verdict(struct text *out, const struct recording *rec)
{
	const u64 *counts = rec->faults.by_severity;

	text_printf(out, "%s: %s: %llu records, %llu samples", rec->path,
		    counts[SEVERITY_ERROR] ? "not valid" :
		    counts[SEVERITY_NOTE]  ? "old but valid" :
					     "valid",
		    rec->counts[0], rec->counts[PERF_RECORD_SAMPLE]);
	for (enum severity severity = 0; severity < SEVERITY_END; severity++) {
		if (counts[severity])
			text_printf(out, ", %llu %s%s", counts[severity], severity_names[severity],
				    counts[severity] == 1 ? "" : "s");
	}
	text_putc(out, '\n');
}

void check_put_report(struct text *out, struct recording *rec)
{
	struct faults *faults = &rec->faults;

	sort_stable(faults->list.v, faults->list.n, sizeof(*faults->list.v), by_place, NULL);
	vec_for_each(fault, &faults->list)
		put_fault(out, fault);
	for (enum rule rule = 0; rule < RULE_END; rule++) {
		if (faults->by_rule[rule] > FAULTS_KEPT)
			text_printf(out, "%s: %s: %llu more are not listed [%s]\n", rec->path,
				    severity_names[rule_severity(rule)],
				    faults->by_rule[rule] - FAULTS_KEPT, rule_name(rule));
	}
	put_verdict(out, rec);
}
