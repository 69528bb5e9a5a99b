// SPDX-License-Identifier: GPL-2.0
#include "stream/stream.h"

#include <errno.h>
#include <sys/mman.h>

#include "machine/mapping.h"
#include "stream/place.h"

#define RECORDS_BETWEEN_HOOKS 4096

struct run_state {
	struct stream *stream;
	const struct consumer *consumer;
	bool started, filters;
	bool defers; /* records pass through the stream's ->deferred */
	u64 batches, next_hook; /* the second in terms of work_done() */
	struct recent_maps maps;
	size_t count;
	struct sample batch[TIMELINE_BATCH];
};

struct frame stream_describe_kernel(struct stream *stream, u64 address)
{
	struct location at = locate(&stream->machine.kernel.space, address);

	/* The maps are fitted for samples' addresses alone, but the image has the symbols anyway. */
	at.dso = at.dso ?: kernel_dso(&stream->machine.kernel);
	at.cpumode = PERF_RECORD_MISC_KERNEL;
	return describe(stream->symbols, &at, 0);
}

static bool find_kernel_symbol(void *stream, u64 address, struct kernel_symbol *found)
{
	struct frame frame = stream_describe_kernel(stream, address);

	if (!frame.symbol)
		return false;
	found->name = frame.name;
	found->module = frame.at.dso->kind == DSO_MODULE ? frame.at.dso->short_name : NULL;
	found->start = address - frame_symbol_offset(&frame);
	return true;
}

void stream_settle(struct stream *stream)
{
	parcels_settle(&stream->parcels);
}

void stream_leave_lanes(struct stream *stream)
{
	parcels_end(&stream->parcels);
}

static void settle(void *stream)
{
	stream_settle(stream);
}

int stream_open(struct stream *stream, const struct stream_options *options, struct error *err)
{
	*stream = (struct stream){ .options = *options };
	generated_init(&stream->generated);
	kernel_names_init(&stream->names);
	if (options->has_fd ? recording_open_fd(&stream->rec, options->fd, options->path, err) :
			      recording_open(&stream->rec, options->path, err))
		return -1;
	stream->pool = pool_new(options->threads);
	if (pool_threads(stream->pool) > 1)
		stream->rec.pool = stream->pool;
	tracepoints_update(&stream->tracepoints, &stream->rec);
	timeline_init(&stream->timeline, &stream->rec, options->order == ORDER_OF_FILE);
	if (options->order == ORDER_OF_TIME)
		stream->timeline.file_order = false;
	machine_init(&stream->machine, &stream->rec, options->exited);
	stream->machine.is_endless = options->is_endless;
	stream->rec.before_change = (struct hook){ settle, stream };
	stream->machine.dsos.before_revision = stream->rec.before_change;
	stream->symbols = symbols_new(&stream->rec, stream->pool, &options->symbols, err);
	if (!stream->symbols)
		return -1;
	stream->guests = (struct guests){ .options = &stream->options.symbols.guest,
					  .host = &stream->machine,
					  .symbols = stream->symbols };
	/* For a pipe, whose tracing data comes later, perf prints the addresses. */
	if (stream->tracepoints)
		tracepoints_name_addresses(stream->tracepoints, find_kernel_symbol, stream);
	stream->filter = filter_new(&options->filters, &stream->rec, err);
	return stream->filter ? 0 : -1;
}

static bool flush_batch(struct run_state *run)
{
	const struct consumer *tap = run->stream->tap;
	size_t count = run->count;

	run->count = 0;
	if (unlikely(tap && tap->samples))
		tap->samples(tap->context, run->batch, count);
	return !count || run->consumer->samples(run->consumer->context, run->batch, count);
}

static unsigned int judge(const struct run_state *run, const struct sample *sample)
{
	const struct stream *stream = run->stream;
	unsigned int verdict = sample->verdict | filter_judge_sample(stream->filter, sample);
	unsigned int drops = run->consumer->drops;
	struct location at;

	if ((verdict & drops) || !(drops & FILTERED_PLACE))
		return verdict;
	at = locate_sample(sample);
	return filter_judge_place(stream->filter, stream->symbols, &at, verdict);
}

