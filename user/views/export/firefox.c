// SPDX-License-Identifier: GPL-2.0
#include "views/export/firefox.h"

#include <stdio.h>

#include "base/gzip.h"
#include "base/json.h"
#include "format/features.h"
#include "sched/off-cpu.h"
#include "symbols/provenance.h"
#include "trace/fields.h"
#include "views/export/firefox-tables.h"

#define WAIT_MARKER "Off CPU"
#define LOSS_MARKER "Lost records"

#define PHASE_INSTANT  0
#define PHASE_INTERVAL 1

struct writer {
	struct sink *sink;
	struct gzip *gzip; /* or NULL */
	struct text out;
	struct tracks *tracks;
	struct firefox_tables tables;
	struct table tids; /* that a track has been given */
};

/* The last byte stays, since the next comma depends on it. */
static void drain(struct writer *w)
{
	char last;

	if (likely(w->out.n < SINK_BATCH))
		return;
	last = w->out.v[--w->out.n];
	if (w->gzip) {
		gzip_write(w->gzip, &w->out);
	} else {
		text_put(&w->sink->text, w->out.v, w->out.n);
		sink_drain(w->sink);
	}
	w->out.n = 0;
	text_putc(&w->out, last);
}

static void put_literal_value(struct text *out, const char *key, const char *value)
{
	json_key(out, key);
	text_puts(out, value);
}

static void put_milliseconds(struct text *out, const char *key, u64 nanoseconds)
{
	json_u64(out, key, nanoseconds / NSEC_PER_MSEC);
	text_putc(out, '.');
	text_end(out,
		 put_u64_zeros(text_room(out, PUT_NUMBER_MAX + 6), nanoseconds % NSEC_PER_MSEC, 6));
}

static void put_index(struct text *out, const char *key, u32 index, const char *none)
{
	if (index == NO_INDEX)
		put_literal_value(out, key, none);
	else
		json_u64(out, key, index);
}

/* An array with a statement run for each "i" below @count. */
#define PUT_COLUMN(w, key, count, statement)           \
	do {                                           \
		json_open(&(w)->out, key, '[');        \
		for (size_t i = 0; i < (count); i++) { \
			statement;                     \
			drain(w);                      \
		}                                      \
		json_close(&(w)->out, ']');            \
	} while (0)

/* A member of the rows; or without an ->offset, the same for all. */
struct table_column {
	const char *key, *none;
	int offset;
};

#define MEMBER(key, type, member, none)                  \
	{                                                \
		key, none, offsetof(struct type, member) \
	}
#define CONSTANT(key, value)   \
	{                      \
		key, value, -1 \
	}

static void put_table(struct writer *w, const char *key, const struct interner *rows,
		      const struct table_column *column)
{
	json_open(&w->out, key, '{');
	json_u64(&w->out, "length", rows->items.n);
	for (; column->key; column++)
		PUT_COLUMN(w, column->key, rows->items.n,
			   put_index(&w->out, NULL,
				     column->offset < 0 ?
					     NO_INDEX :
					     load_u32((const u8 *)rows->items.v[i].key +
						      column->offset),
				     column->none));
	json_close(&w->out, '}');
}

static void put_tables(struct writer *w)
{
	static const struct table_column stacks[] = {
		MEMBER("frame", stack_row, frame, "null"),
		MEMBER("prefix", stack_row, prefix, "null"),
		MEMBER("category", stack_row, category, "0"),
		CONSTANT("subcategory", "0"),
		{},
	};
	static const struct table_column frames[] = {
		MEMBER("address", frame_row, address, "-1"),
		MEMBER("inlineDepth", frame_row, depth, "0"),
		MEMBER("category", frame_row, category, "0"),
		CONSTANT("subcategory", "0"),
		MEMBER("func", frame_row, function, "null"),
		MEMBER("nativeSymbol", frame_row, symbol, "null"),
		CONSTANT("innerWindowID", "null"),
		CONSTANT("implementation", "null"),
		MEMBER("line", frame_row, line, "null"),
		CONSTANT("column", "null"),
		{},
	};
	static const struct table_column functions[] = {
		MEMBER("name", function_row, name, "null"),
		CONSTANT("isJS", "false"),
		CONSTANT("relevantForJS", "false"),
		MEMBER("resource", function_row, resource, "-1"),
		MEMBER("fileName", function_row, file, "null"),
		CONSTANT("lineNumber", "null"),
		CONSTANT("columnNumber", "null"),
		{},
	};
	static const struct table_column resources[] = {
		MEMBER("lib", resource_row, library, "null"),
		MEMBER("name", resource_row, name, "null"),
		CONSTANT("host", "null"),
		CONSTANT("type", "1"), /* a library */
		{},
	};
	static const struct table_column symbols[] = {
		MEMBER("libIndex", symbol_row, library, "null"),
		MEMBER("address", symbol_row, address, "null"),
		MEMBER("name", symbol_row, name, "null"),
		MEMBER("functionSize", symbol_row, size, "null"),
		{},
	};
	const struct firefox_tables *tables = &w->tables;

	put_table(w, "stackTable", &tables->stacks, stacks);
	put_table(w, "frameTable", &tables->frames, frames);
	put_table(w, "funcTable", &tables->functions, functions);
	put_table(w, "resourceTable", &tables->resources, resources);
	put_table(w, "nativeSymbols", &tables->symbols, symbols);
	PUT_COLUMN(w, "stringArray", tables->strings.items.n,
		   json_string(&w->out, NULL, tables->strings.items.v[i].key));
}

