// SPDX-License-Identifier: GPL-2.0
/*
 * File mode. Readers find the table of features right after the data, but the table may point
 * anywhere. So a file that must stay valid keeps a copy of its features ahead of the data, and
 * moves just the table as the data grows:
 *
 *	unfinished:  header | ids | attrs | features | data | table
 *	finished:    header | ids | attrs | (unused) | data | table | features
 *
 * Where events may be added, there is room for ids, attrs and features twice, to be used in turn.
 * The header is rewritten last, and never describes bytes that are being replaced.
 */
#include <errno.h>
#include <unistd.h>

#include "format/write.h"

#define ROOM_FOR_FORMATS (128 << 10) /* of the events that are added */

/* Returns how much was written. If that is less than @size, errno says why. */
static size_t write_at(const struct writer *writer, u64 offset, const void *data, size_t size)
{
	size_t done = 0;

	while (done < size) {
		ssize_t got = pwrite(writer->plan.fd, (const char *)data + done, size - done,
				     (off_t)(offset + done));

		if (got < 0 && errno != EINTR)
			break;
		done += max_t(ssize_t, got, 0);
	}
	return done;
}

static int put_at(const struct writer *writer, u64 offset, const void *data, size_t size)
{
	return write_at(writer, offset, data, size) == size ? 0 : -1;
}

static u64 data_end(const struct writer *writer)
{
	return writer->header.data.offset + writer->header.data.size;
}

/* @features is a bitmap, or NULL for none. */
static int put_header(struct writer *writer, const u64 *features)
{
	struct file_header *header = &writer->header;

	for (size_t i = 0; i < ARRAY_SIZE(header->features); i++)
		header->features[i] = features ? features[i] : 0;
	return put_at(writer, 0, header, sizeof(*header));
}

/* Appends the bodies to @out, which starts at @offset in the file, and describes them. */
static void lay_out_features(const struct write_features *features, struct text *out, u64 offset,
			     struct text *table, u64 *bitmap)
{
	for (size_t i = 0; i < FEATURE_BITS; i++) {
		const struct text *body = &features->body[i];

		if (!body->n)
			continue;
		bitmap[i / 64] |= BIT_ULL(i % 64);
		emit_u64(table, offset + out->n);
		emit_u64(table, body->n);
		text_put(out, body->v, body->n);
	}
}

/* Lays the ids and the attrs out in the empty @out, which is to be at ->head_at. */
static void lay_out_events(struct writer *writer, struct text *out)
{
	const struct write_plan *plan = &writer->plan;
	u64 ids_offset = writer->head_at;

	for (size_t i = 0; i < plan->nr_events; i++)
		text_put(out, plan->events[i].ids, plan->events[i].nr_ids * sizeof(u64));
	writer->header.attrs.offset = writer->head_at + out->n;
	for (size_t i = 0; i < plan->nr_events; i++) {
		u64 ids_size = plan->events[i].nr_ids * sizeof(u64);

		emit_attr(out, &plan->events[i], plan->attr_size, plan->attr_size);
		emit_u64(out, ids_offset);
		emit_u64(out, ids_size);
		ids_offset += ids_size;
	}
	writer->header.attrs.size = writer->head_at + out->n - writer->header.attrs.offset;
}

static void lay_out_head(struct writer *writer, const struct write_features *features,
			 struct text *out)
{
	out->n = 0;
	writer->early_table.n = 0;
	memset(writer->early_features, 0, sizeof(writer->early_features));
	lay_out_events(writer, out);
	if (writer->plan.always_valid)
		lay_out_features(features, out, writer->head_at, &writer->early_table,
				 writer->early_features);
	text_repeat(out, '\0', (int)(-out->n % sizeof(u64)));
}

/* An event has as many ids as the first. */
static u64 room_to_grow(const struct writer *writer)
{
	const struct write_plan *plan = &writer->plan;

	return ROOM_FOR_FORMATS +
	       (plan->most_events - plan->nr_events) *
		       (writer->header.attr_size + plan->events->nr_ids * sizeof(u64));
}

