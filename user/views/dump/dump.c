// SPDX-License-Identifier: GPL-2.0
#include "format/features.h"
#include "format/pmus.h"
#include "views/dump/parts.h"

void print_order_warning(const struct stream *stream, struct sink *out)
{
	if (stream->timeline.fell_back)
		text_puts(
			&out->text,
			"WARNING: No sample_id_all support, falling back to unordered processing\n");
}

static u32 cpu_capability(const struct recording *rec, const char *name)
{
	return strtoul(recorded_cpu_capability(rec, name) ?: "0", NULL, 10);
}

static void learn_header(struct dumper *dumper)
{
	const struct recording *rec = &dumper->stream->rec;

	register_names_init(&dumper->registers, rec->arch);
	dumper->counter_width = cpu_capability(rec, "branch_counter_width");
	dumper->counter_count = cpu_capability(rec, "branch_counter_nr");
}

static void learn_event(struct dumper *dumper, const struct event *event)
{
	dumper->has_trailers = dumper->stream->rec.events.first->attr.sample_id_all;
	dumper->shows_cpu |= event_has(event, PERF_SAMPLE_CPU);
	dumper->shows_time |= event_has(event, PERF_SAMPLE_TIME);
}

void dumper_init(struct dumper *dumper, struct stream *stream, struct sink *out)
{
	*dumper = (struct dumper){ .stream = stream, .out = out };
	learn_header(dumper);
	vec_for_each(event, &stream->rec.events.list)
		learn_event(dumper, *event);
}

static char *put_stamp(char *at, const struct dumper *dumper, const struct record *record)
{
	bool from_tool = record->type >= RECORD_TOOL_START;

	if (record->type != PERF_RECORD_SAMPLE && !dumper->has_trailers)
		return put_literal(at, "-1 -1 ");
	if (dumper->shows_cpu)
		at = put_literal(put_u64(at, from_tool ? 0 : (u32)record->cpu, 0), " ");
	if (dumper->shows_time)
		at = put_literal(put_u64(at, from_tool ? 0 : record->time, 0), " ");
	return at;
}

/* Everything up to the name of the record's type. */
static void put_opening(struct dumper *dumper, const struct record *record)
{
	const struct perf_event_header *header = record->stored.header;
	bool is_pipe = dumper->stream->rec.is_pipe;
	const char *path = is_pipe ? "pipe" : record->stored.path;
	struct text *out = &dumper->out->text;
	char offset[2 * PUT_NUMBER_MAX], size[2 * PUT_NUMBER_MAX], *at;
	size_t offset_len, size_len;

	if (unlikely(path != dumper->path)) {
		dumper->path = path;
		dumper->path_len = strlen(path);
	}
	/* Both appear twice. Copying a fixed amount is faster than copying just enough. */
	offset_len = put_alt_hex(offset, record->stored.offset -
						 (is_pipe ? sizeof(struct pipe_header) : 0)) -
		     offset;
	size_len = put_literal(put_hex(put_literal(size, " [0x"), header->size, 0), "]: ") - size;

	at = put_literal(text_room(out, DUMP_LINE_ROOM + dumper->path_len), "\n");
	put_bytes(at, offset, PUT_NUMBER_MAX);
	at = put_bytes(put_literal(at + offset_len, "@"), path, dumper->path_len);
	put_bytes(at, size, PUT_NUMBER_MAX);
	at = put_u64(put_literal(at + size_len, "event: "), header->type, 0);
	text_end(out, put_literal(at, "\n"));

	dump_bytes(out, header, header->size);

	at = put_stamp(text_room(out, DUMP_LINE_ROOM), dumper, record);
	put_bytes(at, offset, PUT_NUMBER_MAX);
	put_bytes(at + offset_len, size, PUT_NUMBER_MAX);
	text_end(out, put_literal(at + offset_len + size_len, "PERF_RECORD_"));
}

char *poked_symbol(struct stream *stream, const struct record *record)
{
	struct cursor body = record_body(record->stored.header);
	struct frame frame = stream_describe_kernel(stream, cursor_u64(&body));

	return frame.name ? xasprintf("%s+0x%llx", frame.name, frame_symbol_offset(&frame)) : NULL;
}

static void put_text_poke(const struct dumper *dumper, const struct record *record)
{
	char *name = poked_symbol(dumper->stream, record);

	record_details(&dumper->out->text, record->stored.header, name);
	free(name);
}

static void put_stale_parent(const struct dumper *dumper, const struct task_record *fork)
{
	const struct thread *parent =
		machine_find_thread(&dumper->stream->machine, (s32)fork->ptid);

	if (parent && parent->pid != -1 && parent->pid != (s32)fork->ppid)
		text_printf(&dumper->out->text, "removing erroneous parent thread %d/%d\n",
			    parent->pid, parent->tid);
}

