// SPDX-License-Identifier: GPL-2.0
#include "capture/output.h"

#include <errno.h>
#include <signal.h>

#include "base/clock.h"
#include "capture/cgroups.h"
#include "capture/job.h"
#include "capture/losses.h"
#include "capture/watched.h"

/* Small enough that the rings do not fill during the write. */
#define FLUSH_BYTES (128 << 10)
/* Readers hold two rounds in memory. */
#define ROUND_BYTES_MAX (16 << 20)
/* A flight recorder holds this much side band before it writes unasked. */
#define HELD_BYTES_MAX (32 << 20)
/* These hold a sample's header, its time and its id. */
#define SAMPLE_START_WORDS 8

static struct synth synth_for(struct output *output)
{
	const struct capture_events *events = &output->channel->request->events;
	struct synth synth = { .out = &output->writer.records,
			       .first = &events->v[0].attr,
			       .no_maps = output->request->unsynthesized & SYNTH_MAPS };

	vec_for_each(event, events) {
		if (event->attr.task)
			synth.tracker = &event->attr;
	}
	return synth;
}

/* Whether new tasks' namespaces are wanted, and no event reports them. */
static bool must_find_namespaces(const struct output *output, const struct synth *synth)
{
	return output->request->namespaces && synth->tracker && !synth->tracker->namespaces;
}

static void read_kernel(struct output *output, const struct capture_request *request)
{
	bool sampled = false;

	vec_for_each(event, &request->events)
		sampled |= !event->attr.exclude_kernel;
	if (!sampled)
		return;
	module_watch_start(&output->modules, &output->kernel);
	running_kernel_read(&output->kernel);
	if (output->kernel.len)
		return;
	module_watch_stop(&output->modules);
	request->note("kernel addresses are hidden, so kernel samples will have no "
		      "names; run as root, with kernel.kptr_restrict below 2");
}

static void list_events(struct output *output)
{
	output->events.n = 0;
	vec_for_each(event, &output->request->events) {
		*vec_add(&output->events) = (struct write_event){
			.attr = &event->attr,
			.name = event->name,
			.ids = event->ids.v,
			.nr_ids = event->ids.n,
		};
	}
}

int output_start(struct output *output, struct channel *channel, struct capture_request *request,
		 const struct destination *to, struct error *err)
{
	struct write_plan plan = {
		.fd = to->fd,
		.pipe = to->is_stream,
		.zstd_level = request->zstd_level,
		.always_valid = true,
		.attr_size = request->events.v[0].attr.size,
		.nr_events = request->events.n,
		.most_events = channel->watches.n ? request->events.n + PERFX_MAX_WATCHED : 0,
	};
	struct synth synth;

	output->channel = channel;
	output->request = request;
	summary_init(&output->summary, request, plan.pipe);
	list_events(output);
	plan.events = output->events.v;
	read_kernel(output, request);
	describe_host(&output->features);
	describe_request(&output->features, request, &plan);
	if (writer_start(&output->writer, &plan, &output->features, err))
		return -1;
	synth = synth_for(output);
	synth_kernel(&synth, &output->kernel);
	/* Otherwise the attrs show it. Readers that are older than SWITCH records lack this type. */
	if (request->scope.pids.n && request->no_inherit && !request->follow_command &&
	    request->abi == PERFX_ABI_CURRENT && !module_acts_old())
		synth_scope(&synth, &request->scope);
	shortfall_write(&output->shortfall, channel, synth.out);
	shortfall_tell(&output->shortfall, request);
	return writer_flush(&output->writer, err);
}

/* Tasks that were running get theirs from /proc, and so do new ones if the back end has none. */
static void add_namespaces(struct output *output)
{
	struct synth synth = synth_for(output);

	vec_for_each(task, &output->summary.new_tasks) {
		const struct write_trailer trailer = {
			.attr = synth.first,
			.id = task->time ? output->channel->request->events.v[0].ids.v[0] : 0,
			.time = task->time,
			.pid = task->pid,
			.tid = task->tid,
		};

		synth_namespaces(&synth, &trailer);
	}
	output->summary.new_tasks.n = 0;
}

static void add_surroundings(const struct output *output, const struct synth *synth)
{
	const struct capture_request *request = output->request;

	if (output->kernel.len && synth->tracker && synth->tracker->ksymbol)
		synth_generated_code(synth);
	if (request->cgroups && !(request->unsynthesized & SYNTH_CGROUPS) && !synth_cgroups(synth))
		request->note("the cgroups that exist will have no names; mount cgroup2");
}

