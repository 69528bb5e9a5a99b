// SPDX-License-Identifier: GPL-2.0
/* Reading the records, and deciding which to print. */
#include <limits.h>
#include <stdio.h>

#include "format/event-choice.h"
#include "views/dump/parts.h"
#include "views/handlers/handlers.h"
#include "views/script/parts.h"

static bool is_software(const struct event *event, u64 config)
{
	return event->attr.type == PERF_TYPE_SOFTWARE && event->attr.config == config;
}

static void plan_event(struct script *script, struct event *event, struct event_plan *plan)
{
	const struct script_options *options = &script->options;

	plan->class = event_class(event);
	plan->fields = options->fields.of[plan->class].shown;
	if (options->json)
		plan->fields &= fields_possible(event);
	plan->stacked = (plan->fields & SHOW_IP) && event_has(event, PERF_SAMPLE_CALLCHAIN) &&
			!options->hide_stacks;
	plan->wanted = !options->events;
	vec_for_each(name, &script->wanted_events.items)
		plan->wanted |= event_is_meant(&script->stream->rec.events, event, name->key);
	plan->is_branch_trace = event_is_branch_trace(event);
	plan->is_bpf_output =
		(plan->fields & SHOW_BPF_OUTPUT) && is_software(event, PERF_COUNT_SW_BPF_OUTPUT);
	plan->has_code_address = event_has_code_address(event);
	if (options->file_of)
		plan->file = options->file_of(options->file_context, event, script->err);
	plan->name.n = 0;
	text_pad(&plan->name, event_name(event), (int)script->name_width);
	text_puts(&plan->name, ": ");
	text_room(&plan->name, COPY_SLACK);
	plan->generation = script->generation;
}

/* The result lasts until the next call. */
static inline struct event_plan *plan_of(struct script *script, struct event *event)
{
	struct event_plan *plan;

	vec_extend(&script->plans, (size_t)event->index + 1);
	plan = &script->plans.v[event->index];
	if (unlikely(plan->generation != script->generation))
		plan_event(script, event, plan);
	return plan;
}

static int meet_events(struct script *script, struct error *err)
{
	const struct recording *rec = &script->stream->rec;

	while (script->events_met < rec->events.list.n) {
		struct event *event = rec->events.list.v[script->events_met++];

		if (fields_meet_event(&script->options.fields, event, err))
			return -1;
		if (!script->options.hide_stacks && !script->options.json)
			fields_meet_stacks(&script->options.fields, event, rec->is_pipe);
	}
	script->generation++;
	frames_forget(&script->frames);
	return 0;
}

static unsigned int parts_needed(const struct script *script)
{
	const struct script_options *options = &script->options;
	const struct recording *rec = &script->stream->rec;
	unsigned int parts = 0;
	u64 fields = 0;

	vec_for_each(event, &rec->events.list)
		fields |= options->fields.of[event_class(*event)].shown;
	if (!(fields & SHOW_SYM))
		return 0;
	if (!options->hide_stacks)
		parts = callchain_parts(rec, options->inlines);
	return parts | PART_SYMBOLS | (fields & SHOW_SRCLINE ? PART_LINES : 0);
}

/* A pipe has described itself by the time of its first sample. */
static int start(struct script *script, struct error *err)
{
	const struct stream *stream = script->stream;
	const struct events *events = &stream->rec.events;

	script->started = true;
	script->generation++;
	register_names_init(&script->registers, stream->rec.arch);
	vec_for_each(event, &events->list)
		script->name_width = max(script->name_width, strnlen(event_name(*event), NAME_MAX));
	vec_for_each(name, &script->wanted_events.items) {
		if (require_event(&stream->rec, name->key, err))
			return -1;
	}
	if (switch_check(&script->options.switching, &stream->rec, err) ||
	    filter_check_events(stream->filter, events, err))
		return -1;
	if (fields_check(&script->options.fields, &stream->rec, err))
		return -1;
	symbols_expect(stream->symbols, parts_needed(script));
	return 0;
}

