// SPDX-License-Identifier: GPL-2.0
#include "views/export/perf-json.h"

#include <time.h>

#include "base/json.h"
#include "format/features.h"
#include "symbols/unwind/callchain.h"
#include "trace/fields.h"

#define HEADER_VERSION 1 /* what perf calls that of "PERFILE2" */

struct document {
	struct stream *stream;
	struct sink *out;
	struct text *text;
	int depth;
	bool is_empty; /* the innermost object or array, so far */
	bool has_begun;
	u64 samples;
	struct callchain chain;
	struct text scratch, quoted;
};

static void put_quoted(struct document *doc, const char *string)
{
	doc->quoted.n = 0;
	json_string(&doc->quoted, NULL, string);
	text_put(doc->text, doc->quoted.v, doc->quoted.n);
}

/* Each item has a line of its own. @key is NULL in an array. */
static void begin_item(struct document *doc, const char *key)
{
	text_puts(doc->text, doc->is_empty ? "\n" : ",\n");
	text_repeat(doc->text, '\t', doc->depth);
	doc->is_empty = false;
	if (!key)
		return;
	put_quoted(doc, key);
	text_puts(doc->text, ": ");
}

static void open_item(struct document *doc, const char *key, char bracket)
{
	if (doc->depth)
		begin_item(doc, key);
	text_putc(doc->text, bracket);
	doc->depth++;
	doc->is_empty = true;
}

static void close_item(struct document *doc, char bracket)
{
	text_putc(doc->text, '\n');
	text_repeat(doc->text, '\t', --doc->depth);
	text_putc(doc->text, bracket);
	doc->is_empty = false;
}

static void put_string(struct document *doc, const char *key, const char *value)
{
	begin_item(doc, key);
	put_quoted(doc, value);
}

static void put_number(struct document *doc, const char *key, s64 value)
{
	begin_item(doc, key);
	text_s64(doc->text, value, 0);
}

static void put_feature(struct document *doc, const char *key, enum feature feature)
{
	struct cursor c = feature_cursor(&doc->stream->rec, feature);

	put_string(doc, key, feature_string(&c));
}

static void put_date(struct document *doc, u64 time)
{
	const time_t seconds = (time_t)(time / NSEC_PER_SEC);
	struct tm date = {};
	char text[64];

	gmtime_r(&seconds, &date);
	strftime(text, sizeof(text), "%FT%TZ", &date);
	put_string(doc, "captured-on", text);
}

static void put_clock(struct document *doc)
{
	struct cursor c = feature_cursor(&doc->stream->rec, FEATURE_CLOCK_DATA);
	u64 real_time;

	if (c.failed)
		return;
	cursor_u32(&c); /* the version */
	put_number(doc, "clockid", cursor_u32(&c));
	real_time = cursor_u64(&c);
	put_number(doc, "clock-time", (s64)cursor_u64(&c));
	put_number(doc, "real-time", (s64)real_time);
}

static void put_command_line(struct document *doc)
{
	const struct recording *rec = &doc->stream->rec;
	struct cursor c = feature_cursor(rec, FEATURE_CMDLINE);

	open_item(doc, "cmdline", '[');
	for (u32 left = feature_is_one_string(rec, FEATURE_CMDLINE) ? 1 : cursor_u32(&c);
	     left && !c.failed; left--)
		put_string(doc, NULL, feature_string(&c));
	close_item(doc, ']');
}

/* A pipe has described itself by the time of its first sample. */
static bool begin(void *context)
{
	struct document *doc = context;
	const struct recording *rec = &doc->stream->rec;

	doc->has_begun = true;
	open_item(doc, NULL, '{');
	put_number(doc, "linux-perf-json-version", 1);
	open_item(doc, "headers", '{');
	put_number(doc, "header-version", HEADER_VERSION);
	put_date(doc, rec->times.modified);
	put_number(doc, "data-offset", (s64)rec->header.data.offset);
	put_number(doc, "data-size", (s64)rec->header.data.size);
	put_number(doc, "feat-offset", (s64)(rec->header.data.offset + rec->header.data.size));
	put_feature(doc, "hostname", FEATURE_HOSTNAME);
	put_feature(doc, "os-release", FEATURE_OSRELEASE);
	put_feature(doc, "arch", FEATURE_ARCH);
	if (feature_present(rec, FEATURE_CPUDESC))
		put_feature(doc, "cpu-desc", FEATURE_CPUDESC);
	put_feature(doc, "cpuid", FEATURE_CPUID);
	put_number(doc, "nrcpus-online", rec->cpus_online);
	put_number(doc, "nrcpus-avail", rec->cpus_available);
	put_clock(doc);
	put_feature(doc, "perf-version", FEATURE_VERSION);
	put_command_line(doc);
	close_item(doc, '}');
	open_item(doc, "samples", '[');
	return true;
}

static void put_frame(struct document *doc, struct location at)
{
	const char *name = describe(doc->stream->symbols, &at, 0).name;

	open_item(doc, NULL, '{');
	begin_item(doc, "ip");
	text_printf(doc->text, "\"0x%llx\"", at.ip);
	if (name) {
		put_string(doc, "symbol", name);
		put_string(doc, "dso", at.dso->short_name);
	}
	close_item(doc, '}');
}

static void put_calls(struct document *doc, const struct sample *sample)
{
	open_item(doc, "callchain", '[');
	if (sample->record->tail.chain) {
		callchain_of(doc->stream->symbols, sample, UINT16_MAX, false, &doc->chain);
		vec_for_each(call, &doc->chain)
			put_frame(doc, locate_call(sample, call));
	} else {
		put_frame(doc, locate_sample(sample));
	}
	close_item(doc, ']');
}

static void put_sample(struct document *doc, const struct sample *sample)
{
	const struct record *record = sample->record;
	size_t count;
	const struct trace_field *fields = trace_fields(record->event, &count);

	open_item(doc, NULL, '{');
	put_number(doc, "timestamp", (s64)record->time);
	put_number(doc, "pid", sample->thread->pid);
	put_number(doc, "tid", sample->thread->tid);
	if (events_have(&doc->stream->rec.events, PERF_SAMPLE_CPU))
		put_number(doc, "cpu", record->cpu);
	put_string(doc, "comm", sample->comm);
	put_calls(doc, sample);
	for (size_t i = 0; record->tail.raw && i < count; i++) {
		doc->scratch.n = 0;
		tracepoint_field_text(record, fields[i].name, &doc->scratch);
		put_string(doc, fields[i].name, text_string(&doc->scratch));
	}
	close_item(doc, '}');
}

static bool take_samples(void *context, const struct sample *samples, size_t count)
{
	struct document *doc = context;

	for (size_t i = 0; i < count; i++)
		put_sample(doc, &samples[i]);
	doc->samples += count;
	return sink_drain(doc->out);
}

u64 export_perf_json(struct stream *stream, struct sink *out)
{
	struct document doc = { stream, out, .text = &out->text };

	stream_run(stream,
		   &(struct consumer){ &doc, begin, take_samples, .drops = FILTERED_ANYHOW });
	if (!doc.has_begun)
		begin(&doc);
	close_item(&doc, ']');
	close_item(&doc, '}');
	text_putc(doc.text, '\n');
	vec_free(&doc.chain);
	text_free(&doc.scratch);
	text_free(&doc.quoted);
	return doc.samples;
}
