// SPDX-License-Identifier: GPL-2.0
/* From the flight recorder's records to perf's. Nothing in them is trusted. */
#include "format/flight.h"

#include <unistd.h>

#include "base/file.h"
#include "format/origin.h"
#include "format/write.h"

#define KERNEL_FILE  "[kernel.kallsyms]"
#define MAX_EVENTS   (2 * PERFX_MAX_WATCHED)
#define MAX_IDS	     (1 << 21) /* of all events */
#define TRAILER_TIME 3 /* in words from the end: TID, TIME, CPU, IDENTIFIER */
#define FLUSH_BYTES  (1 << 20)

struct flight_event {
	const struct perfx_flight_event *record;
	struct perf_event_attr attr;
	const char *format; /* or NULL */
};

struct timed {
	u64 time;
	const struct perf_event_header *header;
};

struct named_thread {
	u32 pid;
	char name[sizeof(((struct perfx_flight_task *)0)->name)];
};

struct conversion {
	struct recording *rec;
	const struct perfx_flight_machine *machine; /* or NULL */
	VEC(struct flight_event) events; /* by their ids */
	VEC(const struct perf_event_header *) updates; /* code and gaps */
	VEC(struct timed) timed;
	u64 nr_ids, malformed, orphans;
	u64 first_time, last_time; /* of samples */

	struct writer writer;
	struct write_features features;
	struct table threads;
	struct arena arena;
};

static bool take_event(struct conversion *to, const struct perfx_flight_event *record)
{
	struct cursor c = cursor_over(record, record->header.size, false);
	struct flight_event event = { .record = record };

	if (!cursor_bytes(&c, sizeof(*record)) || !cursor_string(&c))
		return false;
	memcpy(&event.attr, record->attr, sizeof(record->attr));
	if (event.attr.type == PERF_TYPE_TRACEPOINT)
		event.format = cursor_string(&c);
	vec_for_each(known, &to->events) {
		if (known->record->first_id == record->first_id)
			return true;
	}
	if (c.failed || !record->nr_ids || record->nr_ids > MAX_IDS - to->nr_ids ||
	    to->events.n == MAX_EVENTS || !event.attr.sample_id_all ||
	    (event.attr.sample_type & ~(u64)(PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_RAW)) !=
		    PERFX_FLIGHT_FIELDS)
		return false;
	vec_push(&to->events, event);
	to->nr_ids += record->nr_ids;
	return true;
}

static bool take_update(struct conversion *to, const struct perf_event_header *header)
{
	const struct perfx_code_record *code = (const void *)header;

	if (header->size < sizeof(struct perfx_gap_record) ||
	    (code->update != PERFX_UPDATE_GAP &&
	     (code->update != PERFX_UPDATE_CODE || !code_record_is_whole(header))))
		return false;
	vec_push(&to->updates, header);
	return true;
}

static bool take_record(struct conversion *to, const struct perf_event_header *header)
{
	const struct perfx_flight_sample *sample = (const void *)header;
	const u64 *end = (const u64 *)header + header->size / sizeof(u64);

	switch (header->type) {
	case PERFX_RECORD_MACHINE:
		if (header->size >= sizeof(*to->machine))
			to->machine = (const void *)header;
		return header->size >= sizeof(*to->machine);
	case PERFX_RECORD_STAMP:
		return header->size >= sizeof(struct perfx_flight_stamp);
	case PERFX_RECORD_FILLER:
		return true;
	case PERFX_RECORD_EVENT:
		return take_event(to, (const void *)header);
	case PERFX_RECORD_EVENT_UPDATE:
		return take_update(to, header);
	case PERF_RECORD_SAMPLE:
		if (header->size < sizeof(*sample) + sizeof(struct perfx_flight_task))
			return false;
		vec_push(&to->timed, ((struct timed){ sample->time, header }));
		return true;
	case PERF_RECORD_LOST:
	case PERF_RECORD_THROTTLE:
	case PERF_RECORD_UNTHROTTLE:
	case PERF_RECORD_SWITCH_CPU_WIDE:
		if (header->size <= (TRAILER_TIME + 1) * sizeof(u64))
			return false;
		vec_push(&to->timed, ((struct timed){ end[-TRAILER_TIME], header }));
		return true;
	default:
		return false;
	}
}

static int by_first_id(const void *a, const void *b)
{
	return compare(((const struct flight_event *)a)->record->first_id,
		       ((const struct flight_event *)b)->record->first_id);
}

static int id_to_event(const void *id, const void *item)
{
	const struct perfx_flight_event *event = ((const struct flight_event *)item)->record;

	if (*(const u64 *)id < event->first_id)
		return -1;
	return *(const u64 *)id - event->first_id >= event->nr_ids;
}

static bool is_known_id(const struct conversion *to, u64 id)
{
	return bsearch(&id, to->events.v, to->events.n, sizeof(*to->events.v), id_to_event);
}