static u64 time_on_cpu(const struct moment *sample)
{
	return !sample->state || sample->state == wait_running ? sample->period : 0;
}

static void put_samples(struct writer *w, const struct moments *samples)
{
	struct text *out = &w->out;

	json_open(out, "samples", '{');
	json_u64(out, "length", samples->n);
	PUT_COLUMN(w, "stack", samples->n,
		   json_u64(out, NULL, firefox_stack(&w->tables, &samples->v[i], true)));
	PUT_COLUMN(w, "time", samples->n, put_milliseconds(out, NULL, samples->v[i].time));
	json_string(out, "weightType", w->tracks->options.weighs_time ? "tracing-ms" : "samples");
	if (w->tracks->options.weighs_time)
		PUT_COLUMN(w, "weight", samples->n,
			   put_milliseconds(out, NULL, samples->v[i].period));
	else
		json_string(out, "weight", NULL);
	if (samples->n && (samples->v->state || event_is_timer(samples->v->event)))
		PUT_COLUMN(w, "threadCPUDelta", samples->n,
			   json_u64(out, NULL, time_on_cpu(&samples->v[i]) / NSEC_PER_USEC));
	json_close(out, '}');
}

static const char *marker_type(const struct moment *marker)
{
	return marker->state ? WAIT_MARKER :
	       marker->event ? event_name(marker->event) :
			       LOSS_MARKER;
}

static void put_payload(struct writer *w, const struct track *track, const struct moment *marker)
{
	const u32 stack = firefox_stack(&w->tables, marker, false);
	struct text *out = &w->out;

	json_open(out, NULL, '{');
	text_puts(out, w->tracks->details.v + marker->detail);
	json_string(out, "type", marker_type(marker));
	if (!marker->event)
		json_u64(out, "count", marker->period);
	if (stack != NO_INDEX) {
		json_open(out, "cause", '{');
		json_s64(out, "tid", track->thread->tid);
		put_milliseconds(out, "time", marker->time);
		json_u64(out, "stack", stack);
		json_close(out, '}');
	}
	json_close(out, '}');
}

static void put_marker_end(struct text *out, const struct moment *marker)
{
	if (marker->state)
		put_milliseconds(out, NULL, marker->time + marker->period);
	else
		json_string(out, NULL, NULL);
}

static void put_markers(struct writer *w, const struct track *track)
{
	const struct moment *all = track->markers.v;
	const size_t count = track->markers.n;
	struct text *out = &w->out;

	json_open(out, "markers", '{');
	json_u64(out, "length", count);
	PUT_COLUMN(w, "data", count, put_payload(w, track, &all[i]));
	PUT_COLUMN(w, "name", count,
		   json_u64(out, NULL,
			    firefox_string(&w->tables, all[i].state ?: marker_type(&all[i]))));
	PUT_COLUMN(w, "startTime", count, put_milliseconds(out, NULL, all[i].time));
	PUT_COLUMN(w, "endTime", count, put_marker_end(out, &all[i]));
	PUT_COLUMN(w, "phase", count,
		   json_u64(out, NULL, all[i].state ? PHASE_INTERVAL : PHASE_INSTANT));
	PUT_COLUMN(w, "category", count,
		   json_u64(out, NULL,
			    all[i].state ? category_of_state(all[i].state) : CATEGORY_EVENT));
	json_close(out, '}');
}

