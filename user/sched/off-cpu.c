// SPDX-License-Identifier: GPL-2.0
#include "sched/intervals.h"
#include "sched/plumbing.h"

#define REMEDY "record with -g -e cs -c 1 --switch-events"

const char *const wait_running = "running";
const char *const wait_runnable = "runnable";
const char *const wait_preempted = "preempted";
const char *const wait_blocked = "blocked";
const char *const wait_unknown = "unknown";

u64 wanted_length(const struct off_cpu *off_cpu, u64 *start, u64 end)
{
	const struct time_ranges *ranges = filter_times(off_cpu->engine.stream->filter);
	u64 length = 0, from = *start;

	if (!ranges->n)
		return end - from;
	vec_for_each(range, ranges) {
		u64 first = max(from, range->start), last = min(end, range->end ?: end);

		if (first >= last)
			continue;
		*start = length ? min(*start, first) : first;
		length += last - first;
	}
	return length;
}

struct wait_cause cause_of_wait(struct off_cpu *off_cpu, const struct sched_wait *wait)
{
	const struct departure *start = wait->start;
	struct wait_cause cause = { .state = start->state == STATE_UNKNOWN ? wait_unknown :
									     wait_blocked };

	if (start->state == STATE_RUNNABLE)
		cause = (struct wait_cause){ wait_preempted, .preemptor = start->next_comm };
	wakers_blame(&off_cpu->wakers, wait, &cause);
	if (wait->sample)
		skip_plumbing(off_cpu->engine.stream, &off_cpu->verdicts, wait->sample);
	return cause;
}

void put_interval(struct off_cpu *off_cpu, const struct interval *interval)
{
	struct record sample = { .type = PERF_RECORD_SAMPLE, .pid = interval->pid, .tid = NO_TASK };

	if (!interval->length || !off_cpu->event || off_cpu->is_stopped)
		return;
	if (interval->sample)
		sample = *interval->sample;
	/* A task that was reaped while it still ran has no ids in its samples. */
	if (sample.tid == NO_TASK)
		sample.tid = interval->tid;
	sample.event = off_cpu->event;
	sample.cpu = interval->cpu;
	sample.time = interval->start;
	sample.period = interval->length;
	sample.tail.read.words = NULL;
	sample.tail.raw = NULL;
	off_cpu->is_stopped = !stream_take_made(off_cpu->engine.stream, &sample, &interval->cause);
}

static void take_wait(void *context, const struct sched_wait *wait)
{
	struct off_cpu *off_cpu = context;
	const struct departure *start = wait->start;
	struct interval interval;

	if (off_cpu->wall) {
		wall_wait(off_cpu->wall, wait);
		return;
	}
	if (!start || wait->task->is_idle || wait->task->tid == NO_TASK)
		return;
	if (sched_duration(&off_cpu->engine, start->time, wait->end) == NO_DURATION) {
		off_cpu->dropped++;
		return;
	}
	interval = (struct interval){ start->pid,
				      wait->task->tid,
				      start->cpu,
				      start->time,
				      .cause = cause_of_wait(off_cpu, wait),
				      .sample = wait->sample };
	interval.length = wanted_length(off_cpu, &interval.start, wait->end);
	put_interval(off_cpu, &interval);
	off_cpu->waits += !!interval.length;
	off_cpu->without_stack += interval.length && !(wait->sample && wait->sample->tail.chain);
}

static void take_turn(void *context, const struct sched_turn *turn)
{
	struct off_cpu *off_cpu = context;

	if (off_cpu->wall)
		wall_turn(off_cpu->wall, turn);
}

static void take_event(void *context, const struct sched_event *event, const struct record *sample,
		       struct sched_task *task)
{
	struct off_cpu *off_cpu = context;

	if (event->kind == SCHED_WAKEUP && off_cpu->names_wakers)
		wakers_note(&off_cpu->wakers, sample, task);
}

static int check_source(const struct off_cpu *off_cpu, struct error *err)
{
	const char *option = time_view_option(off_cpu->view);
	const char *remedy = off_cpu->wall ? WALL_REMEDY : REMEDY;

	if (off_cpu->view == TIME_WITH_WAITS)
		return 0;
	if (off_cpu->engine.source == SWITCHES_NONE)
		return fail(err, "%s needs context switches, and the recording has none; %s",
			    option, remedy);
	if (off_cpu->engine.source == SWITCHES_DEPARTURES)
		return fail(
			err,
			"%s cannot tell when tasks ran again: the recording has neither SWITCH records nor every switch of a CPU; %s",
			option, remedy);
	return 0;
}