static int by_time(const void *a, const void *b, void *context __maybe_unused)
{
	return compare(((const struct timed *)a)->time, ((const struct timed *)b)->time);
}

static void sort_out(struct conversion *to, const struct text *records)
{
	for (size_t at = 0; at < records->n;) {
		const struct perf_event_header *header = (const void *)(records->v + at);

		to->malformed += !take_record(to, header);
		at += header->size;
	}
	vec_sort(&to->events, by_first_id);
	sort_stable(to->timed.v, to->timed.n, sizeof(*to->timed.v), by_time, NULL);
}

static void describe_formats(struct text *out, const struct conversion *to)
{
	u32 count = 0;

	vec_for_each(event, &to->events)
		count += !!event->format;
	if (!count)
		return;
	emit_tracing_start(out, PERFX_HEADER_PAGE, PERFX_HEADER_EVENT);
	emit_u32(out, 0); /* ftrace's own formats */
	emit_u32(out, count);
	vec_for_each(event, &to->events) {
		if (!event->format)
			continue;
		text_put(out, event->record->text, strcspn(event->record->text, ":"));
		text_putc(out, '\0');
		emit_u32(out, 1);
		emit_block(out, event->format);
	}
	emit_tracing_end(out, "");
}

static void describe_text(struct text *out, const char *text)
{
	char *ended = xstrndup(text, PERFX_UTS_SIZE);

	emit_string(out, ended);
	free(ended);
}

static void describe_machine(struct write_features *features,
			     const struct perfx_flight_machine *machine)
{
	describe_text(&features->body[FEATURE_HOSTNAME], machine->host);
	describe_text(&features->body[FEATURE_OSRELEASE], machine->release);
	describe_text(&features->body[FEATURE_ARCH], machine->arch);
	emit_u32(&features->body[FEATURE_NRCPUS], machine->nr_cpus);
	emit_u32(&features->body[FEATURE_NRCPUS], machine->nr_online);
	emit_u32(&features->body[FEATURE_CMDLINE], 1);
	emit_string(&features->body[FEATURE_CMDLINE], MODULE_COMMAND);
	if (machine->build_id_size)
		emit_build_id(&features->body[FEATURE_BUILD_ID], PERF_RECORD_MISC_KERNEL,
			      machine->build_id, min_t(u32, machine->build_id_size, BUILD_ID_MAX),
			      KERNEL_FILE);
}

static int write_head(struct conversion *to, int fd, struct error *err)
{
	struct write_event *events = arena_alloc(&to->arena, to->events.n * sizeof(*events));
	const struct write_plan plan = { .fd = fd,
					 .name = "a temporary file",
					 .attr_size = PERF_ATTR_SIZE_VER0,
					 .events = events,
					 .nr_events = to->events.n };

	vec_for_each(event, &to->events) {
		u64 *ids = arena_alloc(&to->arena, event->record->nr_ids * sizeof(*ids));

		for (u64 cpu = 0; cpu < event->record->nr_ids; cpu++)
			ids[cpu] = event->record->first_id + cpu;
		*events++ = (struct write_event){ &event->attr, event->record->text, ids,
						  event->record->nr_ids };
	}
	emit_event_desc(&to->features.body[FEATURE_EVENT_DESC], &plan);
	describe_formats(&to->features.body[FEATURE_TRACING_DATA], to);
	if (to->machine)
		describe_machine(&to->features, to->machine);
	return writer_start(&to->writer, &plan, &to->features, err);
}

static void put_kernel_map(struct conversion *to, const struct perfx_code_record *place, u64 offset,
			   const char *name)
{
	const struct mmap_record map = {
		.header = { PERF_RECORD_MMAP, PERF_RECORD_MISC_KERNEL, 0 },
		.pid = HOST_KERNEL_PID,
		.start = place->start,
		.len = place->len ?:
			       (place->start > UINT32_MAX ? UINT64_MAX : UINT32_MAX) - place->start,
		.pgoff = offset,
	};

	emit_record(&to->writer.records, &map, sizeof(map), name,
		    &(struct write_trailer){ .attr = &to->events.v->attr, .time = place->since });
}

/* It has no length, and so reaches to the end of the addresses. */
static void put_kernel(struct conversion *to, const struct perfx_flight_machine *machine)
{
	put_kernel_map(to, &(struct perfx_code_record){ .start = machine->kernel_start },
		       machine->anchor, KERNEL_FILE PERFX_KERNEL_ANCHOR);
}

static void put_module(struct conversion *to, const struct perfx_code_record *module)
{
	struct perfx_code_record gone = *module;

	put_kernel_map(to, module, 0, module->name);
	gone.kind = PERFX_CODE_BLANK;
	gone.since = module->until;
	if (module->until)
		emit_record(&to->writer.records, &gone, sizeof(gone), "", NULL);
}