/* The profiler tells tracks apart by their tids, and those are used again. */
static void put_identity(struct writer *w, const struct track *track, size_t number)
{
	const struct thread *thread = track->thread;
	const struct thread *leader =
		thread->tid == thread->pid ?
			thread :
			machine_find_thread(&w->tracks->stream->machine, thread->pid);
	const bool is_first = !table_put(&w->tids, (u32)thread->tid, w);
	char *name = track->event ? xasprintf("%s (%s)", thread->comm, event_name(track->event)) :
				    xstrdup(thread->comm);
	char id[2 * PUT_NUMBER_MAX];

	json_string(&w->out, "name", name);
	json_string(&w->out, "processName", (leader ?: thread)->comm);
	json_string(&w->out, "processType", "default");
	json_bool(&w->out, "isMainThread", is_first && leader == thread);
	snprintf(id, sizeof(id), "%d", thread->pid);
	json_string(&w->out, "pid", id);
	snprintf(id, sizeof(id), "%d.%zu", thread->tid, number);
	if (is_first)
		json_s64(&w->out, "tid", thread->tid);
	else
		json_string(&w->out, "tid", id);
	free(name);
}

static void put_thread(struct writer *w, size_t number)
{
	const struct track *track = w->tracks->list.v[number];
	const u64 first = min(track->samples.n ? track->samples.v->time : UINT64_MAX,
			      track->markers.n ? track->markers.v->time : UINT64_MAX);
	struct text *out = &w->out;

	if (!track->samples.n && !track->markers.n)
		return;
	firefox_next_thread(&w->tables);
	json_open(out, NULL, '{');
	put_identity(w, track, number);
	put_milliseconds(out, "processStartupTime", first);
	put_milliseconds(out, "registerTime", first);
	json_string(out, "processShutdownTime", NULL);
	json_string(out, "unregisterTime", NULL);
	put_literal_value(out, "pausedRanges", "[]");
	put_samples(w, &track->samples);
	put_markers(w, track);
	put_tables(w);
	json_close(out, '}');
}

static void put_library(struct writer *w, const struct dso *dso)
{
	const struct build_id *id =
		dso->build_id.size ? &dso->build_id :
				     &symbols_provenance(w->tracks->stream->symbols, dso)->id;
	struct text *out = &w->out;

	json_open(out, NULL, '{');
	json_string(out, "arch", w->tracks->stream->rec.arch ?: "");
	json_string(out, "name", dso->short_name);
	json_string(out, "path", dso->name);
	json_string(out, "debugName", dso->short_name);
	json_string(out, "debugPath", dso->name);
	json_string(out, "breakpadId", "");
	json_string(out, "codeId", id->size ? build_id_name(id).hex : NULL);
	json_close(out, '}');
}

static void put_categories(struct text *out)
{
	static const char *const categories[CATEGORIES][2] = {
		[CATEGORY_OTHER] = { "Other", "grey" },
		[CATEGORY_USER] = { "User", "yellow" },
		[CATEGORY_KERNEL] = { "Kernel", "orange" },
		[CATEGORY_GENERATED] = { "JIT", "green" },
		[CATEGORY_BLOCKED] = { "Blocked", "lightblue" },
		[CATEGORY_RUNNABLE] = { "Runnable", "red" },
		[CATEGORY_EVENT] = { "Event", "purple" },
	};

	json_open(out, "categories", '[');
	for (size_t i = 0; i < CATEGORIES; i++) {
		json_open(out, NULL, '{');
		json_string(out, "name", categories[i][0]);
		json_string(out, "color", categories[i][1]);
		put_literal_value(out, "subcategories", "[\"Other\"]");
		json_close(out, '}');
	}
	json_close(out, ']');
}

/* A number is shown as a string, which keeps it free of separators and lets a search find it. */
static void put_schema(struct text *out, const char *type, const struct trace_field *fields,
		       size_t count)
{
	struct text label = {};

	json_open(out, NULL, '{');
	json_string(out, "name", type);
	put_literal_value(out, "display", "[\"marker-chart\",\"marker-table\"]");
	json_open(out, "data", '[');
	for (size_t i = 0; i < count; i++) {
		const struct trace_field *field = &fields[i];
		char *key = marker_key(field->name);

		json_open(out, NULL, '{');
		json_string(out, "key", key);
		json_string(out, "label", field->name);
		json_string(out, "format", field->kind == TRACE_FIELD_ARRAY ? "list" : "string");
		json_bool(out, "searchable", field->kind == TRACE_FIELD_STRING);
		json_close(out, '}');
		/* A wait has at most one of its two. */
		if (strcmp(type, WAIT_MARKER) != 0)
			text_printf(&label, "%s%s=", label.n ? " " : "", field->name);
		text_printf(&label, "{marker.data.%s}", key);
		free(key);
	}
	json_close(out, ']');
	json_string(out, "tableLabel", text_string(&label));
	json_close(out, '}');
	text_free(&label);
}

