// SPDX-License-Identifier: GPL-2.0
/* The start of a file or pipe, and the sections that a file's header points to. */
#include "format/recording.h"

#include <unistd.h>

#include "format/features.h"
#include "format/swap.h"

#define OLD_HEADER_SIZE offsetof(struct file_header, features)

static bool read_section(const struct member *member, struct file_section section,
			 struct text *into)
{
	u64 size = member->rec->file_size;

	into->n = 0;
	if (section.offset > size || section.size > size - section.offset)
		return false;
	text_room(into, section.size);
	while (into->n < section.size) {
		ssize_t got = pread(member->fd, into->v + into->n, section.size - into->n,
				    (off_t)(section.offset + into->n));

		if (got <= 0)
			return false;
		into->n += got;
	}
	return true;
}

static struct file_section take_section(struct cursor *c)
{
	struct file_section section;

	section.offset = cursor_u64(c);
	section.size = cursor_u64(c);
	return section;
}

void recording_add_attr(struct recording *rec, const void *attr, size_t size, struct cursor ids)
{
	struct event *event = events_add(&rec->events, attr, size);

	while (cursor_left(&ids) >= sizeof(u64))
		events_add_id(&rec->events, event, cursor_u64(&ids));
}

static int read_attrs(struct recording *rec, const struct member *member, struct error *err)
{
	const struct file_header *header = &rec->header;
	u64 attr_size = header->attr_size - sizeof(struct file_section), id_bytes = 0;
	struct text table = {}, ids = {};
	struct cursor c;
	int ret = 0;

	if (header->attr_size < PERF_ATTR_SIZE_VER0 + sizeof(struct file_section) ||
	    !read_section(member, header->attrs, &table))
		ret = fail(
			err,
			"%s: the table of events is missing or cut off, so no record can be decoded",
			member->path);
	c = cursor_over(table.v, table.n, rec->swapped);
	while (!ret && cursor_left(&c) >= header->attr_size) {
		u64 attr[ATTR_SIZE_KEPT / sizeof(u64)];
		size_t kept = min_t(u64, attr_size, sizeof(attr));

		memcpy(attr, table.v + c.at, kept);
		cursor_bytes(&c, attr_size);
		if (rec->swapped)
			swap_attr(attr, kept);
		/* Sections may overlap, so bound their sum. */
		if (!read_section(member, take_section(&c), &ids) ||
		    (id_bytes += ids.n) > rec->file_size)
			ret = fail(err, "%s: the ids of event %zu lie outside the file",
				   member->path, rec->events.list.n);
		else
			recording_add_attr(rec, attr, kept,
					   cursor_over(ids.v, ids.n, rec->swapped));
	}
	text_free(&table);
	text_free(&ids);
	return ret;
}

static bool has_bit(const u64 *bits, u32 bit)
{
	return bits[bit / 64] >> bit % 64 & 1;
}

static void read_features(struct recording *rec, const struct member *member)
{
	struct file_section entry = { rec->header.data.offset + rec->header.data.size,
				      sizeof(entry) };
	struct text bytes = {};
	u64 total = 0;

	for (u32 bit = 0; bit < FEATURE_BITS; bit++) {
		struct cursor c = { .failed = true };

		if (!has_bit(rec->header.features, bit))
			continue;
		if (read_section(member, entry, &bytes))
			c = cursor_over(bytes.v, bytes.n, rec->swapped);
		if (!c.failed && read_section(member, take_section(&c), &bytes) &&
		    (total += bytes.n) <= rec->file_size)
			feature_add(rec, bit, bytes.v, bytes.n);
		else
			recording_damaged(rec, entry.offset, "header feature %u is cut off", bit);
		entry.offset += entry.size;
	}
	text_free(&bytes);
}

/*
 * The bitmap is made of the recorder's longs, whose size is not stated. Every recorder that sets
 * bits beyond the first two sets the hostname's, which shows the size.
 */
static void take_feature_bits(struct cursor *c, u64 *bits)
{
	for (size_t i = 0; i < FEATURE_BITS / 64; i++)
		bits[i] = cursor_u64(c);
	if (!c->swapped || has_bit(bits, FEATURE_HOSTNAME) || (u32)bits[0])
		return;
	for (size_t i = 0; i < FEATURE_BITS / 64; i++)
		bits[i] = bits[i] << 32 | bits[i] >> 32;
}

static int read_file_header(struct recording *rec, struct member *member, u64 size,
			    struct error *err)
{
	struct file_header *header = &rec->header;
	struct cursor c;

	if (rec->is_live)
		return fail(
			err,
			"%s is in file format, which cannot be read from a pipe; name the file with -i",
			member->path);
	if (!stream_need(&member->stream, size))
		return fail(err, "%s ends inside its header", member->path);
	c = cursor_over(member->stream.at, size, rec->swapped);
	header->magic = cursor_u64(&c);
	header->size = cursor_u64(&c);
	header->attr_size = cursor_u64(&c);
	header->attrs = take_section(&c);
	header->data = take_section(&c);
	header->event_types = take_section(&c);
	take_feature_bits(&c, header->features);
	if (header->data.offset < size || header->data.offset > INT64_MAX ||
	    header->data.size > INT64_MAX - header->data.offset)
		return fail(err, "%s: the header's data section is impossible", member->path);
	if (read_attrs(rec, member, err))
		return -1;

	stream_close(&member->stream);
	member->stream.offset = header->data.offset;
	member->position = header->data.offset;
	if (!header->data.size) {
		recording_damaged(rec, header->data.offset, "the recorder did not finish the file");
		return 0;
	}
	member->end = header->data.offset + header->data.size;
	read_features(rec, member);
	return 0;
}

int header_read(struct recording *rec, struct member *member, struct error *err)
{
	struct stream *stream = &member->stream;
	u64 magic, size;

	if (!stream_need(stream, sizeof(struct pipe_header))) {
		if (stream->errnum)
			return fail(err, "cannot read %s: %s", member->path,
				    strerror(stream->errnum));
		return fail(err, "%s is %s, not a perf recording", member->path,
			    stream_ready(stream) ? "too short" : "empty");
	}
	magic = load_u64(stream->at);
	size = load_u64(stream->at + sizeof(magic));
	if (!memcmp(stream->at, FILE_MAGIC_V1, sizeof(magic)))
		rec->swapped = size > UINT32_MAX;
	else if (magic == __builtin_bswap64(FILE_MAGIC))
		rec->swapped = true;
	else if (magic != FILE_MAGIC)
		return fail(err, "%s is not a perf recording", member->path);
	if (rec->swapped)
		size = __builtin_bswap64(size);

	if (size == sizeof(struct pipe_header)) {
		rec->is_pipe = true;
		stream_advance(stream, size);
		return 0;
	}
	if (size != sizeof(struct file_header) && size != OLD_HEADER_SIZE)
		return fail(err, "%s has a header of %llu bytes, which no perf writes",
			    member->path, size);
	return read_file_header(rec, member, size, err);
}