static void put_update(struct conversion *to, const struct perf_event_header *header)
{
	const struct perfx_code_record *code = (const void *)header;

	if (code->update == PERFX_UPDATE_CODE && code->kind == PERFX_CODE_MODULE)
		put_module(to, code);
	else if (!code->id || is_known_id(to, code->id))
		text_put(&to->writer.records, header, header->size);
}

/* perf knows the idle tasks by one name. */
static void name_thread(struct conversion *to, const struct perfx_flight_sample *sample,
			const struct perfx_flight_task *task)
{
	const struct write_trailer trailer = { &to->events.v->attr, sample->id,	 sample->time,
					       sample->pid,	    sample->tid, sample->cpu };
	const struct comm_record comm = { { PERF_RECORD_COMM, 0, 0 }, sample->pid, sample->tid };
	const struct task_record birth = {
		.header = { PERF_RECORD_FORK, PERF_RECORD_MISC_USER | PERF_RECORD_MISC_FORK_EXEC,
			    0 },
		.pid = sample->pid,
		.ppid = sample->pid,
		.tid = sample->tid,
		.ptid = sample->pid,
		.time = sample->time,
	};
	struct named_thread *thread = table_get(&to->threads, sample->tid);

	if (!sample->tid || (thread && thread->pid == sample->pid &&
			     !strncmp(thread->name, task->name, sizeof(thread->name) - 1)))
		return;
	if (thread) {
		if (thread->pid != sample->pid)
			emit_record(&to->writer.records, &birth, sizeof(birth), NULL, &trailer);
	} else {
		thread = arena_alloc(&to->arena, sizeof(*thread));
		table_put(&to->threads, sample->tid, thread);
	}
	thread->pid = sample->pid;
	memcpy(thread->name, task->name, sizeof(thread->name) - 1);
	emit_record(&to->writer.records, &comm, sizeof(comm), thread->name, &trailer);
}

static void put_timed(struct conversion *to, const struct perf_event_header *header)
{
	const struct perfx_flight_sample *sample = (const void *)header;
	const bool is_sample = header->type == PERF_RECORD_SAMPLE;
	const char *bytes = (const char *)header;
	size_t size = header->size;
	const u64 id = is_sample ? sample->id : load_u64(bytes + size - sizeof(u64));

	if (id && !is_known_id(to, id)) {
		to->orphans++;
		return;
	}
	if (is_sample) {
		to->first_time = to->first_time ?: sample->time;
		to->last_time = sample->time;
		size -= sizeof(struct perfx_flight_task);
		name_thread(to, sample, (const void *)(bytes + size));
	}
	emit_record(&to->writer.records, header, size, NULL, NULL);
}

static int write_file(struct conversion *to, int fd, struct error *err)
{
	struct interner seen = {};

	if (write_head(to, fd, err))
		return -1;
	if (to->machine)
		put_kernel(to, to->machine);
	vec_for_each(update, &to->updates) {
		size_t known = seen.items.n;

		if (intern(&seen, *update, (*update)->size) == known)
			put_update(to, *update);
	}
	interner_free(&seen);
	vec_for_each(record, &to->timed) {
		put_timed(to, record->header);
		if (to->writer.records.n >= FLUSH_BYTES && writer_flush(&to->writer, err))
			return -1;
	}
	if (to->last_time) {
		emit_u64(&to->features.body[FEATURE_SAMPLE_TIME], to->first_time);
		emit_u64(&to->features.body[FEATURE_SAMPLE_TIME], to->last_time);
	}
	return writer_end_round(&to->writer, err) ?: writer_finish(&to->writer, &to->features, err);
}

static int convert(struct conversion *to, struct member *member, struct error *err)
{
	int fd;

	if (!to->events.n)
		return fail(
			err, "%s: %s", member->path,
			"too little is left of the flight recorder's dump: no event is described");
	fd = open_scratch();
	if (fd < 0)
		return fail_errno(err, "cannot make a temporary file");
	if (write_file(to, fd, err)) {
		error_append(err, "; set TMPDIR to a folder with enough space");
		close(fd);
		return -1;
	}
	member_replace(member, fd, to->writer.written);
	if (to->malformed)
		recording_damaged(to->rec, FAULT_NO_OFFSET,
				  "%llu of the flight recorder's records are malformed",
				  to->malformed);
	if (to->orphans)
		recording_fault(
			to->rec, RULE_KNOWN_ID, FAULT_NO_OFFSET,
			"%llu records are left out, since the description of their event is lost",
			to->orphans);
	to->rec->skipped_records += to->malformed + to->orphans;
	return 0;
}

int flight_convert(const struct flight *flight, struct member *member, struct error *err)
{
	struct conversion to = { .rec = flight->rec };
	int ret;

	sort_out(&to, &flight->records);
	ret = convert(&to, member, err);
	writer_free(&to.writer);
	write_features_free(&to.features);
	table_free(&to.threads);
	arena_free(&to.arena);
	vec_free(&to.timed);
	vec_free(&to.updates);
	vec_free(&to.events);
	return ret;
}
