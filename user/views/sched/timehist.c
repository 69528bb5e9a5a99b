// SPDX-License-Identifier: GPL-2.0
/* Following each task from switch to switch. */
#include "views/sched/timehist-parts.h"

#define ASSUMED_CPUS   4
#define NAME_WIDTH_MIN 30

static const struct thread idle_thread = { .comm = "<idle>" };

static struct cpu_history *cpu_of(struct timehist *history, s32 cpu)
{
	struct cpu_history *state;

	vec_extend(&history->cpus, (size_t)cpu + 2);
	state = &history->cpus.v[cpu + 1];
	if (!state->exists)
		state->idle.priority = NO_PRIORITY;
	state->exists = true;
	return state;
}

/* It is forgotten with the thread, so as in perf the summary lacks tasks that have exited. */
static struct task_history *task_of(struct timehist *history, struct thread *thread)
{
	static const struct task_history fresh = { .priority = NO_PRIORITY };

	if (!thread->private)
		thread->private = arena_copy(&history->arena, &fresh, sizeof(fresh));
	return thread->private;
}

static bool is_skipped(struct timehist *history, const struct thread *thread, s32 priority)
{
	const struct timehist_options *options = &history->options;
	bool skipped = filter_rejects_thread(history->session->filter, thread) ||
		       (options->filters_priorities && priority != NO_PRIORITY &&
			((u32)priority >= SCHED_PRIORITIES || !options->priorities[priority]));

	history->skipped_any |= skipped;
	return skipped;
}

/* A line about two tasks is shown if either is wanted. */
static bool both_skipped(struct timehist *history, struct thread *one, struct thread *other)
{
	return is_skipped(history, one, task_of(history, one)->priority) &&
	       is_skipped(history, other, task_of(history, other)->priority);
}

static void add_run(struct task_history *task, u64 length)
{
	double deviation = (double)length - task->mean;

	task->shortest = task->runs ? min(task->shortest, length) : length;
	task->longest = max(task->longest, length);
	task->ran += length;
	task->mean += deviation / (double)++task->runs;
	task->squares += deviation * ((double)length - task->mean);
}

static u64 duration(const struct timehist *history, u64 from, u64 to)
{
	if (history->from_tracepoint)
		return from && from <= to ? to - from : 0;
	return from && from <= to && !losses_touch(&history->switches.losses, from, to) ?
		       to - from :
		       NO_DURATION;
}

static void measure(const struct timehist *history, struct turn *turn)
{
	const struct departure *departure = &turn->departure;
	struct task_history *task = turn->task;

	turn->ran = duration(history, departure->arrival, departure->time);
	turn->delayed = duration(history, task->ready_at, departure->arrival);
	turn->waited = duration(history, task->left_at, departure->arrival);
	task->departures++;
	if (turn->ran != NO_DURATION)
		add_run(task, turn->ran);
	if (turn->delayed != NO_DURATION)
		task->delayed += turn->delayed;
	if (turn->waited == NO_DURATION)
		return;
	if (task->state == STATE_RUNNABLE)
		task->preempted += turn->waited;
	else if (task->state == 'D')
		task->waited_for_io += turn->waited;
	else
		task->slept += turn->waited;
}

/* Cuts the turn to --time. Returns false if nothing is left, or may be. */
static bool clip(const struct time_range *window, struct departure *departure)
{
	if (departure->time < window->start)
		return false;
	if (departure->arrival)
		departure->arrival = max(departure->arrival, window->start);
	if (!window->end)
		return true;
	if (!departure->arrival || departure->arrival > window->end)
		return false;
	departure->time = min(departure->time, window->end);
	return true;
}

static void find_task(struct timehist *history, struct turn *turn, bool is_idle)
{
	const struct departure *departure = &turn->departure;
	struct machine *machine = &history->session->machine;
	struct thread *thread;

	if (is_idle) {
		turn->thread = &idle_thread;
		turn->task = &cpu_of(history, departure->cpu)->idle;
		return;
	}
	thread = machine_thread(machine, departure->pid, departure->tid ?: departure->pid);
	turn->thread = thread;
	turn->task = task_of(history, thread);
}

static void end_turn(struct timehist *history, struct turn *turn)
{
	struct departure *departure = &turn->departure;
	struct task_history *task = turn->task;
	u64 time = departure->time;

	if (!is_skipped(history, turn->thread,
			task->priority == NO_PRIORITY ? turn->priority : task->priority)) {
		if (clip(&history->window, departure) &&
		    !filter_skips_cpu(history->session->filter, departure->cpu)) {
			measure(history, turn);
			if (history->options.lines)
				timehist_print_turn(history, turn);
		}
		task->left_at = time;
		task->state = departure->state;
		task->ready_at = departure->state == STATE_RUNNABLE ? departure->time : 0;
	}
	if (!history->seen.start && departure->time >= history->window.start)
		history->seen.start = departure->time;
	if (!history->window.end || departure->time <= history->window.end)
		history->seen.end = departure->time;
}

static void note_next_priority(struct timehist *history, const struct departure *departure,
			       s32 priority)
{
	struct machine *machine = &history->session->machine;

	if (departure->next_tid)
		task_of(history, machine_thread(machine, -1, departure->next_tid))->priority =
			priority;
	else
		cpu_of(history, departure->cpu)->idle.priority = priority;
}

