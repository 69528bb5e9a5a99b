// SPDX-License-Identifier: GPL-2.0
#include "format/features.h"
#include "format/pmus.h"
#include "views/dump/parts.h"

void print_order_warning(struct session *session)
{
	if (session->timeline.fell_back)
		text_puts(
			&session->out.text,
			"WARNING: No sample_id_all support, falling back to unordered processing\n");
}

static u32 cpu_capability(const struct recording *rec, const char *name)
{
	return strtoul(recorded_cpu_capability(rec, name) ?: "0", NULL, 10);
}

static void learn_header(struct dumper *dumper)
{
	const struct recording *rec = &dumper->session->rec;

	register_names_init(&dumper->registers, rec->arch);
	dumper->counter_width = cpu_capability(rec, "branch_counter_width");
	dumper->counter_count = cpu_capability(rec, "branch_counter_nr");
}

static void learn_event(struct dumper *dumper, const struct event *event)
{
	dumper->has_trailers = dumper->session->rec.events.first->attr.sample_id_all;
	dumper->shows_cpu |= event_has(event, PERF_SAMPLE_CPU);
	dumper->shows_time |= event_has(event, PERF_SAMPLE_TIME);
}

void dumper_init(struct dumper *dumper, struct session *session)
{
	/* A feature's text belongs after the dump of its record, so it is printed from here. */
	*dumper = (struct dumper){ .session = session, .on_feature = session->on_feature };
	session->on_feature = NULL;
	learn_header(dumper);
	vec_for_each(event, &session->rec.events.list)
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
	bool is_pipe = dumper->session->rec.is_pipe;
	const char *path = is_pipe ? "pipe" : record->stored.path;
	struct text *out = &dumper->session->out.text;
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

static void put_text_poke(struct session *session, const struct record *record)
{
	struct cursor body = record_body(record->stored.header);
	const struct thread *idle = machine_thread(&session->machine, 0, 0);
	struct location place;
	struct symbol *symbol;
	char *name = NULL;

	resolver_locate(session->resolver, idle, PERF_RECORD_MISC_KERNEL, cursor_u64(&body),
			&place);
	symbol = resolver_symbol(session->resolver, place.dso, place.addr);
	if (symbol)
		name = xasprintf("%s+0x%llx", symbol_name(session->resolver, symbol),
				 place.addr - symbol->start);
	record_details(&session->out.text, record->stored.header, name);
	free(name);
}

static void put_stale_parent(struct session *session, const struct task_record *fork)
{
	const struct thread *parent = machine_find_thread(&session->machine, -1, (s32)fork->ptid);

	if (parent && parent->pid != -1 && parent->pid != (s32)fork->ppid)
		text_printf(&session->out.text, "removing erroneous parent thread %d/%d\n",
			    parent->pid, parent->tid);
}

static void put_side_band(struct session *session, const struct record *record)
{
	const void *body = record->stored.header;
	const struct lost_samples_record *lost_samples = body;
	const struct lost_record *lost = body;
	struct text *out = &session->out.text;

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
	case PERF_RECORD_TEXT_POKE:
		put_text_poke(session, record);
		break;
	case PERF_RECORD_FORK:
		record_details(out, body, NULL);
		put_stale_parent(session, body);
		break;
	default:
		record_details(out, body, NULL);
	}
}

static void put_tool_record(struct dumper *dumper, const struct record *record)
{
	const struct feature_record *feature = (const void *)record->stored.header;
	struct session *session = dumper->session;
	const struct events *events = &session->rec.events;

	switch (record->type) {
	case RECORD_FINISHED_ROUND:
		text_puts(&session->out.text, session->options.file_order ? DUMP_UNHANDLED : "\n");
		break;
	case RECORD_ATTR:
		if (events->list.n)
			learn_event(dumper, events->list.v[events->list.n - 1]);
		break;
	case RECORD_FEATURE:
		learn_header(dumper);
		if (dumper->on_feature)
			dumper->on_feature(session, feature->feature);
		break;
	default:
		dump_tool_record(&session->out.text, record->stored.header);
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
	text_puts(&dumper->session->out.text, record_type_name(record->type));
	if (record->type < RECORD_TOOL_START)
		put_side_band(dumper->session, record);
	else
		put_tool_record(dumper, record);
}

static const char *binary_at(struct session *session, const struct thread *thread,
			     const struct record *sample)
{
	struct location place;

	/* The resolver would start to load symbols, which only the kernel's maps depend on. */
	if (sample->cpumode == PERF_RECORD_MISC_USER) {
		const struct map *map = space_find(thread->space, sample->ip);

		return map ? map->dso->name : "<not found>";
	}
	resolver_locate(session->resolver, thread, sample->cpumode, sample->ip, &place);
	if (place.dso)
		return resolver_long_name(session->resolver, place.dso);
	return place.level == 'H' ? "[hypervisor]" : "<not found>";
}

void dump_place(struct dumper *dumper, const struct thread *thread, const struct record *sample)
{
	const char *binary = binary_at(dumper->session, thread, sample);
	size_t comm_len = strlen(thread->comm), binary_len = strlen(binary);
	struct text *out = &dumper->session->out.text;
	char *at = text_room(out, DUMP_LINE_ROOM + comm_len + binary_len);

	at = put_bytes(put_literal(at, " ... thread: "), thread->comm, comm_len);
	at = put_s64(put_literal(at, ":"), thread->tid, 0);
	at = put_bytes(put_literal(at, "\n ...... dso: "), binary, binary_len);
	text_end(out, put_literal(at, "\n"));
}

void print_dump(struct session *session, const struct dump_options *options)
{
	struct event_counts counts = {};
	struct dumper dumper;
	struct record *sample;

	dumper_init(&dumper, session);
	while (sink_drain(&session->out) && (sample = session_next(session))) {
		dump_record(&dumper, sample);
		if (sample->type != PERF_RECORD_SAMPLE) {
			machine_apply(&session->machine, sample);
			continue;
		}
		sample_for_each_value(sample, &session->rec.events) {
			if (filter_skips_time(session->filter, sample->time))
				continue;
			dump_place(&dumper,
				   machine_thread(&session->machine, sample->pid, sample->tid),
				   sample);
			if (filter_skips_cpu(session->filter, sample->cpu))
				continue;
			count_of(&counts, sample->event)->samples +=
				options->count_branches ? sample->tail.branch_count : 1;
		}
	}
	print_record_counts(session, options->skip_empty);
	print_event_counts(session, &counts, options->skip_empty);
}