static void init_guest_sample(struct stream *stream, struct sample *sample,
			      const struct record *record)
{
	struct machine *machine = &stream->machine;

	if (guests_are_wanted(stream->guests.options)) {
		guests_init_sample(&stream->guests, sample, record);
		return;
	}
	sample_init(sample, machine, machine_thread(machine, record->pid, record->tid), record);
	sample->verdict = FILTERED_GUEST;
}

static __always_inline void add_sample(struct run_state *run, const struct record *record)
{
	struct stream *stream = run->stream;
	struct machine *machine = &stream->machine;
	struct sample *sample = &run->batch[run->count];

	if (unlikely(mode_is_guest(record->cpumode)))
		init_guest_sample(stream, sample, record);
	else
		sample_init(sample, machine, machine_thread(machine, record->pid, record->tid),
			    record);
	place_sample(&run->maps, sample);
	sample->number = stream->samples++;
	if (unlikely(run->filters))
		sample->verdict = judge(run, sample);
	run->count += !(sample->verdict & run->consumer->drops);
}

static __always_inline bool send_sample(struct run_state *run, const struct record *record)
{
	struct stream *stream = run->stream;
	struct machine *machine = &stream->machine;
	struct thread *thread = machine_thread(machine, record->pid, record->tid);
	const struct parcel_sample sample = { record->stored.chunk, record->stored.header,
					      record->event->index, record->stored.header->size,
					      record->tail.chain_len };
	unsigned int verdict = mode_is_guest(record->cpumode) ? FILTERED_GUEST : 0;

	if (unlikely(run->filters)) {
		sample_init(run->batch, machine, thread, record);
		verdict |= filter_judge_sample(stream->filter, run->batch);
	}
	if (likely(!(verdict & run->consumer->drops)))
		parcels_add(&stream->parcels, machine, thread, sample, stream->samples, verdict);
	stream->samples++;
	return !stream->parcels.stopped;
}

/* Roughly, in records. */
static u64 work_done(const struct run_state *run)
{
	return run->stream->samples + run->batches;
}

/* Sends the next samples for as long as no step but this has anything to do for them. */
static bool send_glanced(struct run_state *run)
{
	struct stream *stream = run->stream;
	struct glance_bounds bounds = { .last_time = min(stream->generated.quiet_until,
							 stream->names.quiet_until) };
	struct machine *machine = &stream->machine;
	struct glanced taken;

	kernel_fit_bounds(&stream->fit, machine, &bounds.kernel_first, &bounds.kernel_last);
	while (!stream->parcels.stopped && !stream->ends_step && work_done(run) < run->next_hook &&
	       timeline_take_glanced(&stream->timeline, &bounds, &taken)) {
		for (const struct glance *at = taken.first; at < taken.end; at++) {
			const struct parcel_sample sample = { taken.chunk,
							      chunk_at(taken.chunk, at->at),
							      at->event, at->size * sizeof(u64),
							      at->calls };

			parcels_add(&stream->parcels, machine,
				    machine_thread(machine, at->pid, at->tid), sample,
				    stream->samples++, 0);
		}
	}
	return !stream->parcels.stopped;
}

/* Each of these steps makes or changes records, or has more machines, which a parcel cannot hold. */
static bool has_plain_samples(const struct run_state *run)
{
	const struct stream *stream = run->stream;

	return !run->defers && !stream->stage && !stream->tap && !stream->options.stitches &&
	       !guests_are_wanted(stream->guests.options);
}