static void add_running_tasks(const struct output *output, const struct synth *synth,
			      const struct capture_scope *scope)
{
	if (!(output->request->unsynthesized & SYNTH_TASKS) && !synth_tasks(synth, scope))
		output->request->note(
			"running tasks will have no names or maps; mount this pid namespace's /proc");
}

void output_add_tasks(struct output *output, u32 command_pid)
{
	const struct capture_request *request = output->channel->request;
	struct synth synth = synth_for(output);
	size_t start;

	add_surroundings(output, &synth);
	start = synth.out->n;
	if (command_pid)
		synth_comm(&synth, command_pid, command_pid, JOB_WAITING_NAME);
	else
		add_running_tasks(output, &synth, &request->scope);
	output->summary.wants_tasks = request->namespaces;
	if (synth.out->n > start)
		summary_records(&output->summary, synth.out->v + start, synth.out->n - start);
	if (command_pid && request->namespaces)
		vec_push(&output->summary.new_tasks,
			 ((struct summary_task){ command_pid, command_pid, 0 }));
	add_namespaces(output);
	output->summary.wants_tasks = must_find_namespaces(output, &synth);
}

/* After the rings have been emptied, so that every sample in hand has its event. */
static int add_watched_events(struct output *output, struct error *err)
{
	struct capture_events *events = &output->request->events;
	size_t count = watched_collect(output->channel, output->request);
	struct write_plan plan = output->writer.plan;

	if (!count)
		return 0;
	for (size_t i = events->n - count; i < events->n; i++) {
		summary_add_event(&output->summary, &events->v[i]);
		output->sifts |= events->v[i].needs_sifting;
	}
	list_events(output);
	plan.events = output->events.v;
	plan.nr_events = output->events.n;
	describe_events(&output->features, output->request, &plan);
	return writer_add_events(&output->writer, plan.events, plan.nr_events, &output->features,
				 err);
}

static void sift(struct output *output, size_t start)
{
	struct text *records = &output->writer.records;
	size_t from = start;

	records->n = start;
	vec_for_each(end, &output->ring_ends) {
		memmove(records->v + records->n, records->v + from, *end - from);
		records->n += watched_sift(output->request, &output->summary.events,
					   records->v + records->n, *end - from);
		from = *end;
		*end = records->n;
	}
}

/* The ring of a back end that cannot copy it is paused meanwhile. */
static int take_overwritten(struct channel *channel, struct capture_ring *ring, struct text *out,
			    bool *paused)
{
	if (!*paused && channel->backend->copy && channel->backend->copy(channel, ring, out))
		return 0;
	if (!*paused && channel->backend->pause(channel, true))
		return -1;
	*paused = true;
	capture_ring_take(ring, out);
	return 0;
}

/* All rings of a kind are emptied before any record is looked at, to give their space back soonest. */
static int empty_rings(struct output *output, bool overwritten, struct error *err)
{
	struct text *records = &output->writer.records;
	struct channel *channel = output->channel;
	bool paused = false;

	output->ring_ends.n = 0;
	vec_for_each(ring, &channel->rings) {
		if (!overwritten && !ring->overwrite)
			capture_ring_take(ring, records);
		if (overwritten && ring->overwrite &&
		    take_overwritten(channel, ring, records, &paused))
			return fail_errno(err, "cannot pause the rings");
		vec_push(&output->ring_ends, records->n);
	}
	if (paused && channel->backend->pause(channel, false))
		return fail_errno(err, "cannot resume the rings");
	return 0;
}

static void copy_side_band(struct text *to, const char *records, size_t size)
{
	const u64 lasting = BIT_ULL(PERF_RECORD_MMAP) | BIT_ULL(PERF_RECORD_MMAP2) |
			    BIT_ULL(PERF_RECORD_COMM) | BIT_ULL(PERF_RECORD_FORK) |
			    BIT_ULL(PERF_RECORD_KSYMBOL) | BIT_ULL(PERF_RECORD_NAMESPACES) |
			    BIT_ULL(PERF_RECORD_CGROUP);
	const struct perf_event_header *header;

	for (size_t at = 0; at < size; at += header->size ?: size) {
		header = (const void *)(records + at);
		if (header->type < RECORD_TOOL_START && (lasting & BIT_ULL(header->type)))
			text_put(to, header, header->size);
	}
}

