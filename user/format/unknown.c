// SPDX-License-Identifier: GPL-2.0
/* What a recording holds that is newer than perf 6.12, or foreign to it. */
#include "format/recording.h"

#include "format/features.h"
#include "format/file-notes.h"

#define ATTR_DEFER_CALLCHAIN 38
#define ATTR_FLAGS_KNOWN     40 /* with the two for deferred callchains */
#define ATTR_RESERVED_AT     116 /* a u32 */
#define SAMPLE_BITS_KNOWN    25
#define READ_BITS_KNOWN	     5
#define BRANCH_BITS_KNOWN    20

static u32 count_unknown_flags(const struct event *event)
{
	u64 flags = load_u64(event->attr_bytes + ATTR_FLAGS_AT);

	if (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__)
		return __builtin_popcountll(flags >> ATTR_FLAGS_KNOWN);
	return __builtin_popcountll(flags << ATTR_FLAGS_KNOWN);
}

bool event_defers_callchains(const struct event *event)
{
	bool is_little = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__;

	return load_u64(event->attr_bytes + ATTR_FLAGS_AT) &
	       BIT_ULL(is_little ? ATTR_DEFER_CALLCHAIN : 63 - ATTR_DEFER_CALLCHAIN);
}

bool event_has_unknown_fields(const struct event *event)
{
	return event->attr.sample_type >> SAMPLE_BITS_KNOWN ||
	       event->attr.read_format >> READ_BITS_KNOWN ||
	       event->attr.branch_sample_type >> BRANCH_BITS_KNOWN;
}

u32 event_unknown_bits(const struct event *event)
{
	const struct perf_event_attr *attr = &event->attr;
	u32 count = count_unknown_flags(event) +
		    __builtin_popcountll(attr->sample_type >> SAMPLE_BITS_KNOWN) +
		    __builtin_popcountll(attr->read_format >> READ_BITS_KNOWN) +
		    __builtin_popcountll(attr->branch_sample_type >> BRANCH_BITS_KNOWN) +
		    __builtin_popcount(load_u32(event->attr_bytes + ATTR_RESERVED_AT));

	for (size_t at = ATTR_SIZE_KNOWN; at < sizeof(event->attr_bytes); at++)
		count += __builtin_popcount(event->attr_bytes[at]);
	return count;
}

bool feature_is_unknown(const struct recording *rec, u32 feature)
{
	/* "perf inject" keeps the bit of a feature that it does not know, and drops its contents. */
	if (feature == FEATURE_FILE_NOTES)
		return feature_present(rec, feature) && rec->features[feature].bytes.n &&
		       !file_notes_present(rec);
	return feature >= FEATURE_END && feature_present(rec, feature);
}

static void put_count(struct text *out, u64 count, const char *what)
{
	text_printf(out, "%s%llu unknown %s%s", out->n ? ", " : "", count, what,
		    count == 1 ? "" : "s");
}

static void put_records(struct text *out, const struct recording *rec)
{
	if (!rec->unknown_records)
		return;
	put_count(out, rec->unknown_records, "record");
	text_printf(out, " (%stype %u)", rec->unknown_records > 1 ? "the first of " : "",
		    rec->first_unknown_type);
}

static void put_features(struct text *out, const struct recording *rec)
{
	struct text numbers = {};
	u32 count = 0;

	for (u32 feature = FEATURE_END; feature < FEATURE_BITS; feature++) {
		if (feature_is_unknown(rec, feature))
			text_printf(&numbers, "%s%u", count++ ? ", " : "", feature);
	}
	if (count) {
		put_count(out, count, "header feature");
		text_printf(out, " (%s)", text_string(&numbers));
	}
	text_free(&numbers);
}

void recording_describe_unknown(const struct recording *rec, struct text *out)
{
	u64 bits = 0;

	put_records(out, rec);
	put_features(out, rec);
	vec_for_each(event, &rec->events.list)
		bits += event_unknown_bits(*event);
	if (bits)
		put_count(out, bits, "attr bit");
}
