// SPDX-License-Identifier: GPL-2.0
#include "views/export/pprof-writer.h"

#include "base/gzip.h"
#include "base/hash.h"
#include "base/utf8.h"

enum wire_type {
	WIRE_NUMBER = 0,
	WIRE_BYTES = 2,
};

/* The field numbers of profile.proto. */
enum {
	PROFILE_SAMPLE_TYPE = 1,
	PROFILE_SAMPLE,
	PROFILE_MAPPING,
	PROFILE_LOCATION,
	PROFILE_FUNCTION,
	PROFILE_STRING,
	PROFILE_START = 9,
	PROFILE_DURATION,
	PROFILE_PERIOD_TYPE,
	PROFILE_PERIOD
};
enum {
	VALUE_TYPE = 1,
	VALUE_UNIT
};
enum {
	SAMPLE_LOCATIONS = 1,
	SAMPLE_VALUES,
	SAMPLE_LABEL
};
enum {
	LABEL_KEY = 1,
	LABEL_STRING,
	LABEL_NUMBER
};
enum {
	MAPPING_ID = 1,
	MAPPING_START,
	MAPPING_END,
	MAPPING_OFFSET,
	MAPPING_PATH,
	MAPPING_BUILD_ID,
	MAPPING_HAS_FUNCTIONS,
	MAPPING_HAS_FILES,
	MAPPING_HAS_LINES,
	MAPPING_HAS_INLINES
};
enum {
	LOCATION_ID = 1,
	LOCATION_MAPPING,
	LOCATION_ADDRESS,
	LOCATION_LINE
};
enum {
	LINE_FUNCTION = 1,
	LINE_NUMBER
};
enum {
	FUNCTION_ID = 1,
	FUNCTION_NAME,
	FUNCTION_LINKAGE_NAME,
	FUNCTION_FILE
};

struct pprof {
	struct gzip *gzip;
	/* Messages nest three deep: the profile, one of its parts, and a part of that. */
	struct text profile, part, inner;
	struct interner strings, functions;
	u32 mappings, locations;
};

struct function_key {
	u32 name, linkage_name, file;
};

static void put_varint(struct text *out, u64 value)
{
	char *at = text_room(out, PUT_NUMBER_MAX);

	for (; value >= 0x80; value >>= 7)
		*at++ = (char)(value | 0x80);
	*at++ = (char)value;
	text_end(out, at);
}

static void put_number(struct text *out, u32 field, u64 value)
{
	if (!value)
		return;
	put_varint(out, field << 3 | WIRE_NUMBER);
	put_varint(out, value);
}

/* Empties @content. */
static void put_nested(struct text *out, u32 field, struct text *content)
{
	put_varint(out, field << 3 | WIRE_BYTES);
	put_varint(out, content->n);
	text_put(out, content->v, content->n);
	content->n = 0;
}

static void end_part(struct pprof *pprof, u32 field)
{
	put_nested(&pprof->profile, field, &pprof->part);
	if (pprof->profile.n >= SINK_BATCH)
		gzip_write(pprof->gzip, &pprof->profile);
}

static u32 string_id(struct pprof *pprof, const char *string)
{
	return string ? intern(&pprof->strings, string, strlen(string)) : 0;
}

static void put_value_type(struct pprof *pprof, u32 field, const char *type, const char *unit)
{
	put_number(&pprof->part, VALUE_TYPE, string_id(pprof, type));
	put_number(&pprof->part, VALUE_UNIT, string_id(pprof, unit));
	end_part(pprof, field);
}

struct pprof *pprof_begin(struct sink *sink, const char *type, const char *unit)
{
	struct pprof *pprof = xcalloc(1, sizeof(*pprof));

	pprof->gzip = gzip_begin(sink);
	string_id(pprof, "");
	put_value_type(pprof, PROFILE_SAMPLE_TYPE, "samples", "count");
	put_value_type(pprof, PROFILE_SAMPLE_TYPE, type, unit);
	put_value_type(pprof, PROFILE_PERIOD_TYPE, type, unit);
	return pprof;
}