static bool is_chosen(struct script *script, const struct line *line)
{
	return !switch_discards(&script->event_switch, &script->options.switching,
				&script->stream->rec.events, line->record->event) &&
	       line->plan->wanted;
}

/* -D says where a sample fell, and an early filter sees it, even if the others then reject it. */
static bool judge(struct script *script, const struct sample *sample)
{
	const struct stream *stream = script->stream;
	struct location at = locate_sample(sample);

	if ((script->dlfilter && !dlfilter_keeps(script->dlfilter, sample, true)) ||
	    (sample->verdict & FILTERED_UNSEEN))
		return false;
	if (script->options.dump)
		dump_place(&script->dumper, sample);
	return !(filter_judge_place(stream->filter, stream->symbols, &at, sample->verdict) &
		 FILTERED_ANYHOW);
}

/* Python has a buffer of its own, and that holds only what came before the sink's text. */
static bool drain_in_turn(struct script *script)
{
	if (script->sink->text.n) {
		handlers_pause(script->handlers);
		sink_flush(script->sink);
	}
	return !script->sink->errnum && !handlers_have_ended(script->handlers);
}

static inline void put_sample(struct script *script, const struct line *line)
{
	if (script->options.json)
		json_sample(script, line);
	else
		text_sample(script, line);
}

static void put_in_own_file(struct script *script, const struct line *line)
{
	struct sink *shared = script->sink;

	script->sink = line->plan->file->sink;
	script->out = &script->sink->text;
	put_sample(script, line);
	sink_drain(script->sink);
	line->plan->file->samples++;
	script->sink = shared;
	script->out = &shared->text;
}

static void print_sample(struct script *script, const struct sample *sample)
{
	struct line line = { sample->record, sample, sample->comm,
			     .plan = plan_of(script, sample->record->event) };

	line.fields = line.plan->fields;
	if (unlikely(script->judges) && !judge(script, sample))
		return;
	if (unlikely(script->chooses_events) && !is_chosen(script, &line))
		return;
	if (unlikely(script->dlfilter) && !dlfilter_keeps(script->dlfilter, sample, false))
		return;
	if (unlikely(script->handlers) && drain_in_turn(script))
		handlers_sample(script->handlers, sample);
	if (unlikely(!line.fields || script->handlers))
		return;
	if (likely(!script->options.file_of))
		put_sample(script, &line);
	else if (line.plan->file)
		put_in_own_file(script, &line);
}

/* Puts the record's own pid, tid and time in @about, where it has them. */
static void take_own_ids(struct record *about)
{
	const struct comm_record *named = (const void *)about->stored.header;
	const struct task_record *task = (const void *)about->stored.header;

	about->time = 0;
	about->cpu = 0;
	switch (about->type) {
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		about->pid = (s32)task->pid;
		about->tid = (s32)task->tid;
		about->time = task->time;
		break;
	case PERF_RECORD_COMM:
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
	case PERF_RECORD_NAMESPACES:
		about->pid = (s32)named->pid;
		about->tid = (s32)named->tid;
		break;
	default:
		break;
	}
}

static void print_record(struct script *script, const struct record *record)
{
	struct record about = *record;
	struct line line = { .record = record->event->attr.sample_id_all ? record : &about };
	const struct thread *thread;
	char *symbol = NULL;
	char unnamed[16];

	stream_settle(script->stream);
	take_own_ids(&about);
	if (record->type != RECORD_FINISHED_ROUND) {
		if (filter_skips_cpu(script->stream->filter, line.record->cpu))
			return;
		thread = machine_find_thread(&script->stream->machine, about.tid);
		snprintf(unnamed, sizeof(unnamed), ":%d", about.tid);
		if (about.tid != -1)
			line.comm = thread ? thread->comm : unnamed;
		line.plan = plan_of(script, record->event);
		line.fields = line.plan->fields;
	}
	if (record->type == PERF_RECORD_TEXT_POKE)
		symbol = poked_symbol(script->stream, record);
	if (script->options.json) {
		json_record(script, &line, symbol);
	} else {
		text_line_start(script, &line);
		record_text(script->out, record->stored.header, symbol);
	}
	free(symbol);
}

