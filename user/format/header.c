// SPDX-License-Identifier: GPL-2.0
#include "format/header.h"

#include <sys/stat.h>

#include "format/bounds.h"
#include "format/features.h"
#include "format/flight.h"
#include "format/salvage.h"
#include "format/sniff.h"
#include "format/swap.h"

#define OLD_HEADER_SIZE offsetof(struct file_header, features)
#define ATTR_ENTRY_MIN	(PERF_ATTR_SIZE_VER0 + sizeof(struct file_section))
#define SETTLE_ATTEMPTS 1000

/* A fault that leaves nothing to read. */
#define header_fail(rec, err, rule, offset, ...)                                       \
	({                                                                             \
		recording_fault(rec, rule, offset, __VA_ARGS__);                       \
		error_set(err, __VA_ARGS__);                                           \
		fail(err, "%s: offset %#llx: %s", (rec)->current->path, (u64)(offset), \
		     (err)->text);                                                     \
	})

static struct file_section take_section(struct cursor *c)
{
	struct file_section section;

	section.offset = cursor_u64(c);
	section.size = cursor_u64(c);
	return section;
}

/* Sections may overlap, so @budget bounds their sum. */
static bool read_within(const struct member *member, struct file_section section, u64 *budget,
			struct text *into)
{
	into->n = 0;
	if (section.size > *budget || !member_read_section(member, section, into))
		return false;
	*budget -= section.size;
	return true;
}

static void take_attrs(struct recording *rec, const struct member *member, struct cursor *table)
{
	u64 entry_size = rec->header.attr_size, budget = member->size;
	u64 attr_size = entry_size - sizeof(struct file_section);
	struct text ids = {};

	while (cursor_left(table) >= entry_size) {
		u64 attr[ATTR_SIZE_KEPT / sizeof(u64)],
			offset = rec->header.attrs.offset + table->at;
		size_t kept = min_t(u64, attr_size, sizeof(attr));
		struct file_section section;

		memcpy(attr, table->data + table->at, kept);
		cursor_bytes(table, attr_size);
		if (rec->swapped)
			swap_attr(attr, kept);
		section = take_section(table);
		if (section.size &&
		    (section.offset < rec->header.size || section.size % sizeof(u64) ||
		     !read_within(member, section, &budget, &ids)))
			recording_fault(rec, RULE_HEADER, offset + attr_size,
					"the ids of event %zu are not where its entry says",
					rec->events.list.n);
		recording_add_attr(rec, offset, attr, kept,
				   cursor_over(ids.v, ids.n, rec->swapped));
		ids.n = 0;
	}
	text_free(&ids);
}

static int read_attrs(struct recording *rec, const struct member *member, struct error *err)
{
	const struct file_header *header = &rec->header;
	struct text table = {};
	bool found;

	if (header->attr_size < ATTR_ENTRY_MIN || header->attrs.size < header->attr_size)
		return header_fail(rec, err, RULE_HEADER, offsetof(struct file_header, attr_size),
				   "the header describes no event, so no record can be decoded");
	if (header->attrs.size / header->attr_size > LIMIT_EVENTS)
		return header_fail(rec, err, RULE_LIMIT, offsetof(struct file_header, attrs),
				   "%llu events are beyond the limit of %d",
				   header->attrs.size / header->attr_size, LIMIT_EVENTS);
	found = member_read_section(member, header->attrs, &table);
	if (found) {
		struct cursor c = cursor_over(table.v, table.n, rec->swapped);

		take_attrs(rec, member, &c);
	}
	text_free(&table);
	if (!found)
		return header_fail(rec, err, RULE_HEADER, header->attrs.offset,
				   "the table of events is cut off, so no record can be decoded");
	return 0;
}

static u32 count_features(const struct file_header *header)
{
	u32 count = 0;

	for (size_t i = 0; i < ARRAY_SIZE(header->features); i++)
		count += __builtin_popcountll(header->features[i]);
	return count;
}

/* Reads as much of the table after the data as there is. */
static void read_feature_table(const struct member *member, const struct file_header *header,
			       struct text *table)
{
	struct file_section place = { header->data.offset + header->data.size,
				      count_features(header) * sizeof(place) };

	place.size = place.offset < member->size ? min(place.size, member->size - place.offset) : 0;
	if (!member_read_section(member, place, table))
		table->n = 0;
}

