// SPDX-License-Identifier: GPL-2.0
/* Which turns "sched timehist" shows, and their totals. */
#include "views/sched/timehist.h"

#define ASSUMED_CPUS   4
#define NAME_WIDTH_MIN 30

static struct cpu_history *cpu_of(struct timehist *history, s32 cpu)
{
	vec_extend(&history->cpus, (size_t)cpu + 2);
	history->cpus.v[cpu + 1].exists = true;
	return &history->cpus.v[cpu + 1];
}

static struct task_history *history_of(struct timehist *history, struct sched_task *task)
{
	if (!task->data) {
		task->data = arena_copy(&history->arena, &(struct task_history){ .task = task },
					sizeof(struct task_history));
		vec_push(&history->tasks, task->data);
	}
	return task->data;
}

static bool is_skipped(struct timehist *history, const struct sched_task *task, s32 priority)
{
	const struct timehist_options *options = &history->options;
	bool skipped = timehist_rejects(history, task) ||
		       (options->filters_priorities && priority != NO_PRIORITY &&
			((u32)priority >= SCHED_PRIORITIES || !options->priorities[priority]));

	history->skipped_any |= skipped;
	return skipped;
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

static u64 *total_for_state(struct task_history *task, char state)
{
	return state == STATE_RUNNABLE ? &task->preempted :
	       state == 'D'	       ? &task->waited_for_io :
					 &task->slept;
}

static u64 if_known(u64 duration)
{
	return duration == NO_DURATION ? 0 : duration;
}

static void add_turn(struct task_history *task, char left_in, const struct turn_times *times)
{
	task->departures++;
	task->delayed += if_known(times->delayed);
	*total_for_state(task, left_in) += if_known(times->waited);
	if (times->ran != NO_DURATION)
		add_run(task, times->ran);
}

static u64 shown_duration(const struct timehist *history, u64 from, u64 to)
{
	u64 duration = sched_duration(&history->engine, from, to);

	return history->from_tracepoint ? if_known(duration) : duration;
}

/* A turn whose start is not known might lie wholly after a window, unless that is open. */
static bool overlaps(const struct time_range *window, const struct sched_turn *turn)
{
	return turn->end->time >= window->start &&
	       (!window->end || (turn->start && turn->start <= window->end));
}

/* The run is the part of the turn inside the window, and the wait reaches up to that. */
static struct turn_times times_of(const struct timehist *history, const struct sched_turn *turn)
{
	u64 start = turn->start ? max(turn->start, history->window.start) : 0;
	u64 end = min(turn->end->time, history->window.end ?: UINT64_MAX);

	return (struct turn_times){
		.end = end,
		.waited = shown_duration(history, turn->previous->time, start),
		.delayed = shown_duration(history, turn->ready_at, start),
		.ran = shown_duration(history, start, end),
	};
}

/* The summary's span runs from the first switch in the window to the last. */
static void extend_span(struct timehist *history, u64 time)
{
	if (!history->seen.start && time >= history->window.start)
		history->seen.start = time;
	if (time <= (history->window.end ?: UINT64_MAX))
		history->seen.end = time;
}

static void note_cause(struct timehist *history, struct cpu_history *cpu,
		       const struct sched_turn *turn)
{
	struct text calls = {};

	cpu->cause = history_of(history, turn->task);
	cpu->stack = 0;
	if (!history->options.stacks || turn->end->next_tid)
		return;
	timehist_put_calls(history, &calls, turn, NULL);
	cpu->stack = 1 + intern(&cpu->stacks, text_string(&calls), calls.n);
	if (cpu->stack > cpu->by_stack.n)
		vec_add(&cpu->by_stack)->stack = cpu->stack - 1;
	text_free(&calls);
}

/* Returns false if it is not known which task left the CPU idle. */
static bool charge_cause(struct cpu_history *cpu, u64 length)
{
	if (!cpu->cause || length == NO_DURATION)
		return false;
	cpu->cause->departures++;
	add_run(cpu->cause, length);
	cpu->cause = NULL;
	if (cpu->stack) {
		cpu->by_stack.v[cpu->stack - 1].time += length;
		cpu->by_stack.v[cpu->stack - 1].turns++;
	}
	return true;
}

static void take_turn(void *context, const struct sched_turn *turn)
{
	struct timehist *history = context;
	struct sched_task *task = turn->task;
	struct cpu_history *cpu = cpu_of(history, turn->end->cpu);
	s32 priority = task->priority == NO_PRIORITY ? turn->end->priority : task->priority;
	bool is_wanted = !is_skipped(history, task, priority) && overlaps(&history->window, turn);
	struct turn_times times = times_of(history, turn);

	extend_span(history, is_wanted ? times.end : turn->end->time);
	if (history->options.idle && !task->is_idle) {
		note_cause(history, cpu, turn);
		return;
	}
	if (!is_wanted || filter_skips_cpu(history->stream->filter, turn->end->cpu))
		return;
	add_turn(task->is_idle ? &cpu->idle : history_of(history, task), turn->previous->state,
		 &times);
	if (history->options.idle && !charge_cause(cpu, times.ran))
		return;
	if (history->options.lines)
		timehist_print_turn(history, turn, &times);
	history->engine.stop = !sink_drain(history->sink);
}

static void take_event(void *context, const struct sched_event *event, const struct record *sample,
		       struct sched_task *task)
{
	struct timehist *history = context;
	const struct timehist_options *options = &history->options;
	bool is_wakeup = event->kind == SCHED_WAKEUP && options->wakeups &&
			 time_range_holds(&history->window, sample->time);
	bool is_migration = event->kind == SCHED_MIGRATION && options->migrations;
	const struct sched_task *actor;

	if (is_migration)
		history_of(history, task)->migrations++;
	if (!options->lines || options->idle || !(is_wakeup || is_migration))
		return;
	/* A line about two tasks is shown if either is wanted. */
	actor = sched_task_of_sample(&history->engine, sample);
	if (is_skipped(history, actor, actor->priority) &&
	    is_skipped(history, task, task->priority))
		return;
	if (is_wakeup)
		timehist_print_wakeup(history, sample, actor, task);
	else
		timehist_print_migration(history, sample, actor, task);
	history->engine.stop = !sink_drain(history->sink);
}

static void take_loss(void *history, const struct record *lost)
{
	timehist_print_loss(history, lost);
}

static int check_recording(const struct timehist *history, struct error *err)
{
	const struct timehist_options *options = &history->options;
	const struct stream *stream = history->stream;

	if (history->engine.source == SWITCHES_NONE)
		return fail(
			err,
			"the recording has no context switches; record with --sched, or with -e cs -c 1");
	if (options->idle && !history->from_tracepoint)
		return fail(err, "-I needs sched:sched_switch on whole CPUs; record with --sched");
	if (filter_times(stream->filter)->n > 1)
		return fail(err, "sched timehist takes one range in --time");
	if (!history->engine.events.tracepoint &&
	    (options->priority || options->filters_priorities))
		return fail(err, "priorities need sched:sched_switch; record with --sched");
	if (!history->from_tracepoint && options->wakeups && !history->engine.events.has_wakeups)
		return fail(err, "-w needs sched:sched_waking; record with --sched");
	return filter_check_events(stream->filter, &stream->rec.events, err);
}

static void start(void *context)
{
	struct timehist *history = context;
	const struct time_ranges *times = filter_times(history->stream->filter);
	struct sched_engine *engine = &history->engine;
	const struct event *stacked = engine->events.tracepoint ?: engine->sampled;

	history->from_tracepoint = engine->source == SWITCHES_TRACEPOINT;
	engine->stop = check_recording(history, history->err);
	if (engine->stop)
		return;
	history->options.stacks &= stacked && event_has(stacked, PERF_SAMPLE_CALLCHAIN);
	if (times->n)
		history->window = times->v[0];
	history->listed_cpus =
		(s32)min_t(u32, history->stream->rec.cpus_online ?: ASSUMED_CPUS, SCHED_CPUS_MAX);
	for (s32 cpu = 0; cpu < history->listed_cpus; cpu++)
		cpu_of(history, cpu);
	if (history->options.lines)
		timehist_print_header(history);
}

int print_timehist(struct stream *stream, struct sink *out, const struct timehist_options *options,
		   struct error *err)
{
	static const struct sched_options as_perf = { .trusts_tracepoint = true,
						      .needs_arrivals = true,
						      .tasks_as_sampled = true };
	struct timehist history = {
		.stream = stream,
		.sink = out,
		.out = &out->text,
		.err = err,
		.options = *options,
		.name_width = NAME_WIDTH_MIN,
	};
	const struct sched_observer observer = {
		.context = &history,
		.start = start,
		.turn = take_turn,
		.event = take_event,
		.loss = take_loss,
	};

	sched_init(&history.engine, stream, &as_perf, &observer);
	sched_run(&history.engine,
		  options->stacks && (options->lines || options->idle) &&
			  (stream->rec.is_pipe ||
			   events_have(&stream->rec.events, PERF_SAMPLE_CALLCHAIN)));
	if (!error_is_set(err) && options->summary)
		timehist_print_summary(&history);
	sched_free(&history.engine);
	vec_free(&history.tasks);
	vec_for_each(cpu, &history.cpus) {
		interner_free(&cpu->stacks);
		vec_free(&cpu->by_stack);
	}
	vec_free(&history.cpus);
	vec_free(&history.chain);
	arena_free(&history.arena);
	return error_is_set(err) ? -1 : 0;
}
