// SPDX-License-Identifier: GPL-2.0
/*
 * Finds a dump in a kernel log. Each line has its own number and checksum, so nothing depends on
 * what surrounds it, on how lines end, or on their order. Only the kernel's announcement of a dump
 * has neither; it serves to notice a dump of which nothing else is left.
 */
#include "format/flight.h"

#include <ctype.h>
#include <stdio.h>
#include <zlib.h>

#include "format/bounds.h"
#include "format/flight-dumps.h"
#include "format/sniff.h"

#define STEM	     "perfx" /* of both of the next two */
#define MARK	     PERFX_LOG_MARK " "
#define ANNOUNCEMENT STEM ": the newest " /* and a number; see write_dump() in kmod/dump.c */
#define STEM_SIZE    (sizeof(STEM) - 1)
#define LINE_LIMIT   1024 /* printk's own */
#define HEX_DIGITS   8
#define MAX_LINES    100000
#define BASE64	     "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"

#define EARLIEST_DATE (946684800ULL * 1000000000) /* 2000; a clock that says less was not set */
#define WALL_CLOCK    UINT64_MAX

struct log {
	struct dumps dumps; /* as they first appear, until order_dumps() */
	struct table by_id;
	struct text data;
	u64 strays; /* damaged lines, since the last good one, of no dump that is known */
	VEC(u32) leading; /* the ids of the damaged lines before the first good one */
	struct announcements announcements;
	bool just_announced; /* no good line has followed the last of those */
	struct prefix prefix; /* of the line that is being scanned */
	struct dump *last_dump; /* of the last good line */
	u32 last_number;
	u64 steps_up, steps_down; /* from one line's number to the next one's */
	bool has_mark;
};

/* A number, and the character that ends it. */
static u32 take_number(struct cursor *c, u32 base, char end)
{
	u64 value = 0;
	u8 digit;

	while ((digit = cursor_u8(c)) != (u8)end && !c->failed) {
		static const char digits[] = "0123456789abcdef";
		const char *found = memchr(digits, digit, base);

		value = value * base + (found ? found - digits : 0);
		c->failed = !found || value > UINT32_MAX;
	}
	return (u32)value;
}

static void take_base64(struct cursor *c, struct text *out)
{
	u32 bits = 0, count = 0;
	u8 digit;

	while ((digit = cursor_u8(c)) != ' ' && !c->failed) {
		static const char digits[] = BASE64;
		const char *found = memchr(digits, digit, sizeof(digits) - 1);

		c->failed = !found;
		bits = bits << 6 | (found ? (u32)(found - digits) : 0);
		count += 6;
		if (count >= 8) {
			count -= 8;
			text_putc(out, (char)(bits >> count));
		}
	}
}

static bool has_checksum(struct cursor *c)
{
	char expected[HEX_DIGITS + 1];
	const void *found;

	if (c->failed)
		return false;
	snprintf(expected, sizeof(expected), "%08lx", crc32(0, c->data, c->at - 1));
	found = cursor_bytes(c, HEX_DIGITS);
	return found && !memcmp(found, expected, HEX_DIGITS);
}

/* @c is over what follows the mark. */
static void take_line(struct log *log, struct cursor c)
{
	const u32 id = take_number(&c, 16, ' ');
	struct line line = { .number = take_number(&c, 10, '/'), .data = log->data.n };
	const u32 nr_lines = take_number(&c, 10, ' ');
	struct dump *dump = table_get(&log->by_id, id);

	line.part = take_number(&c, 10, '/');
	line.parts = take_number(&c, 10, ' ');
	take_base64(&c, &log->data);
	line.size = log->data.n - line.data;
	log->has_mark = true;
	if (!has_checksum(&c) || !line.number || line.number > nr_lines || nr_lines > MAX_LINES ||
	    (dump && dump->nr_lines != nr_lines)) {
		log->data.n = line.data;
		log->strays += !dump;
		if (!log->dumps.n)
			vec_push(&log->leading, id);
		return;
	}
	if (!dump) {
		dump = xcalloc(1, sizeof(*dump));
		dump->nr_lines = nr_lines;
		table_put(&log->by_id, id, dump);
		vec_push(&log->dumps, dump);
	}
	vec_push(&dump->lines, line);
	log->strays = 0;
	log->steps_up += dump == log->last_dump && line.number == log->last_number + 1;
	log->steps_down += dump == log->last_dump && line.number == log->last_number - 1;
	log->last_dump = dump;
	log->last_number = line.number;
	if (log->just_announced && line.number == 1)
		log->announcements.v[log->announcements.n - 1].dump = dump;
	log->just_announced = false;
}