static void read_features(struct recording *rec, struct member *member, const struct text *table)
{
	struct cursor c = cursor_over(table->v, table->n, rec->swapped);
	u64 table_at = rec->header.data.offset + rec->header.data.size;
	u64 budget = member->size, missing_at = 0;
	struct text body = {}, missing = {};
	bool all_ahead = table->n;

	member->zeros_follow = table->n >= sizeof(u64) && !load_u64(table->v);
	for (u32 feature = 0; feature < FEATURE_BITS; feature++) {
		struct file_section section;

		if (!header_lists_feature(&rec->header, feature))
			continue;
		section = take_section(&c);
		if (!c.failed && section.offset >= rec->header.size &&
		    read_within(member, section, &budget, &body)) {
			all_ahead &= section.offset < rec->header.data.offset;
			feature_add(rec, feature, body.v, body.n, section.offset);
			continue;
		}
		all_ahead = false;
		missing_at = missing_at ?: section.offset ?: table_at;
		text_puts(&missing, missing.n ? ", " : "");
		feature_put_name(&missing, feature);
	}
	if (missing.n)
		recording_fault(rec, RULE_FEATURE, min(missing_at, member->size),
				"header features are missing: %.400s", text_string(&missing));
	/* That is where perfx-record keeps them until it ends. */
	if (all_ahead)
		recording_fault(
			rec, RULE_UNFINISHED, table_at,
			"the recorder was killed, ran out of space or is still running; the records end here");
	text_free(&body);
	text_free(&missing);
}

/*
 * The bitmap is made of the recorder's longs, whose size is not stated. Nearly all features have
 * numbers below 32, which shows the size.
 */
static void take_feature_bits(struct cursor *c, u64 *bits)
{
	for (size_t i = 0; i < FEATURE_BITS / 64; i++)
		bits[i] = cursor_u64(c);
	if (!c->swapped || __builtin_popcount(bits[0]) >= __builtin_popcount(bits[0] >> 32))
		return;
	for (size_t i = 0; i < FEATURE_BITS / 64; i++)
		bits[i] = bits[i] << 32 | bits[i] >> 32;
}

static bool load_header(struct member *member, u64 size, struct file_header *header)
{
	struct text bytes = {};
	struct cursor c;
	struct stat st;

	if (!fstat(member->fd, &st))
		member->size = st.st_size;
	member_read_section(member, (struct file_section){ 0, size }, &bytes);
	c = cursor_over(bytes.v, bytes.n, member->rec->swapped);
	header->magic = cursor_u64(&c);
	header->size = cursor_u64(&c);
	header->attr_size = cursor_u64(&c);
	header->attrs = take_section(&c);
	header->data = take_section(&c);
	header->event_types = take_section(&c);
	take_feature_bits(&c, header->features);
	size -= bytes.n;
	text_free(&bytes);
	return !size;
}

/* A running perfx-record moves the table, and changes the header before and after it does. */
static bool load_header_and_table(struct member *member, u64 size, struct text *table)
{
	struct file_header *header = &member->rec->header, again;

	for (int attempt = 0; attempt < SETTLE_ATTEMPTS; attempt++) {
		u64 file_size;

		if (!load_header(member, size, header))
			return false;
		file_size = member->size;
		read_feature_table(member, header, table);
		if (!load_header(member, size, &again))
			return false;
		if (!memcmp(header, &again, sizeof(again)) &&
		    (!header->data.size || file_size == member->size))
			break;
	}
	return true;
}

/*
 * perf fills in the size when it exits. If only that word was lost, the features are still there.
 */
static void recover_data_size(struct recording *rec, struct member *member, struct text *table)
{
	struct file_section *data = &rec->header.data;
	u64 end = salvage_find_features(member, data->offset, count_features(&rec->header));

	table->n = 0;
	if (!end) {
		recording_fault(
			rec, RULE_UNFINISHED, max(member->size, data->offset),
			"the data size is 0: the recorder was killed, ran out of space or is still running, so the header features that belong here are missing");
		member_seek(member, data->offset, max(member->size, data->offset));
		return;
	}
	recording_fault(rec, RULE_UNFINISHED, offsetof(struct file_header, data.size),
			"the data size is 0, but the records run up to offset %#llx", end);
	data->size = end - data->offset;
	member_seek(member, data->offset, end);
	read_feature_table(member, &rec->header, table);
	read_features(rec, member, table);
}

static int read_sections(struct recording *rec, struct member *member, u64 size, struct text *table,
			 struct error *err)
{
	const struct file_section *data = &rec->header.data;