/* Unlike report, perf's script takes these in, and so does not call them unhandled. */
static void dump(struct script *script, const struct record *record)
{
	u32 type = record->type;

	dump_record(&script->dumper, record);
	if (type == RECORD_THREAD_MAP || type == RECORD_CPU_MAP || type == PERF_RECORD_THROTTLE ||
	    type == PERF_RECORD_UNTHROTTLE)
		script->out->n -= strlen(DUMP_UNHANDLED);
}

static void flush(void *context)
{
	struct script *script = context;

	stream_settle(script->stream);
	if (script->handlers)
		handlers_pause(script->handlers);
	sink_flush(script->sink);
}

static inline bool drain(struct script *script)
{
	if (unlikely(script->options.stop) && *script->options.stop)
		return false;
	return unlikely(script->handlers) ? drain_in_turn(script) : sink_drain(script->sink);
}

static bool take_first_sample(void *context)
{
	struct script *script = context;

	return script->started || !start(script, script->err);
}

size_t script_put_samples(struct script *script, const struct sample *samples, size_t count,
			  size_t limit)
{
	size_t taken = 0;

	if (unlikely(samples->revisions != script->frames.revisions)) {
		frames_forget(&script->frames);
		script->frames.revisions = samples->revisions;
	}
	if (!samples->record->tail.chain)
		labels_prefetch(&script->labels, samples, count);
	while (taken < count && script->out->n < limit)
		print_sample(script, &samples[taken++]);
	return taken;
}

static bool take_samples(void *context, const struct sample *samples, size_t count)
{
	struct script *script = context;

	for (size_t taken = 0; taken < count && drain(script);)
		taken += script_put_samples(script, samples + taken, count - taken, SINK_BATCH);
	return drain(script) && !error_is_set(script->err);
}

/* A line shows the thread as the record leaves it, unless that is gone. */
static bool before_record(void *context, const struct record *record)
{
	struct script *script = context;

	if (script->options.dump)
		dump(script, record);
	if (record->type == PERF_RECORD_EXIT && script->options.shown_records[record->type])
		print_record(script, record);
	return drain(script);
}

static bool may_name_events(const struct record *record)
{
	const struct event_update_record *update = (const void *)record->stored.header;

	return record->type == RECORD_ATTR || record->type == RECORD_FEATURE ||
	       record->type == RECORD_TRACING_DATA ||
	       (record->type == RECORD_EVENT_UPDATE && update->type == EVENT_UPDATE_NAME);
}

static bool after_record(void *context, const struct record *record)
{
	struct script *script = context;
	const struct count_round *round =
		counts_take(&script->counts, &script->stream->rec.events, record);

	if (record->type == RECORD_AUXTRACE_INFO && (script->handlers || script->dlfilter)) {
		error_set(script->err, "%s " ONLY_PERF_DECODES, script->stream->rec.path);
		return false;
	}
	if (script->handlers)
		handlers_record(script->handlers, record);
	if (record->type != PERF_RECORD_EXIT && script->options.shown_records[record->type])
		print_record(script, record);
	if (round && script->handlers)
		handlers_counts(script->handlers, round);
	else if (round && !script->options.json && !script->options.dump)
		text_counts(script->out, &script->counts);
	if (may_name_events(record)) {
		stream_leave_lanes(script->stream);
		script->generation++;
	}
	return (record->type != RECORD_ATTR || !meet_events(script, script->err)) && drain(script);
}