static void take_switch(struct timehist *history, const struct sched_event *event,
			const struct record *sample)
{
	struct turn turn = { .departure =
				     departure_of_switch(&history->session->machine, event, sample),
			     .sample = sample,
			     .priority = sched_number(event, sample, SCHED_PREV_PRIO) };
	struct cpu_history *cpu = cpu_of(history, turn.departure.cpu);
	bool is_idle = !turn.departure.tid;

	turn.departure.tid = sample->tid;
	turn.departure.arrival = cpu->switched_at;
	cpu->switched_at = sample->time;
	if (history->options.priority || history->options.filters_priorities)
		note_next_priority(history, &turn.departure,
				   sched_number(event, sample, SCHED_NEXT_PRIO));
	find_task(history, &turn, is_idle);
	end_turn(history, &turn);
}

static void take_departure(struct timehist *history, const struct switch_step *step)
{
	struct turn turn = { .departure = *step->left.at,
			     .sample = step->left.sample,
			     .priority = NO_PRIORITY };

	find_task(history, &turn, !turn.departure.tid);
	end_turn(history, &turn);
}

static void take_wakeup_or_migration(struct timehist *history, const struct sched_event *event,
				     const struct record *sample)
{
	struct machine *machine = &history->session->machine;
	struct thread *subject = machine_thread(machine, 0, sched_number(event, sample, SCHED_PID)),
		      *actor;
	struct task_history *task = task_of(history, subject);
	bool is_wakeup = event->kind == SCHED_WAKEUP;

	if (is_wakeup)
		task->ready_at = task->ready_at ?: sample->time;
	else
		task->migrations++;
	if (is_wakeup ?
		    !history->options.wakeups || !time_range_holds(&history->window, sample->time) :
		    !history->options.lines)
		return;
	actor = machine_thread(machine, sample->pid, sample->tid);
	if (both_skipped(history, actor, subject))
		return;
	if (is_wakeup)
		timehist_print_wakeup(history, sample, actor, subject);
	else
		timehist_print_migration(history, sample, actor, subject);
}

static void take_record(struct timehist *history, const struct record *record)
{
	const struct sched_event *event = sched_event_of(&history->switches.events, record);
	enum sched_kind kind = event ? event->kind : SCHED_UNRELATED;

	if (record->type == PERF_RECORD_SAMPLE || is_switch_record(record))
		history->last_cpu = max(history->last_cpu, sched_cpu(record));
	if (!history->from_tracepoint) {
		struct switch_step step = switches_feed(&history->switches, record);

		if (step.left.at)
			take_departure(history, &step);
	}
	if (kind == SCHED_SWITCH)
		take_switch(history, event, record);
	else if (kind == SCHED_WAKEUP || (kind == SCHED_MIGRATION && history->options.migrations))
		take_wakeup_or_migration(history, event, record);
	else if (record->type == PERF_RECORD_LOST)
		timehist_print_loss(history, record);
}

static int check_recording(const struct timehist *history, struct error *err)
{
	const struct timehist_options *options = &history->options;
	const struct session *session = history->session;

	if (history->switches.source == SWITCHES_NONE)
		return fail(
			err,
			"the recording has no context switches; record with --sched, or with -e cs -c 1");
	if (filter_times(session->filter)->n > 1)
		return fail(err, "sched timehist takes one range in --time");
	if (!history->from_tracepoint && (options->priority || options->filters_priorities))
		return fail(err, "priorities need sched:sched_switch; record with --sched");
	if (!history->from_tracepoint && options->wakeups && !history->switches.events.has_wakeups)
		return fail(err, "-w needs sched:sched_waking; record with --sched");
	return filter_check_events(session->filter, &session->rec.events, err);
}

static int start(struct timehist *history, struct error *err)
{
	const struct time_ranges *times = filter_times(history->session->filter);
	const struct switches *switches = &history->switches;
	const struct event *stacked;

	history->started = true;
	switches_start(&history->switches);
	history->from_tracepoint = switches->events.tracepoint;
	if (check_recording(history, err))
		return -1;
	/* Where there is no perf to agree with, the summary has the tasks that exited too. */
	history->session->machine.keep_threads = !history->from_tracepoint;
	stacked = switches->events.tracepoint ?: switches->sampled;
	history->options.stacks &= stacked && event_has(stacked, PERF_SAMPLE_CALLCHAIN);
	if (times->n)
		history->window = times->v[0];
	history->last_cpu =
		(s32)min_t(u32, history->session->rec.cpus_online ?: ASSUMED_CPUS, SCHED_CPUS_MAX);
	for (s32 cpu = 0; cpu < history->last_cpu; cpu++)
		cpu_of(history, cpu);
	if (history->options.lines)
		timehist_print_header(history);
	return 0;
}

static int read_all(struct timehist *history, struct error *err)
{
	struct session *session = history->session;
	struct record *record;

	while (sink_drain(&session->out) && (record = session_next(session))) {
		bool is_sample = record->type == PERF_RECORD_SAMPLE;

		/* By then a pipe has described itself. */
		if (!history->started &&
		    (is_sample || is_switch_record(record) || record->type == PERF_RECORD_LOST) &&
		    start(history, err))
			return -1;
		if (is_sample) {
			sample_for_each_value(record, &session->rec.events)
				take_record(history, record);
		} else {
			take_record(history, record);
			machine_apply(&session->machine, record);
		}
	}
	return history->started ? 0 : start(history, err);
}

int print_timehist(struct session *session, const struct timehist_options *options,
		   struct error *err)
{
	struct timehist history = { .session = session,
				    .out = &session->out.text,
				    .options = *options,
				    .name_width = NAME_WIDTH_MIN };
	int failed;

	switches_init(&history.switches, &session->machine, &session->timeline);
	failed = read_all(&history, err);
	if (!failed && options->summary)
		timehist_print_summary(&history);
	switches_free(&history.switches);
	vec_free(&history.cpus);
	vec_free(&history.chain);
	arena_free(&history.arena);
	return failed;
}
