// SPDX-License-Identifier: GPL-2.0
/* Reading the records, and deciding which to print. */
#include <limits.h>

#include "format/event-choice.h"
#include "views/dump/parts.h"
#include "views/script/parts.h"

#define GAPS_PER_BLOCK 4096
#define PLAIN_FIELDS                                                                     \
	(SHOW_COMM | SHOW_PID | SHOW_TID | SHOW_CPU | SHOW_MISC | SHOW_TOD | SHOW_TIME | \
	 SHOW_PERIOD | SHOW_EVENT | SHOW_IP | SHOW_SYM | SHOW_SYMOFF | SHOW_DSO | SHOW_BPF_OUTPUT)

static bool is_software(const struct event *event, u64 config)
{
	return event->attr.type == PERF_TYPE_SOFTWARE && event->attr.config == config;
}

static bool is_meant(const struct script *script, struct event *event, const char *name)
{
	return name && event_is_meant(&script->session->rec.events, event, name);
}

static void plan_event(struct script *script, struct event *event, struct event_plan *plan)
{
	const struct script_options *options = &script->options;
	const struct perf_event_attr *attr = &event->attr;

	plan->class = event_class(event);
	plan->fields = options->fields.of[plan->class].shown;
	if (options->json)
		plan->fields &= fields_possible(event);
	plan->stacked = (plan->fields & SHOW_IP) && event_has(event, PERF_SAMPLE_CALLCHAIN) &&
			!options->hide_stacks;
	plan->wanted = !options->events;
	vec_for_each(name, &script->wanted_events.items)
		plan->wanted |= is_meant(script, event, name->key);
	plan->switches_on = is_meant(script, event, options->switch_on);
	plan->switches_off = is_meant(script, event, options->switch_off);
	plan->is_branch_trace = attr->type == PERF_TYPE_HARDWARE && attr->sample_period == 1 &&
				(attr->config & PERF_COUNT_HW_BRANCH_INSTRUCTIONS);
	plan->is_bpf_output =
		(plan->fields & SHOW_BPF_OUTPUT) && is_software(event, PERF_COUNT_SW_BPF_OUTPUT);
	plan->has_code_address = plan->is_branch_trace ||
				 is_software(event, PERF_COUNT_SW_PAGE_FAULTS) ||
				 is_software(event, PERF_COUNT_SW_PAGE_FAULTS_MIN) ||
				 is_software(event, PERF_COUNT_SW_PAGE_FAULTS_MAJ);
	plan->plain = !(plan->fields & ~(u64)PLAIN_FIELDS) && !plan->is_branch_trace &&
		      !script->filters_places;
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
	const struct recording *rec = &script->session->rec;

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

/* A pipe has described itself by the time of its first sample. */
static int start(struct script *script, struct error *err)
{
	const struct session *session = script->session;
	const struct events *events = &session->rec.events;

	script->started = true;
	script->generation++;
	register_names_init(&script->registers, session->rec.arch);
	vec_for_each(event, &events->list)
		script->name_width = max(script->name_width, strnlen(event_name(*event), NAME_MAX));
	vec_for_each(name, &script->wanted_events.items) {
		if (require_event(&session->rec, name->key, err))
			return -1;
	}
	if (require_event(&session->rec, script->options.switch_on, err) ||
	    require_event(&session->rec, script->options.switch_off, err) ||
	    filter_check_events(session->filter, events, err))
		return -1;
	return fields_check(&script->options.fields, &session->rec, err);
}

static bool is_switched_off(struct script *script, const struct event_plan *plan)
{
	if (script->switched_off ? plan->switches_on : plan->switches_off) {
		script->switched_off = !script->switched_off;
		return !script->options.show_switching;
	}
	return script->switched_off;
}

static bool is_elsewhere(const struct session *session, const struct line *line)
{
	const struct record *sample = line->sample;
	struct symbol *symbol = NULL;
	struct location place;

	resolver_locate(session->resolver, line->thread, sample->cpumode, sample->ip, &place);
	if (session->options.filters.symbols)
		symbol = resolver_symbol(session->resolver, place.dso, place.addr);
	return filter_rejects_place(session->filter, session->resolver, place.dso, symbol,
				    sample->ip);
}

static bool is_filtered(struct script *script, const struct line *line)
{
	return filter_rejects_thread(script->session->filter, line->thread) ||
	       (script->filters_places && is_elsewhere(script->session, line)) ||
	       is_switched_off(script, line->plan) || !line->plan->wanted;
}

static void print_sample(struct script *script, const struct record *sample)
{
	struct session *session = script->session;
	struct line line = { .sample = sample };

	if (unlikely(script->filters_samples) && filter_skips_sample(session->filter, sample))
		return;
	line.thread = machine_thread(&session->machine, sample->pid, sample->tid);
	line.plan = plan_of(script, sample->event);
	line.fields = line.plan->fields;
	if (!line.plan->plain || line_has_stack(script, &line))
		relay_claim(script);
	if (unlikely(script->options.dump))
		dump_place(&script->dumper, line.thread, sample);
	if ((unlikely(script->filters_samples) && is_filtered(script, &line)) || !line.fields)
		return;
	if (script->options.json)
		json_sample(script, &line);
	else
		text_sample(script, &line);
}

/* Puts the record's own pid, tid and time in @about, where it has them. */
static void take_subject(struct record *about)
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

static char *patched_symbol(struct script *script, const struct record *record)
{
	const struct thread kernel = { .space = script->session->machine.kernel.space };
	struct cursor body = record_body(record->stored.header);
	struct spot spot = spot_anywhere(script, &kernel, cursor_u64(&body));
	struct text name = {};

	if (!spot.symbol)
		return NULL;
	text_symbol(script, &name, &spot, true);
	text_string(&name);
	return name.v;
}

static void print_record(struct script *script, const struct record *record)
{
	struct record about = *record;
	struct line line = { .sample = record->event->attr.sample_id_all ? record : &about };
	char *symbol = NULL;

	take_subject(&about);
	if (record->type != RECORD_FINISHED_ROUND) {
		if (filter_skips_cpu(script->session->filter, line.sample->cpu))
			return;
		if (about.tid != -1)
			line.thread =
				machine_thread(&script->session->machine, about.pid, about.tid);
		line.plan = plan_of(script, record->event);
		line.fields = line.plan->fields;
	}
	if (record->type == PERF_RECORD_TEXT_POKE)
		symbol = patched_symbol(script, record);
	if (script->options.json) {
		json_record(script, &line, symbol);
	} else {
		text_line_start(script, &line);
		record_text(script->out, record->stored.header, symbol);
	}
	free(symbol);
}

/* Whether the gaps so far are filled the same after the record, and it can be shown meanwhile. */
static bool leaves_symbols_alone(const struct record *record)
{
	switch (record->type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		return record->cpumode == PERF_RECORD_MISC_USER;
	case PERF_RECORD_KSYMBOL:
	case PERF_RECORD_TEXT_POKE:
		return false;
	default:
		return record->type < RECORD_TOOL_START || record->type == RECORD_FINISHED_ROUND;
	}
}

static int take_record(struct script *script, const struct record *record, struct error *err)
{
	bool shown = script->options.shown_records[record->type];

	if (!leaves_symbols_alone(record)) {
		if (script->gaps.n)
			relay_send(script);
		relay_claim(script);
	}
	/* A line shows the thread as the record leaves it, unless that is gone. */
	if (shown && record->type == PERF_RECORD_EXIT)
		print_record(script, record);
	machine_apply(&script->session->machine, record);
	if (shown && record->type != PERF_RECORD_EXIT)
		print_record(script, record);
	if (!script->options.json && !script->options.dump)
		counts_take(&script->counts, script->session, record);

	if (record->type == PERF_RECORD_KSYMBOL) {
		frames_forget(&script->frames);
		labels_free(&script->labels);
	}
	/* These may name events. */
	if (record->type == RECORD_EVENT_UPDATE || record->type == RECORD_FEATURE ||
	    record->type == RECORD_TRACING_DATA)
		script->generation++;
	return record->type == RECORD_ATTR ? meet_events(script, err) : 0;
}

/* Unlike report, perf's script takes these in, and so does not call them unhandled. */
static void dump(struct script *script, const struct record *record)
{
	u32 type = record->type;

	relay_claim(script);
	dump_record(&script->dumper, record);
	if (type == RECORD_THREAD_MAP || type == RECORD_CPU_MAP || type == PERF_RECORD_THROTTLE ||
	    type == PERF_RECORD_UNTHROTTLE)
		script->out->n -= strlen(DUMP_UNHANDLED);
}

static void flush(void *script)
{
	relay_flush(script);
}

static inline bool drain(struct script *script)
{
	if (unlikely(script->out->n >= SINK_BATCH || script->gaps.n >= GAPS_PER_BLOCK))
		relay_send(script);
	return !script->session->out.errnum;
}

static int print_all(struct script *script, struct error *err)
{
	struct session *session = script->session;
	struct record *sample;

	if (meet_events(script, err) || (!session->rec.is_pipe && start(script, err)))
		return -1;
	while (drain(script) && (sample = session_next(session))) {
		if (unlikely(script->options.dump))
			dump(script, sample);
		if (sample->type != PERF_RECORD_SAMPLE) {
			if (take_record(script, sample, err))
				return -1;
			continue;
		}
		if (unlikely(!script->started) && start(script, err))
			return -1;
		sample_for_each_value(sample, &session->rec.events)
			print_sample(script, sample);
	}
	return 0;
}

static void script_free(struct script *script)
{
	vec_for_each(plan, &script->plans)
		text_free(&plan->name);
	vec_free(&script->plans);
	vec_free(&script->chain);
	counts_free(&script->counts);
	vec_free(&script->lookups);
	for (size_t i = 0; i < OPENINGS; i++)
		text_free(&script->openings[i].text);
	labels_free(&script->labels);
	relay_free(&script->relay);
	vec_free(&script->gaps);
	free(script->frames.slots);
	text_free(&script->frames.entries);
	text_free(&script->scratch);
	interner_free(&script->stop_at);
	interner_free(&script->wanted_events);
	source_lines_free(script->sources);
}

int print_script(struct session *session, const struct script_options *options, struct error *err)
{
	const struct filter_options *filters = &session->options.filters;
	struct script script = {
		.session = session,
		.out = &session->out.text,
		.options = *options,
		.switched_off = options->switch_on,
		.filters_places = filters->dsos || filters->symbols,
	};
	int failed;

	script.filters_samples = script.filters_places ||
				 filter_looks_at_samples(session->filter) || options->events ||
				 options->switch_on || options->switch_off;
	session->rec.before_wait = flush;
	session->rec.wait_context = &script;
	if (options->dump)
		dumper_init(&script.dumper, session);
	failed = names_parse(&script.stop_at, options->stop_at, err) ||
		 names_parse(&script.wanted_events, options->events, err) ||
		 print_all(&script, err);
	relay_flush(&script);
	session->rec.before_wait = NULL;
	script_free(&script);
	return failed ? -1 : 0;
}