static void start(void *context)
{
	struct off_cpu *off_cpu = context;
	const struct sched_engine *engine = &off_cpu->engine;
	struct event *clock = off_cpu->wall ? wall_start(off_cpu->wall) : NULL;
	struct event *event = engine->sampled ?: engine->events.with_switch_records;

	if (event && clock &&
	    (event_has(clock, PERF_SAMPLE_CALLCHAIN) || !event_has(event, PERF_SAMPLE_CALLCHAIN)))
		event = clock;
	off_cpu->event = event;
	if (!event || off_cpu->view == TIME_WITH_WAITS)
		return;
	free(event->name);
	event->name = xstrdup(off_cpu->wall ? "wall" : "off-cpu");
	event->attr.type = PERF_TYPE_SOFTWARE;
	event->attr.config = PERF_COUNT_SW_CONTEXT_SWITCHES;
}

static bool feed(struct stream_stage *stage, struct record *record)
{
	struct off_cpu *off_cpu = container_of(stage, struct off_cpu, stage);
	struct sched_engine *engine = &off_cpu->engine;
	struct error *failure = &engine->stream->rec.failure;

	if (!record)
		sched_start(engine);
	if (off_cpu->wall)
		wall_feed(off_cpu->wall, record);
	if (record)
		sched_feed(engine, record);
	/* The source is in doubt until the first records are in, even in a file. */
	if (engine->started && !error_is_set(failure))
		check_source(off_cpu, failure);
	if (off_cpu->is_stopped || error_is_set(failure))
		return false;
	return off_cpu->view != TIME_WITH_WAITS || !record || record->type != PERF_RECORD_SAMPLE ||
	       stream_take_made(engine->stream, record, NULL);
}

static void notice_count(struct notices *notices, u64 count, const char *what)
{
	if (count)
		notices_add(notices, "%llu %s %s", count, count == 1 ? "wait" : "waits", what);
}

void off_cpu_notices(const struct off_cpu *off_cpu, struct notices *notices)
{
	const struct sched_engine *engine = &off_cpu->engine;

	if (!engine->tells_states && off_cpu->waits)
		notices_add(
			notices,
			"this recording cannot tell preempted from blocked; add --switch-events or -e sched:sched_switch");
	if (off_cpu->names_wakers && !engine->events.has_wakeups &&
	    off_cpu->view != TIME_WITH_WAITS)
		notices_add(
			notices,
			"no waker is known, since the recording has no wake-ups; as root, " WALL_REMEDY);
	if (off_cpu->wall) {
		wall_notices(off_cpu->wall, notices);
		notice_count(notices, off_cpu->without_stack,
			     "without a stack; as root, " WALL_REMEDY);
		return;
	}
	if (engine->source < SWITCHES_SAMPLES)
		return;
	notice_count(notices, off_cpu->dropped + engine->missed_returns,
		     "dropped, where records are lost or missing");
	notice_count(notices, sched_unfinished(engine),
		     "left out, unfinished when the recording ended");
	notice_count(notices, off_cpu->without_stack, "without a stack; " REMEDY);
}

struct off_cpu *off_cpu_new(struct stream *stream, enum time_view view, struct error *err)
{
	struct off_cpu *off_cpu = xcalloc(1, sizeof(*off_cpu));
	const struct sched_observer observer = { off_cpu, start, take_turn, take_wait,
						 .event = take_event };

	off_cpu->view = view;
	off_cpu->wakers.stream = stream;
	off_cpu->wall = view == TIME_WALL ? wall_new(off_cpu) : NULL;
	sched_init(&off_cpu->engine, stream, &(struct sched_options){ .wait_stacks = true },
		   &observer);
	if (!stream->rec.is_pipe)
		sched_start(&off_cpu->engine);
	if (off_cpu->engine.started && check_source(off_cpu, err)) {
		off_cpu_free(off_cpu);
		return NULL;
	}
	off_cpu->stage.feed = feed;
	stream->stage = &off_cpu->stage;
	return off_cpu;
}

void off_cpu_name_wakers(struct off_cpu *off_cpu)
{
	off_cpu->names_wakers = true;
}

void off_cpu_free(struct off_cpu *off_cpu)
{
	if (off_cpu->wall)
		wall_free(off_cpu->wall);
	sched_free(&off_cpu->engine);
	wakers_free(&off_cpu->wakers);
	table_free(&off_cpu->verdicts);
	free(off_cpu);
}