static void choose_lanes(struct run_state *run)
{
	const struct consumer *consumer = run->consumer;
	struct stream *stream = run->stream;

	if (!consumer->lanes || pool_threads(stream->pool) == 1 || !has_plain_samples(run) ||
	    !consumer->lanes->fit(consumer->context))
		return;
	stream->parcels = (struct parcels){
		.consumer = consumer,
		.events = &stream->rec.events,
		.filter =
			run->filters && (consumer->drops & FILTERED_PLACE) ? stream->filter : NULL,
		.symbols = stream->symbols,
		.pool = stream->pool,
	};
	parcels_start(&stream->parcels);
	if (!run->filters)
		recording_glance_ahead(&stream->rec);
}

/* Learning a thread's pid moves it to another process, so those in the batch go first. */
static inline bool settles_thread(const struct machine *machine, const struct record *record)
{
	const struct thread *thread = machine->recent;

	if (unlikely(!thread || thread->tid != record->tid))
		thread = machine_find_thread(machine, record->tid);
	return thread && thread->pid == -1 && record->pid != -1;
}

static bool fit_filter(struct stream *stream)
{
	return !filter_fit_events(stream->filter, &stream->rec, &stream->rec.failure);
}

static __always_inline bool take_sample(struct run_state *run, struct record *record)
{
	const struct consumer *consumer = run->consumer;
	struct stream *stream = run->stream;

	if (unlikely(!run->started)) {
		run->started = true;
		if (!fit_filter(stream) || (consumer->start && !consumer->start(consumer->context)))
			return false;
		choose_lanes(run);
	}
	if (stream->parcels.filling) {
		if (likely(!record->tail.read.words))
			return send_sample(run, record);
		stream_settle(stream);
	}
	if (unlikely(consumer->sees_sample_records) &&
	    (!flush_batch(run) || !consumer->before(consumer->context, record)))
		return false;
	if (unlikely(!consumer->samples))
		return true;
	if (unlikely(settles_thread(&stream->machine, record)) && !flush_batch(run))
		return false;
	if (likely(!record->tail.read.words && !stream->options.stitches)) {
		add_sample(run, record);
		return true;
	}
	if (stream->options.stitches)
		stitch(&stream->stitcher, &stream->rec, record);
	/* That, and each counter value, changes the record, so it cannot wait for the next. */
	sample_for_each_value(record, &stream->rec.events) {
		add_sample(run, record);
		if (!flush_batch(run))
			return false;
	}
	return true;
}

void stream_note_record(struct stream *stream, const struct record *record)
{
	const void *body = record->stored.header;

	switch (record->type) {
	case PERF_RECORD_LOST:
		stream->lost_records += ((const struct lost_record *)body)->lost;
		break;
	case PERF_RECORD_LOST_SAMPLES:
		if (!(record->misc & RECORD_MISC_LOST_SAMPLES_BPF))
			stream->lost_samples += ((const struct lost_samples_record *)body)->lost;
		break;
	case RECORD_ATTR:
	case RECORD_TRACING_DATA:
		tracepoints_update(&stream->tracepoints, &stream->rec);
		break;
	default:
		break;
	}
}

static bool joins_callchains(const struct stream *stream, const struct consumer *consumer)
{
	return !consumer->sees_sample_records && stream->rec.events.defer_callchains;
}

/* Out of order, a thread's samples may come any time after its exit. */
static void keep_threads_unless_ordered(struct stream *stream)
{
	bool is_ordered = !stream->timeline.file_order;

	if (stream->machine.exited != EXITED_SET_ASIDE || stream->machine.exit_count)
		return;
	vec_for_each(event, &stream->rec.events.list)
		is_ordered &= event_has(*event, PERF_SAMPLE_TIME);
	if (!is_ordered)
		stream->machine.exited = EXITED_KEPT;
}

/* If the header lists a binary, that is likely to have samples. */
static void guess_binary(struct stream *stream, const struct perf_event_header *header)
{
	const struct mapping mapping = mapping_of(header);
	const struct thread *thread = machine_find_thread(&stream->machine, (s32)mapping.tid);
	const struct map *map = space_find(&thread->process->space, mapping.map.start);

	if (map && (map->prot & PROT_EXEC) && map_dso(map)->build_id_in_header)
		symbols_guess(stream->symbols, map_dso(map));
}