	if (!load_header_and_table(member, size, table))
		return header_fail(
			rec, err, RULE_HEADER, member->size,
			"the file is cut off inside its header, before any record; copy or record it again");
	if (data->offset < size || data->offset >= INT64_MAX ||
	    data->size >= INT64_MAX - data->offset)
		return header_fail(rec, err, RULE_HEADER, offsetof(struct file_header, data),
				   "the data section is impossible, so no record can be found");
	rec->file_size = member->size;
	if (read_attrs(rec, member, err))
		return -1;
	if (data->size) {
		member_seek(member, data->offset, data->offset + data->size);
		read_features(rec, member, table);
	} else {
		recover_data_size(rec, member, table);
	}
	return 0;
}

/* Returns the size of the header at @at, and 0 if there is none. */
static u64 header_size(struct recording *rec, const u8 *at)
{
	u64 magic = load_u64(at), size = load_u64(at + sizeof(magic));

	if (!memcmp(at, FILE_MAGIC_V1, sizeof(magic)))
		rec->swapped = size > UINT32_MAX;
	else if (magic == FILE_MAGIC || magic == __builtin_bswap64(FILE_MAGIC))
		rec->swapped = magic != FILE_MAGIC;
	else
		return 0;
	return (rec->swapped ? __builtin_bswap64(size) : size) ?: UINT64_MAX;
}

/* A login banner, or what a wrapper script printed, may precede a pipe. */
static bool skip_leading_text(struct recording *rec, struct buffer *buffer)
{
	const size_t size = sizeof(struct pipe_header);

	for (size_t at = 1; at < SNIFF_SIZE && buffer_need(buffer, at + size) && buffer->at[at - 1];
	     at++) {
		if (header_size(rec, buffer->at + at) != size)
			continue;
		recording_fault(rec, RULE_STRAY_TEXT, 0,
				"skipped %zu bytes of text before the recording", at);
		buffer_advance(buffer, at);
		return true;
	}
	return false;
}

/* For an input without a header: it may hold what the flight recorder has left. */
static int recover_flight(struct recording *rec, struct member *member, struct error *err)
{
	struct buffer *buffer = &member->buffer;
	struct flight flight = { .rec = rec };
	const char *verdict;
	size_t size;
	int ret = 0;

	if (!buffer_need(buffer, SNIFF_SIZE) && member_check_source(member))
		return fail(err, "%s: %s; nothing before that is usable, so copy it again",
			    member->path, rec->faults.list.v[0].text);
	size = min_t(size_t, buffer_ready(buffer), SNIFF_SIZE);
	verdict = sniff(buffer->at, size);
	if (flight_is_core(buffer->at, size))
		ret = flight_read_core(&flight, member, err);
	else if (!sniff_knows(buffer->at, size))
		ret = flight_read_log(&flight, member, err);
	if (!ret && !flight.found)
		ret = fail(err, "%s is %s",
			   strcmp(member->path, "-") ? member->path : "standard input", verdict);
	if (flight.gave_up)
		error_append(err, "; if it is a kernel log, its first " LIMIT_LOG_NOISE_TEXT
				  " hold no dump, so save it to a file and name that");
	ret = ret ?: flight_convert(&flight, member, err);
	text_free(&flight.records);
	return ret;
}

int header_read(struct recording *rec, struct member *member, struct error *err)
{
	struct buffer *buffer = &member->buffer;
	u64 size = sizeof(struct pipe_header);
	struct text table = {};
	int ret;

	if (!buffer_need(buffer, size) ||
	    (!header_size(rec, buffer->at) && !skip_leading_text(rec, buffer))) {
		if (recover_flight(rec, member, err))
			return -1;
		if (!buffer_need(buffer, size))
			return fail(err, "cannot read a temporary file back");
	} else if (rec->dump_number) {
		return fail(err, "%s is no kernel log, so leave out @%u", member->path,
			    rec->dump_number);
	}
	size = header_size(rec, buffer->at);
	if (size == sizeof(struct pipe_header)) {
		rec->is_pipe = true;
		buffer_advance(buffer, size);
		return 0;
	}
	if (size != sizeof(struct file_header) && size != OLD_HEADER_SIZE)
		return header_fail(rec, err, RULE_HEADER, offsetof(struct file_header, size),
				   "the header has a size that no perf writes");
	ret = member_make_seekable(member, err) ?: read_sections(rec, member, size, &table, err);
	text_free(&table);
	return ret;
}