void script_free_caches(struct script *script)
{
	vec_for_each(plan, &script->plans)
		text_free(&plan->name);
	vec_free(&script->plans);
	vec_free(&script->event_switch.roles);
	vec_free(&script->chain);
	vec_free(&script->lookups);
	for (size_t i = 0; i < OPENINGS; i++)
		text_free(&script->openings[i].text);
	labels_free(&script->labels);
	free(script->frames.slots);
	text_free(&script->frames.entries);
	text_free(&script->scratch);
}

static void script_free(struct script *script)
{
	script_free_lanes(script);
	script_free_caches(script);
	counts_free(&script->counts);
	interner_free(&script->stop_at);
	interner_free(&script->wanted_events);
	source_files_free(&script->sources);
	table_free(&script->last_lines);
	decoder_free(script->decoder);
}

static int prepare_decoder(struct script *script, struct error *err)
{
	for (size_t i = 0; i < EVENT_CLASSES; i++) {
		if (script->options.fields.of[i].shown & SHOW_INSTRUCTION) {
			script->decoder = decoder_new(script->stream->symbols, false, err);
			return script->decoder ? 0 : -1;
		}
	}
	return 0;
}

/* The user's own code: a filter, and then a script. */
static int load_programs(struct script *script)
{
	const struct script_options *options = &script->options;
	const struct handler_options for_handlers = { options->handlers,     options->words,
						      options->max_stack,    options->hide_stacks,
						      options->inlines,	     options->kernel_path,
						      script->sink->terminal };

	if (options->dlfilter.path) {
		script->dlfilter = dlfilter_open(&options->dlfilter, script->stream,
						 (struct hook){ flush, script }, script->err);
		if (!script->dlfilter)
			return -1;
	}
	if (!options->handlers)
		return 0;
	sink_flush(script->sink);
	script->handlers = handlers_start(script->stream, &for_handlers, script->err);
	return script->handlers && !handlers_have_ended(script->handlers) ? 0 : -1;
}

static void run(struct script *script)
{
	struct consumer consumer = {
		.context = script,
		.start = take_first_sample,
		.samples = take_samples,
		.before = before_record,
		.after = after_record,
		.lanes = &script_lanes,
		.sees_sample_records = script->options.dump,
		.kernel = KERNEL_FITTED_ON_DEMAND,
	};

	script->judges =
		script->options.dump || (script->dlfilter && dlfilter_is_early(script->dlfilter));
	consumer.drops = script->judges ? 0 : FILTERED_ANYHOW;
	script->stream->fit.is_eager = script->handlers;
	stream_run(script->stream, &consumer);
}

static int unload_programs(struct script *script)
{
	const bool is_cut_short =
		script->options.stop && *script->options.stop && !script->stream->rec.is_live;
	int status = 0;

	if (script->handlers) {
		drain_in_turn(script);
		status = handlers_finish(script->handlers,
					 !error_is_set(script->err) &&
						 !error_is_set(&script->stream->rec.failure));
	}
	script->handlers = NULL;
	if (script->dlfilter)
		dlfilter_close(script->dlfilter);
	if (is_cut_short && !error_is_set(script->err))
		error_set(script->err,
			  "interrupted; the script has had only the samples up to then");
	return status;
}

int print_script(struct stream *stream, struct sink *out, const struct script_options *options,
		 struct error *err)
{
	struct script script = {
		.stream = stream,
		.sink = out,
		.out = &out->text,
		.err = err,
		.options = *options,
		.chooses_events = options->events || switch_is_given(&options->switching),
	};
	int status;

	stream->rec.before_wait = (struct hook){ flush, &script };
	if (options->dump)
		dumper_init(&script.dumper, stream, out);
	if (!prepare_decoder(&script, err) &&
	    !names_parse(&script.stop_at, options->stop_at, err) &&
	    !names_parse(&script.wanted_events, options->events, err) &&
	    !meet_events(&script, err) && (stream->rec.is_pipe || !start(&script, err)) &&
	    !load_programs(&script))
		run(&script);
	status = unload_programs(&script);
	sink_flush(out);
	stream->rec.before_wait = (struct hook){};
	script_free(&script);
	return status;
}