static void apply_side_band(struct stream *stream, const struct record *record)
{
	bool is_map = record->type == PERF_RECORD_MMAP || record->type == PERF_RECORD_MMAP2;

	if (is_map)
		parcels_note_map(&stream->parcels);
	machine_apply(&stream->machine, record);
	if (is_map && record->cpumode == PERF_RECORD_MISC_USER && !filter_is_active(stream->filter))
		guess_binary(stream, record->stored.header);
	if (is_map && record->cpumode == PERF_RECORD_MISC_GUEST_KERNEL &&
	    guests_are_wanted(stream->guests.options))
		guests_add_map(&stream->guests, record);
}

static bool take_side_band(struct run_state *run, const struct record *record)
{
	const struct feature_record *feature = (const void *)record->stored.header;
	const struct consumer *consumer = run->consumer;
	struct stream *stream = run->stream;

	if (!flush_batch(run))
		return false;
	stream_note_record(stream, record);
	if ((record->type == RECORD_ATTR || record->type == RECORD_TRACING_DATA) && run->started &&
	    !fit_filter(stream))
		return false;
	if (record->type == RECORD_ATTR && !run->started)
		run->defers = joins_callchains(stream, consumer);
	if (record->type == PERF_RECORD_EXIT)
		keep_threads_unless_ordered(stream);
	if (record->type == PERF_RECORD_TEXT_POKE)
		kernel_fit_step(&stream->fit, &stream->machine, stream->symbols, record);
	if (consumer->before && !consumer->before(consumer->context, record))
		return false;
	if (record->type == RECORD_FEATURE && stream->on_feature)
		stream->on_feature(stream->feature_context, feature->feature);
	if (record->type >= RECORD_TOOL_START || !(consumer->ignores & BIT_ULL(record->type)))
		apply_side_band(stream, record);
	if (consumer->kernel != KERNEL_AS_RECORDED) {
		kernel_fit_follow(&stream->fit, &stream->machine, stream->symbols,
				  consumer->kernel == KERNEL_FITTED);
		kernel_names_take(&stream->names, &stream->machine, record);
		generated_follow(&stream->generated, &stream->machine, stream->symbols, record);
	}
	return !consumer->after || consumer->after(consumer->context, record);
}

bool stream_take_made(struct stream *stream, struct record *sample, const struct wait_cause *wait)
{
	if (!take_sample(stream->run, sample))
		return false;
	stream->run->batch->wait = wait;
	return flush_batch(stream->run);
}

static __always_inline bool take_record(struct run_state *run, struct record *record)
{
	bool is_sample = record->type == PERF_RECORD_SAMPLE, going = true;
	struct stream *stream = run->stream;

	if (unlikely(record->time > stream->generated.quiet_until)) {
		if (!flush_batch(run))
			return false;
		generated_catch_up(&stream->generated, record->time);
	}
	if (unlikely(record->time > stream->names.quiet_until) && record->time != UINT64_MAX) {
		if (!flush_batch(run))
			return false;
		kernel_names_catch_up(&stream->names, &stream->fit, &stream->machine,
				      stream->symbols, record->time);
	}
	if (unlikely(stream->tap) &&
	    !(flush_batch(run) && stream->tap->before(stream->tap->context, record)))
		return false;
	if (likely(is_sample))
		kernel_fit_step(&stream->fit, &stream->machine, stream->symbols, record);
	if (unlikely(stream->stage))
		going = stream->stage->feed(stream->stage, record);
	else if (likely(is_sample))
		going = take_sample(run, record);
	if (unlikely(!is_sample) && going)
		going = take_side_band(run, record);
	return going;
}