u32 pprof_mapping(struct pprof *pprof, const struct pprof_mapping *mapping)
{
	struct text *out = &pprof->part;

	put_number(out, MAPPING_ID, ++pprof->mappings);
	put_number(out, MAPPING_START, mapping->start);
	put_number(out, MAPPING_END, mapping->end);
	put_number(out, MAPPING_OFFSET, mapping->offset);
	put_number(out, MAPPING_PATH, string_id(pprof, mapping->path));
	put_number(out, MAPPING_BUILD_ID, string_id(pprof, mapping->build_id));
	put_number(out, MAPPING_HAS_FUNCTIONS, mapping->has_functions);
	put_number(out, MAPPING_HAS_FILES, mapping->has_lines);
	put_number(out, MAPPING_HAS_LINES, mapping->has_lines);
	put_number(out, MAPPING_HAS_INLINES, mapping->has_lines);
	end_part(pprof, PROFILE_MAPPING);
	return pprof->mappings;
}

static u32 function_id(struct pprof *pprof, const struct pprof_line *line)
{
	struct function_key key;

	key.name = string_id(pprof, line->function);
	key.linkage_name = string_id(pprof, line->linkage_name);
	key.file = string_id(pprof, line->file);
	return intern(&pprof->functions, &key, sizeof(key)) + 1;
}

u32 pprof_location(struct pprof *pprof, u32 mapping, u64 address, const struct pprof_line *lines,
		   size_t line_count)
{
	put_number(&pprof->part, LOCATION_ID, ++pprof->locations);
	put_number(&pprof->part, LOCATION_MAPPING, mapping);
	put_number(&pprof->part, LOCATION_ADDRESS, address);
	for (size_t i = 0; i < line_count; i++) {
		put_number(&pprof->inner, LINE_FUNCTION, function_id(pprof, &lines[i]));
		put_number(&pprof->inner, LINE_NUMBER, lines[i].line);
		put_nested(&pprof->part, LOCATION_LINE, &pprof->inner);
	}
	end_part(pprof, PROFILE_LOCATION);
	return pprof->locations;
}

void pprof_sample(struct pprof *pprof, const struct pprof_sample *sample)
{
	struct text *inner = &pprof->inner;

	for (size_t i = 0; i < sample->depth; i++)
		put_varint(inner, sample->locations[i]);
	put_nested(&pprof->part, SAMPLE_LOCATIONS, inner);
	put_varint(inner, sample->count);
	put_varint(inner, sample->weight);
	put_nested(&pprof->part, SAMPLE_VALUES, inner);
	for (size_t i = 0; i < sample->label_count; i++) {
		const struct pprof_label *label = &sample->labels[i];

		put_number(inner, LABEL_KEY, string_id(pprof, label->key));
		put_number(inner, LABEL_STRING, string_id(pprof, label->string));
		put_number(inner, LABEL_NUMBER, label->number);
		put_nested(&pprof->part, SAMPLE_LABEL, inner);
	}
	end_part(pprof, PROFILE_SAMPLE);
}

void pprof_timing(struct pprof *pprof, u64 start, u64 duration, u64 period)
{
	put_number(&pprof->profile, PROFILE_START, start);
	put_number(&pprof->profile, PROFILE_DURATION, duration);
	put_number(&pprof->profile, PROFILE_PERIOD, period);
}

static void put_tables(struct pprof *pprof)
{
	for (size_t i = 0; i < pprof->functions.items.n; i++) {
		const struct function_key *key = pprof->functions.items.v[i].key;

		put_number(&pprof->part, FUNCTION_ID, i + 1);
		put_number(&pprof->part, FUNCTION_NAME, key->name);
		put_number(&pprof->part, FUNCTION_LINKAGE_NAME, key->linkage_name);
		put_number(&pprof->part, FUNCTION_FILE, key->file);
		end_part(pprof, PROFILE_FUNCTION);
	}
	/* Strict readers refuse a string that is not UTF-8. */
	vec_for_each(string, &pprof->strings.items) {
		text_put_utf8(&pprof->part, string->key);
		end_part(pprof, PROFILE_STRING);
	}
}

void pprof_end(struct pprof *pprof)
{
	put_tables(pprof);
	gzip_end(pprof->gzip, &pprof->profile);
	text_free(&pprof->profile);
	text_free(&pprof->part);
	text_free(&pprof->inner);
	interner_free(&pprof->strings);
	interner_free(&pprof->functions);
	free(pprof);
}