/* @c is over the number. In a reversed log, the dump's first line comes before it. */
static void take_announcement(struct log *log, struct cursor c)
{
	const u32 count = take_number(&c, 10, ' ');
	const struct announcement announcement = {
		.prefix = log->prefix,
		.count = c.failed ? UNKNOWN_COUNT : count,
		.dump = !log->just_announced && log->last_number == 1 ? log->last_dump : NULL,
	};

	vec_push(&log->announcements, announcement);
	log->just_announced = true;
}

static bool take_words(struct cursor *c, const char *words)
{
	const size_t size = strlen(words);

	return cursor_left(c) >= size && !memcmp(c->data + c->at, words, size) &&
	       cursor_bytes(c, size);
}

static void take_message(struct log *log, const u8 *start, size_t size)
{
	struct cursor c = cursor_over(start, size, false);

	if (take_words(&c, MARK))
		take_line(log, cursor_over(start + c.at, cursor_left(&c), false));
	else if (take_words(&c, ANNOUNCEMENT))
		take_announcement(log, c);
}

/* Advances, and keeps @prefix that of the line in which it stops. */
static void pass_over(struct buffer *buffer, size_t size, struct prefix *prefix)
{
	const u8 *text = buffer->at;
	size_t at = size;

	while (at && text[at - 1] && text[at - 1] != '\n' && text[at - 1] != '\r')
		at--;
	if (at)
		*prefix = (struct prefix){};
	for (; at < size; at++) {
		if (isdigit(text[at]))
			prefix->digits = prefix->digits * 131 + text[at];
		else if (ispunct(text[at]))
			prefix->form = prefix->form * 131 + text[at];
	}
	buffer_advance(buffer, size);
}

static bool has_sign_of_dump(const struct log *log)
{
	return log->has_mark || log->announcements.n;
}

/* Returns false if it gave up, at the offset @limit, for lack of any sign of a dump. */
static bool scan(struct log *log, struct buffer *buffer, u64 limit)
{
	bool more;

	do {
		const u8 *stem;

		if (buffer->offset > limit && !has_sign_of_dump(log))
			return false;
		more = buffer_need(buffer, LINE_LIMIT);
		stem = buffer_ready(buffer) ?
			       memmem(buffer->at, buffer_ready(buffer), STEM, STEM_SIZE) :
			       NULL;
		if (!stem) {
			pass_over(buffer, buffer_ready(buffer) - (more ? STEM_SIZE - 1 : 0),
				  &log->prefix);
			continue;
		}
		pass_over(buffer, stem - buffer->at, &log->prefix);
		buffer_need(buffer, LINE_LIMIT);
		take_message(log, buffer->at, min_t(size_t, buffer_ready(buffer), LINE_LIMIT));
		buffer_advance(buffer, STEM_SIZE);
		more = true;
	} while (more);
	return true;
}

/* Appends the records of a block, or nothing unless they are all whole. */
static bool unpack_block(const struct text *block, struct text *out)
{
	struct cursor c = cursor_over(block->v, block->n, false);
	const size_t start = out->n;
	size_t at = start;

	while (cursor_left(&c)) {
		u8 mask = cursor_u8(&c);

		for (size_t i = 0; i < sizeof(u64); i++)
			text_putc(out, (char)(mask >> i & 1 ? cursor_u8(&c) : 0));
	}
	while (!c.failed && at < out->n) {
		u16 size = ((const struct perf_event_header *)(out->v + at))->size;

		c.failed = !size || size % sizeof(u64) || size > out->n - at;
		at += size;
	}
	out->n = c.failed ? start : out->n;
	return !c.failed;
}