static void put_side_band(const struct dumper *dumper, const struct record *record)
{
	const void *body = record->stored.header;
	const struct lost_samples_record *lost_samples = body;
	const struct lost_record *lost = body;
	struct text *out = &dumper->out->text;

	switch (record->type) {
	case PERF_RECORD_LOST:
		text_printf(out, ": id:%llu: lost:%llu\n", lost->id, lost->lost);
		break;
	case PERF_RECORD_LOST_SAMPLES:
		text_printf(out, ": id:%llu: lost samples :%llu%s\n", record->id,
			    lost_samples->lost,
			    record->misc & RECORD_MISC_LOST_SAMPLES_BPF ? " (BPF)" : "");
		break;
	case PERF_RECORD_THROTTLE:
	case PERF_RECORD_UNTHROTTLE:
		text_puts(out, DUMP_UNHANDLED);
		break;
	case PERF_RECORD_READ:
		dump_counter_value(out, record);
		break;
	case RECORD_CALLCHAIN_DEFERRED:
		dump_deferred_callchain(out, record);
		break;
	case PERF_RECORD_TEXT_POKE:
		put_text_poke(dumper, record);
		break;
	case PERF_RECORD_FORK:
		record_details(out, body, NULL);
		put_stale_parent(dumper, body);
		break;
	default:
		record_details(out, body, NULL);
	}
}

static void put_tool_record(struct dumper *dumper, const struct record *record)
{
	const struct stream *stream = dumper->stream;
	const struct events *events = &stream->rec.events;

	switch (record->type) {
	case RECORD_FINISHED_ROUND:
		text_puts(&dumper->out->text,
			  stream->options.order == ORDER_OF_FILE ? DUMP_UNHANDLED : "\n");
		break;
	case RECORD_ATTR:
		if (events->list.n)
			learn_event(dumper, events->list.v[events->list.n - 1]);
		break;
	case RECORD_FEATURE:
		learn_header(dumper);

		break;
	default:
		dump_tool_record(&dumper->out->text, record->stored.header);
	}
}

void dump_record(struct dumper *dumper, const struct record *record)
{
	/* The records inside it follow. */
	if (record->type == RECORD_COMPRESSED || record->type == RECORD_COMPRESSED2)
		return;
	put_opening(dumper, record);
	if (likely(record->type == PERF_RECORD_SAMPLE)) {
		dump_sample(dumper, record);
		return;
	}
	text_puts(&dumper->out->text, record_type_name(record->type));
	if (record->type < RECORD_TOOL_START)
		put_side_band(dumper, record);
	else
		put_tool_record(dumper, record);
}

static const char *binary_at(struct symbols *symbols, const struct sample *sample)
{
	struct location at = locate_sample(sample);

	if (at.dso)
		return symbols_long_name(symbols, at.dso);
	return location_level(&at) == 'H' || (sample->verdict & FILTERED_GUEST) ? "[hypervisor]" :
										  "<not found>";
}

void dump_place(struct dumper *dumper, const struct sample *sample)
{
	struct text *out = &dumper->out->text;
	char *at;

	text_end(out, put_literal(text_room(out, DUMP_LINE_ROOM), " ... thread: "));
	sink_put_name(dumper->out, out, sample->comm);
	at = put_s64(put_literal(text_room(out, DUMP_LINE_ROOM), ":"), sample->thread->tid, 0);
	text_end(out, put_literal(at, "\n ...... dso: "));
	sink_put_name(dumper->out, out, binary_at(dumper->stream->symbols, sample));
	text_putc(out, '\n');
}

struct dumping {
	struct dumper dumper;
	const struct dump_options *options;
	struct event_counts counts;
};

static bool take_record(void *context, const struct record *record)
{
	struct dumping *job = context;

	dump_record(&job->dumper, record);
	return sink_drain(job->dumper.out);
}

static bool take_samples(void *context, const struct sample *samples, size_t count)
{
	struct dumping *job = context;

	for (const struct sample *sample = samples; sample < samples + count; sample++) {
		dump_place(&job->dumper, sample);
		if (!(sample->verdict & FILTERED_CPU))
			count_of(&job->counts, sample->record->event)->samples +=
				job->options->count_branches ? sample->record->tail.branch_count :
							       1;
	}
	return true;
}

void print_dump(struct stream *stream, struct sink *out, const struct dump_options *options)
{
	struct dumping job = { .options = options };
	const struct consumer consumer = {
		.context = &job,
		.samples = take_samples,
		.before = take_record,
		.sees_sample_records = true,
		.drops = FILTERED_TIME,
		.kernel = KERNEL_FITTED_ON_DEMAND,
	};

	dumper_init(&job.dumper, stream, out);
	stream_run(stream, &consumer);
	print_record_counts(&stream->rec, &out->text, options->skip_empty);
	print_event_counts(&stream->rec, &out->text, &job.counts, options->skip_empty);
}