int write_file_head(struct writer *writer, const struct write_features *features)
{
	const struct text *table = &writer->early_table;
	struct text head = {};
	int ret;

	writer->header = (struct file_header){
		.magic = FILE_MAGIC,
		.size = sizeof(writer->header),
		.attr_size = writer->plan.attr_size + sizeof(struct file_section),
	};
	writer->head_at = sizeof(writer->header);
	lay_out_head(writer, features, &head);
	writer->head_room = writer->plan.most_events ? head.n + room_to_grow(writer) : 0;
	writer->header.data.offset = writer->head_at + (2 * writer->head_room ?: head.n);
	writer->written = writer->header.data.offset + table->n;
	ret = put_at(writer, writer->head_at, head.v, head.n)			     ?:
		      put_at(writer, writer->header.data.offset, table->v, table->n) ?:
		      put_header(writer, writer->early_features);
	text_free(&head);
	return ret;
}

/* The length of the records that lie wholly within the first @limit bytes. */
static size_t whole_records(const struct text *records, size_t limit)
{
	size_t at = 0;

	while (at + sizeof(struct perf_event_header) <= limit) {
		u16 size = load_u16(records->v + at + offsetof(struct perf_event_header, size));

		if (!size || at + size > limit)
			break;
		at += size;
	}
	return at;
}

/* Puts the early table back after the data, in space that the file already has. */
static int restore_early_table(struct writer *writer)
{
	const struct text *table = &writer->early_table;

	if (put_header(writer, NULL) || put_at(writer, data_end(writer), table->v, table->n) ||
	    put_header(writer, writer->early_features))
		return -1;
	writer->written = data_end(writer) + table->n;
	return ftruncate(writer->plan.fd, (off_t)writer->written);
}

int write_file_new_head(struct writer *writer, const struct write_features *features)
{
	const u64 first = sizeof(writer->header);
	struct write_features without_events = *features;
	struct text head = {};
	int ret;

	writer->head_at = writer->head_at == first ? first + writer->head_room : first;
	lay_out_head(writer, features, &head);
	/* The attrs always fit. The rest is then missing only until the file is finished. */
	if (head.n > writer->head_room) {
		without_events.body[FEATURE_TRACING_DATA].n = 0;
		without_events.body[FEATURE_EVENT_DESC].n = 0;
		without_events.body[FEATURE_BUILD_ID].n = 0;
		without_events.body[FEATURE_FILE_NOTES].n = 0;
		lay_out_head(writer, &without_events, &head);
	}
	ret = put_at(writer, writer->head_at, head.v, head.n) ?: restore_early_table(writer);
	text_free(&head);
	return ret;
}

/*
 * The records and a new table replace the old table. All that lies beyond the old one goes first:
 * that is the slow part, and the one that can run out of space.
 */
static int append_and_stay_valid(struct writer *writer, struct text *records)
{
	size_t size = records->n, table_size = writer->early_table.n, done;
	u64 end = data_end(writer);
	int errnum;

	if (writer->written != end + table_size && restore_early_table(writer))
		return -1;
	text_put(records, writer->early_table.v, table_size);
	done = write_at(writer, end + table_size, records->v + table_size, size);
	errnum = errno;
	if (put_header(writer, NULL) || put_at(writer, end, records->v, table_size))
		return -1;
	if (done < size) {
		writer->header.data.size += whole_records(records, done);
		if (!restore_early_table(writer))
			errno = errnum;
		return -1;
	}
	writer->header.data.size += size;
	writer->written += size;
	return put_header(writer, writer->early_features);
}

int write_file_records(struct writer *writer, struct text *records)
{
	if (writer->plan.always_valid)
		return append_and_stay_valid(writer, records);
	if (put_at(writer, data_end(writer), records->v, records->n))
		return -1;
	writer->header.data.size += records->n;
	writer->written += records->n;
	return 0;
}

int write_file_tail(struct writer *writer, const struct write_features *features)
{
	u64 bitmap[FEATURE_BITS / 64] = {}, end = data_end(writer), bodies_at = end;
	struct text table = {}, bodies = {};
	int ret, errnum;

	for (size_t i = 0; i < FEATURE_BITS; i++)
		bodies_at += features->body[i].n ? sizeof(struct file_section) : 0;
	lay_out_features(features, &bodies, bodies_at, &table, bitmap);
	ret = put_header(writer, NULL) || put_at(writer, bodies_at, bodies.v, bodies.n) ||
	      put_at(writer, end, table.v, table.n) || put_header(writer, bitmap);
	errnum = errno;
	writer->written = bodies_at + bodies.n;
	if (ret && writer->plan.always_valid)
		restore_early_table(writer);
	text_free(&table);
	text_free(&bodies);
	errno = errnum;
	return ret ? -1 : 0;
}