static int by_number(const void *a, const void *b)
{
	return compare(((const struct line *)a)->number, ((const struct line *)b)->number);
}

static void unpack_dump(const struct log *log, struct dump *dump, struct text *records)
{
	u32 intact = 0, previous = 0, next_part = 0, malformed = 0;
	struct text block = {};

	vec_sort(&dump->lines, by_number);
	vec_for_each(line, &dump->lines) {
		/* A console and pstore may both have it. */
		if (line->number == previous)
			continue;
		if (line->part == 1)
			block.n = 0;
		next_part = line->part == 1 || (line->part == next_part &&
						line->number == previous + 1) ?
				    line->part + 1 :
				    0;
		if (next_part)
			text_put(&block, log->data.v + line->data, line->size);
		if (next_part && line->part == line->parts) {
			malformed += !unpack_block(&block, records);
			next_part = 0;
		}
		previous = line->number;
		intact++;
	}
	text_free(&block);
	dump->intact = intact;
	dump->malformed = malformed;
}

static void take_stamp(struct dump *dump, const struct perfx_flight_stamp *stamp)
{
	const bool is_set = stamp->started >= EARLIEST_DATE;

	dump->has_stamp = true;
	dump->clock = is_set ? WALL_CLOCK : stamp->started;
	dump->time = stamp->started + stamp->elapsed;
}

static void examine_dump(const struct log *log, struct dump *dump)
{
	struct text records = {};

	unpack_dump(log, dump, &records);
	for (size_t at = 0; at < records.n;) {
		const struct perf_event_header *header = (const void *)(records.v + at);

		if (header->type == PERFX_RECORD_STAMP &&
		    header->size >= sizeof(struct perfx_flight_stamp))
			take_stamp(dump, (const void *)header);
		/* What came from a ring is counted, but the dump adds LOST records of its own. */
		dump->fewest += header->type < PERF_RECORD_MAX && header->type != PERF_RECORD_LOST;
		dump->most += header->type < PERF_RECORD_MAX;
		at += header->size;
	}
	if (!dump_is_whole(dump))
		dump->most = UNKNOWN_COUNT;
	text_free(&records);
}

static int by_clock_and_place(const void *a, const void *b)
{
	const struct dump *x = *(struct dump *const *)a, *y = *(struct dump *const *)b;

	return compare(x->clock, y->clock) ?: compare(x->place, y->place);
}

static int by_clock_and_time(const void *a, const void *b)
{
	const struct dump *x = *(struct dump *const *)a, *y = *(struct dump *const *)b;

	return compare(x->clock, y->clock)	 ?:
		       compare(x->time, y->time) ?:
						   compare(x->place, y->place);
}

static bool runs_backward(const struct log *log)
{
	return log->steps_down > log->steps_up;
}

/*
 * Puts the oldest first. The dumps of one clock are sorted among the places in which they appear,
 * and one without a stamp keeps its place. Places count from the end if the lines run backward.
 */
static void order_dumps(struct log *log)
{
	VEC(struct dump *) places = {}, sorted = {};
	const size_t count = log->dumps.n;

	for (size_t i = 0; runs_backward(log) && i < count / 2; i++)
		swap(log->dumps.v[i], log->dumps.v[count - 1 - i]);
	for (size_t i = 0; i < count; i++) {
		struct dump *dump = log->dumps.v[i];

		dump->place = i;
		if (!dump->has_stamp)
			continue;
		vec_push(&places, dump);
		vec_push(&sorted, dump);
	}
	vec_sort(&places, by_clock_and_place);
	vec_sort(&sorted, by_clock_and_time);
	for (size_t i = 0; i < sorted.n; i++)
		log->dumps.v[places.v[i]->place] = sorted.v[i];
	vec_free(&places);
	vec_free(&sorted);
}