static int take_from_rings(struct output *output, bool overwritten, struct error *err)
{
	struct text *records = &output->writer.records;
	struct channel *channel = output->channel;
	size_t start = records->n, at = start;
	u64 now = clock_ns(CLOCK_REALTIME);

	if (empty_rings(output, overwritten, err) || add_watched_events(output, err))
		return -1;
	if (output->sifts && records->n > start)
		sift(output, start);
	if (output->heir && records->n > start)
		copy_side_band(output->heir, records->v + start, records->n - start);
	for (size_t i = 0; i < channel->rings.n && at < records->n; i++) {
		struct capture_ring *ring = &channel->rings.v[i];
		size_t size = output->ring_ends.v[i] - at;

		losses_deduct_early(ring, records->v + at, size);
		ring->announced += summary_records(&output->summary, records->v + at, size);
		at = output->ring_ends.v[i];
	}
	if (!channel->request->events.v[0].attr.sample_id_all)
		interleave_untimed(&output->summary.events, records, start, output->ring_ends.v,
				   output->ring_ends.n);
	if (output->summary.new_tasks.n)
		add_namespaces(output);
	if (!overwritten)
		output->summary.files.looked = now;
	output->round_bytes += records->n - start;
	return 0;
}

/* Of the records that have been taken, and the samples that wait in the overwrite rings. */
static u64 newest_time(const struct output *output)
{
	u64 newest = output->summary.newest_time;
	union {
		struct perf_event_header header;
		u64 words[SAMPLE_START_WORDS];
	} sample;

	vec_for_each(ring, &output->channel->rings) {
		const struct event *event;

		if (!ring->overwrite || !capture_ring_peek(ring, &sample, sizeof(sample)))
			continue;
		event = events_by_record(&output->summary.events, &sample.header);
		if (event)
			newest = max(newest, event_record_time(event, &sample.header));
	}
	return newest;
}

/* The changes go in at @start, ahead of the samples that they bear on. */
static int follow_modules(struct output *output, size_t start, bool has_reason, struct error *err)
{
	struct text *records = &output->writer.records, changes = {};
	const u64 before = newest_time(output);
	struct synth synth;

	if (!module_watch_look(&output->modules, before, has_reason))
		return 0;
	if (take_from_rings(output, false, err))
		return -1;
	synth = synth_for(output);
	synth.out = &changes;
	module_watch_write(&output->modules, &synth, before, max(before, newest_time(output)));
	if (changes.n) {
		vec_for_each(module, &output->kernel.modules)
			output->summary.newest_time =
				max(output->summary.newest_time, module->since);
		text_room(records, changes.n);
		memmove(records->v + start + changes.n, records->v + start, records->n - start);
		memcpy(records->v + start, changes.v, changes.n);
		records->n += changes.n;
		output->round_bytes += changes.n;
	}
	text_free(&changes);
	return 0;
}

/* A driver registers its events during its init, and the uevent comes only after that. */
static int take_records(struct output *output, struct error *err)
{
	const size_t start = output->writer.records.n, known = output->events.n;

	return take_from_rings(output, false, err) ?:
		       follow_modules(output, start, output->events.n > known, err);
}

/*
 * A reader releases a record two rounds after it, so one empty round follows the last records
 * before a lull. Spacing rounds in time keeps a CPU that stalls in mid-record from being late.
 */
int output_drain(struct output *output, struct error *err)
{
	u64 now = clock_ns(CLOCK_MONOTONIC);
	struct writer *writer = &output->writer;
	bool wanted;

	if (take_records(output, err))
		return -1;
	if (now - output->look_time >= OUTPUT_ROUND_MS * NSEC_PER_MSEC) {
		output->look_time = now;
		runtimes_look_again(&output->summary.runtimes, &output->summary.processes);
		shortfall_watch(&output->shortfall, output->channel);
	}
	/* A round would declare the samples that wait in the overwrite rings late. */
	if (output->channel->request->overwrite)
		return writer->records.n >= HELD_BYTES_MAX ? writer_flush(writer, err) : 0;
	if (now - output->round_time < OUTPUT_ROUND_MS * NSEC_PER_MSEC &&
	    output->round_bytes < ROUND_BYTES_MAX) {
		wanted = writer->records.n >= FLUSH_BYTES || output->channel->request->no_buffering;
		return wanted ? writer_flush(writer, err) : 0;
	}
	wanted = output->round_bytes || output->previous_round_had_records;
	output->previous_round_had_records = output->round_bytes;
	output->round_bytes = 0;
	output->round_time = now;
	return wanted ? writer_end_round(writer, err) : writer_flush(writer, err);
}