/* @record is NULL at the end. */
static bool take_deferring(struct run_state *run, struct record *record)
{
	struct deferred *deferred = &run->stream->deferred;
	bool is_kept = deferred_feed(deferred, record) || !record, going = true;

	while (going) {
		struct record *ready = deferred_next(deferred);

		if (!ready && is_kept)
			break;
		is_kept |= !ready;
		going = take_record(run, ready ?: record) && flush_batch(run);
	}
	return going;
}

static bool end_batch(struct run_state *run)
{
	struct stream *stream = run->stream;

	if (!flush_batch(run) || (stream->parcels.filling && !send_glanced(run)))
		return false;
	run->batches++;
	if (unlikely(work_done(run) >= run->next_hook)) {
		run->next_hook = stream->now_and_then.call ?
					 work_done(run) + RECORDS_BETWEEN_HOOKS :
					 UINT64_MAX;
		hook_call(stream->now_and_then);
	}
	return true;
}

void stream_begin(struct stream *stream, const struct consumer *consumer)
{
	stream->run = xcalloc(1, sizeof(*stream->run));
	stream->run->stream = stream;
	stream->run->consumer = consumer;
	stream->run->filters = filter_is_active(stream->filter);
	stream->run->defers = joins_callchains(stream, consumer);
	if (stream->rec.pool && stream->rec.members.n == 1)
		member_read_ahead(stream->rec.current, stream->pool);
	stream->deferred.keeps_order = consumer->needs_time_order || stream->stage;
}

void stream_read_header(struct stream *stream, const struct consumer *consumer)
{
	struct run_state run = { stream, .consumer = consumer };
	const struct record *record;

	while ((record = timeline_next_of_header(&stream->timeline)))
		take_side_band(&run, record);
}

static void finish(struct run_state *run, bool going)
{
	struct stream *stream = run->stream;

	stream_leave_lanes(stream);
	chunks_free(&stream->rec.chunks);
	if (going && run->defers)
		going = take_deferring(run, NULL);
	if (going && stream->stage)
		stream->stage->feed(stream->stage, NULL);
	/* Even without samples, a wrong name is an error. */
	if (going && !run->started && !error_is_set(&stream->rec.failure))
		fit_filter(stream);
}

bool stream_step(struct stream *stream)
{
	struct timeline *timeline = &stream->timeline;
	struct run_state *run = stream->run;
	struct record *record;
	bool going = true;

	stream->ends_step = false;
	while (going && (record = timeline_next(timeline))) {
		going = unlikely(run->defers) ? take_deferring(run, record) :
						take_record(run, record);
		if (!timeline_batch_ends(timeline) || !going)
			continue;
		going = end_batch(run);
		if (unlikely(stream->ends_step) && going)
			return true;
	}
	finish(run, going);
	return false;
}

void stream_run(struct stream *stream, const struct consumer *consumer)
{
	stream_begin(stream, consumer);
	while (stream_step(stream))
		continue;
}

static void forget_symbols(void *symbols, const struct dso *dso)
{
	symbols_forget(symbols, dso);
}

void stream_sweep_perf_maps(struct stream *stream, struct table *wanted)
{
	machine_sweep_perf_maps(&stream->machine, wanted, forget_symbols, stream->symbols);
}

bool stream_has_failed(struct stream *stream)
{
	int own = shortage_take();

	errno = symbols_shortage(stream->symbols) ?: own;
	if (errno)
		recording_fail_errno(&stream->rec, "cannot read the files of its binaries");
	return error_is_set(&stream->rec.failure);
}

void stream_close(struct stream *stream)
{
	free(stream->run);
	if (stream->filter)
		filter_free(stream->filter);
	symbols_free(stream->symbols);
	if (stream->tracepoints)
		tracepoints_free(stream->tracepoints);
	stitcher_free(&stream->stitcher);
	deferred_free(&stream->deferred);
	guests_free(&stream->guests);
	kernel_names_free(&stream->names);
	generated_free(&stream->generated);
	machine_free(&stream->machine);
	timeline_free(&stream->timeline);
	recording_close(&stream->rec);
	pool_free(stream->pool);
}