/* The damaged lines at the log's newer end that are of no known dump. */
static u64 count_strays(const struct log *log)
{
	u64 count = 0;

	if (!runs_backward(log))
		return log->strays;
	vec_for_each(id, &log->leading)
		count += !table_get(&log->by_id, *id);
	return count;
}

static void take_dump(struct flight *flight, const struct log *log, struct dump *dump)
{
	unpack_dump(log, dump, &flight->records);
	if (dump->intact < dump->nr_lines)
		recording_fault(
			flight->rec, RULE_CUT, FAULT_NO_OFFSET,
			"%u of the %u lines of the dump are damaged or missing, with what they held",
			dump->nr_lines - dump->intact, dump->nr_lines);
	if (dump->malformed)
		recording_fault(flight->rec, RULE_FRAMING, FAULT_NO_OFFSET,
				"%u lines of the dump hold no valid records", dump->malformed);
}

static int choose_dump(struct flight *flight, struct log *log, const char *path, struct error *err)
{
	struct recording *rec = flight->rec;
	const size_t count = log->dumps.n;
	const u64 strays = count_strays(log);

	if (!log->has_mark)
		return fail(
			err,
			"%s: the flight recorder's dump is announced, but none of its lines follow; %s",
			path, "the log was cut off or filtered, so look for another copy of it");
	if (!count)
		return fail(err, "%s: every line of the flight recorder's dump is damaged; %s",
			    path, "save the log again without wrapping or cutting its lines");
	if (rec->dump_number > count)
		return fail(err, "%s holds %zu dumps, so there is no number %u", path, count,
			    rec->dump_number);
	if (count > 1 && !rec->dump_number)
		recording_fault(
			rec, RULE_STRAY_TEXT, FAULT_NO_OFFSET,
			"the log holds %zu dumps, and this is the last; for the first, add @1 to the file's name",
			count);
	take_dump(flight, log, log->dumps.v[(rec->dump_number ?: count) - 1]);
	if (strays && !rec->dump_number)
		recording_fault(rec, RULE_CUT, FAULT_NO_OFFSET,
				"%llu damaged lines follow this dump, and may be of a later one",
				strays);
	else if (!rec->dump_number && dumps_lack_announced(&log->dumps, &log->announcements))
		recording_fault(
			rec, RULE_CUT, FAULT_NO_OFFSET,
			"the log announces another dump, of which no line is readable; it may be a later one");
	return 0;
}

/* A serial line leaves any bytes in a log, but a pipe or a device that gives noise may never end. */
static u64 search_limit(const struct member *member)
{
	const size_t size = min_t(size_t, buffer_ready(&member->buffer), SNIFF_SIZE);
	const u8 *start = member->buffer.at;
	size_t printable = 0;

	for (size_t i = 0; i < size; i++)
		printable += start[i] >= ' ' && start[i] <= '~';
	return member->seekable || printable > size * 3 / 4 ? UINT64_MAX : LIMIT_LOG_NOISE;
}

int flight_read_log(struct flight *flight, struct member *member, struct error *err)
{
	struct log log = {};
	int ret = 0;

	flight->gave_up = !scan(&log, &member->buffer, search_limit(member));
	flight->found = has_sign_of_dump(&log);
	if (flight->found) {
		member_check_source(member);
		vec_for_each(dump, &log.dumps)
			examine_dump(&log, *dump);
		order_dumps(&log);
		ret = choose_dump(flight, &log, member->path, err);
	}
	vec_for_each(dump, &log.dumps) {
		vec_free(&(*dump)->lines);
		free(*dump);
	}
	vec_free(&log.dumps);
	vec_free(&log.announcements);
	vec_free(&log.leading);
	table_free(&log.by_id);
	text_free(&log.data);
	return ret;
}