/* Side band last, so that it reaches as far as the samples. */
static int take_everything(struct output *output, struct error *err)
{
	if (output->request->overwrite && take_from_rings(output, true, err))
		return -1;
	return take_records(output, err);
}

static int complete(struct output *output, struct error *err)
{
	shortfall_write(&output->shortfall, output->channel, &output->writer.records);
	if (writer_end_round(&output->writer, err))
		return -1;
	describe_sample_times(&output->features, &output->summary);
	if (output->summary.wants_hits)
		describe_build_ids(&output->features, output->channel->request, &output->summary,
				   &output->kernel);
	return writer_finish(&output->writer, &output->features, err);
}

/* Completes the file with what @take finds, and waits for no other CPU. */
static int save(struct output *output, int (*take)(struct output *, struct error *),
		struct error *err)
{
	int ret;

	output->channel->is_wary = true;
	ret = take(output, err) ?: complete(output, err);
	output->channel->is_wary = false;
	return ret;
}

static int take_snapshot(struct output *output, struct error *err)
{
	if (take_everything(output, err))
		return -1;
	losses_announce_side_band(output);
	return 0;
}

int output_snapshot(struct output *output, struct error *err)
{
	return save(output, take_snapshot, err);
}

static int take_the_last(struct output *output, struct error *err)
{
	if (take_everything(output, err))
		return -1;
	losses_announce_last(output);
	return 0;
}

int output_save_halted(struct output *output, struct error *err)
{
	return save(output, take_the_last, err);
}

int output_make_whole(struct output *output, struct error *err)
{
	return take_records(output, err) ?: writer_finish(&output->writer, &output->features, err);
}

static int close_part(struct output *output, struct error *err)
{
	if (take_the_last(output, err))
		return -1;
	losses_total(output, synth_for(output).tracker);
	return complete(output, err);
}

int output_finish(struct output *output, struct error *err)
{
	if (close_part(output, err))
		return -1;
	shortfall_tell(&output->shortfall, output->request);
	watched_tell_unmatched(output->request);
	return 0;
}

static void find_survivors(const struct output *output, struct number_list *pids)
{
	vec_for_each(pid, &output->summary.children) {
		if (!kill((pid_t)*pid, 0) || errno != ESRCH)
			vec_push(pids, *pid);
	}
	number_list_tidy(pids);
}

/*
 * /proc is read between two passes over the rings, and the side band of the second goes into both
 * files. So a task that ends meanwhile has all its samples in this one, and one that starts is known
 * to the next.
 */
int output_hand_on(struct output *output, struct bequest *bequest, struct error *err)
{
	const struct capture_scope *scope = &output->request->scope;
	struct capture_scope running = { .kind = scope->pids.n ? PERFX_SCOPE_PROCESSES :
								 scope->kind };
	struct synth synth;
	int ret;

	if (take_records(output, err))
		return -1;
	find_survivors(output, &running.pids);
	vec_for_each(pid, &scope->pids)
		vec_push(&running.pids, *pid);
	synth = synth_for(output);
	synth.out = &bequest->records;
	add_surroundings(output, &synth);
	add_running_tasks(output, &synth, &running);
	vec_free(&running.pids);
	output->heir = &bequest->records;
	ret = output->request->overwrite ? output_snapshot(output, err) : close_part(output, err);
	output->heir = NULL;
	find_survivors(output, &bequest->children);
	return ret;
}

void output_inherit(struct output *output, struct bequest *bequest)
{
	const struct synth synth = synth_for(output);

	swap(output->summary.children, bequest->children);
	output->summary.wants_tasks = must_find_namespaces(output, &synth);
	summary_records(&output->summary, bequest->records.v, bequest->records.n);
	text_put(synth.out, bequest->records.v, bequest->records.n);
}

void output_free(struct output *output)
{
	if (!output->channel)
		return;
	writer_free(&output->writer);
	write_features_free(&output->features);
	summary_free(&output->summary);
	shortfall_free(&output->shortfall);
	module_watch_stop(&output->modules);
	running_kernel_free(&output->kernel);
	vec_free(&output->events);
	vec_free(&output->ring_ends);
}