static void put_schemas(struct text *out, const struct events *events)
{
	static const struct trace_field of_wait[] = { { "waker", .kind = TRACE_FIELD_STRING },
						      { "preemptor", .kind = TRACE_FIELD_STRING } };

	json_open(out, "markerSchema", '[');
	put_schema(out, WAIT_MARKER, of_wait, ARRAY_SIZE(of_wait));
	put_schema(out, LOSS_MARKER, &(struct trace_field){ .name = "count" }, 1);
	vec_for_each(event, &events->list) {
		size_t count;
		const struct trace_field *fields = trace_fields(*event, &count);

		if ((*event)->attr.type == PERF_TYPE_TRACEPOINT)
			put_schema(out, event_name(*event), fields, count);
	}
	json_close(out, ']');
}

/* The time between two samples of a busy thread, which the profiler takes each to stand for. */
static u64 usual_interval(const struct tracks *tracks)
{
	const struct event *event = tracks->main_event;

	if (event && event->attr.sample_period && event->attr.freq)
		return NSEC_PER_SEC / event->attr.sample_freq ?: 1;
	if (event && event->attr.sample_period && event_is_timer(event))
		return event->attr.sample_period;
	return NSEC_PER_MSEC;
}

static void put_meta(struct writer *w)
{
	const struct stream *stream = w->tracks->stream;
	struct cursor clocks = feature_cursor(&stream->rec, FEATURE_CLOCK_DATA);
	struct text *out = &w->out, product = {};
	u64 wall, clock;

	cursor_u64(&clocks); /* the version, and which clock */
	wall = cursor_u64(&clocks);
	clock = cursor_u64(&clocks);
	text_puts(&product, basename(stream->rec.path));
	if (stream_lost(stream))
		text_printf(&product, " (%llu records lost)", stream_lost(stream));
	text_puts(&product, recording_is_damaged(&stream->rec) ? " (damaged)" : "");
	json_open(out, "meta", '{');
	text_puts(
		out,
		"\"version\":28,\"preprocessedProfileVersion\":48,\"processType\":0,\"stackwalk\":1,"
		"\"symbolicated\":true,\"symbolicationNotSupported\":true,\"usesOnlyOneStackType\":true,"
		"\"doesNotUseFrameImplementation\":true,\"sourceCodeIsNotOnSearchfox\":true");
	json_string(out, "product", text_string(&product));
	put_literal_value(
		out, "sampleUnits",
		"{\"time\":\"ms\",\"eventDelay\":\"ms\",\"threadCPUDelta\":\"\\u00b5s\"}");
	json_string(out, "importedFrom", "perfx");
	put_milliseconds(out, "interval", usual_interval(w->tracks));
	put_milliseconds(out, "startTime", wall > clock ? wall - clock : 0);
	put_categories(out);
	put_schemas(out, &stream->rec.events);
	json_close(out, '}');
	text_free(&product);
}

void export_firefox(struct sink *sink, struct tracks *tracks, const struct firefox_options *options)
{
	struct writer w = { sink, options->compresses ? gzip_begin(sink) : NULL, .tracks = tracks,
			    .tables = { tracks, .inlines = options->inlines } };

	json_open(&w.out, NULL, '{');
	put_meta(&w);
	PUT_COLUMN(&w, "threads", sink->errnum ? 0 : tracks->list.n, put_thread(&w, i));
	PUT_COLUMN(&w, "libs", w.tables.libraries.items.n,
		   put_library(&w, *(const struct dso *const *)w.tables.libraries.items.v[i].key));
	text_puts(&w.out, "}\n");
	if (w.gzip)
		gzip_end(w.gzip, &w.out);
	else
		text_put(&sink->text, w.out.v, w.out.n);
	firefox_tables_free(&w.tables);
	table_free(&w.tids);
	text_free(&w.out);
}
