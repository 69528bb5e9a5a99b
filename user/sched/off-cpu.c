// SPDX-License-Identifier: GPL-2.0
#include "sched/off-cpu.h"

#include <fnmatch.h>

#include "sched/engine.h"

#define REMEDY "record with -g -e cs -c 1 --switch-events"

struct off_cpu {
	struct stream_stage stage;
	struct sched_engine engine;
	struct event *event; /* a recorded one, taken over */
	struct table verdicts; /* from a kernel address to a bool: whether it is plumbing */
	struct record sample;
	bool has_sample;
	u64 waits, dropped, without_stack;
};

/* The way into the scheduler and, for a task that is preempted on its way out, into the kernel. */
static const char *const plumbing[] = {
	"schedule",
	"schedule_timeout*",
	"schedule_hrtimeout*",
	"schedule_preempt_disabled",
	"schedule_rtlock",
	"__schedule*",
	"io_schedule*",
	"*preempt_schedule*",
	"rt_mutex_schedule",
	"*_cond_resched",
	"context_switch",
	"*_task_switch*",
	"*perf_event_task_sched_out",
	"*trace*_sched_switch",
	"*exit_to_user*",
	"irqentry_exit*",
	"do_notify_resume",
	"do_work_pending",
	"*sysvec_*",
	"*common_interrupt",
	"asm_exc_*",
	"retint_*",
	"do_syscall_64",
	"entry_SYSCALL*",
	"el0_*",
	"el0t_*",
	"el1_interrupt",
	"el1h_*",
};

static bool names_plumbing(struct stream *stream, u64 ip)
{
	const char *name = stream_describe_kernel(stream, ip).name;

	for (size_t i = 0; name && i < ARRAY_SIZE(plumbing); i++) {
		if (!fnmatch(plumbing[i], name, 0))
			return true;
	}
	return false;
}

static bool is_plumbing(struct off_cpu *off_cpu, u64 ip)
{
	static bool answers[] = { false, true };
	bool *verdict = table_get(&off_cpu->verdicts, ip);

	if (!verdict) {
		verdict = &answers[names_plumbing(off_cpu->engine.stream, ip)];
		table_put(&off_cpu->verdicts, ip, verdict);
	}
	return *verdict;
}

/* Makes the innermost frame that is not plumbing, or else the last, the sample's own. */
static void skip_plumbing(struct off_cpu *off_cpu, struct record *sample)
{
	u64 *chain = (u64 *)sample->tail.chain, context = 0, kept_context = 0;
	size_t kept = 0;

	for (size_t i = 0; i < sample->tail.chain_len; i++) {
		if (chain[i] >= PERF_CONTEXT_MAX) {
			context = chain[i];
			continue;
		}
		kept = i;
		kept_context = context;
		if (context != PERF_CONTEXT_KERNEL || !is_plumbing(off_cpu, chain[i]))
			break;
	}
	if (kept_context != PERF_CONTEXT_KERNEL && kept_context != PERF_CONTEXT_USER)
		return;
	sample->ip = chain[kept];
	sample->cpumode =
		kept_context == PERF_CONTEXT_USER ? PERF_RECORD_MISC_USER : PERF_RECORD_MISC_KERNEL;
	chain[kept - 1] = kept_context;
	sample->tail.chain += kept - 1;
	sample->tail.chain_len -= kept - 1;
}

/* The part of a wait that --time asks for; its start moves to the first such moment. */
static u64 wanted_length(const struct time_ranges *ranges, u64 *start, u64 end)
{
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

static struct wait_cause cause_of(const struct departure *departure)
{
	static const char unknown[] = "unknown", blocked[] = "blocked", preempted[] = "preempted";

	if (departure->state == STATE_RUNNABLE)
		return (struct wait_cause){ preempted, departure->next_comm };
	return (struct wait_cause){ .state =
					    departure->state == STATE_UNKNOWN ? unknown : blocked };
}

static void take_wait(void *context, const struct sched_wait *wait)
{
	struct off_cpu *off_cpu = context;
	const struct departure *start = wait->start;
	struct record *sample = &off_cpu->sample;

	if (!start || wait->task->is_idle || wait->task->tid == NO_TASK)
		return;
	if (sched_duration(&off_cpu->engine, start->time, wait->end) == NO_DURATION) {
		off_cpu->dropped++;
		return;
	}
	if (wait->sample)
		*sample = *wait->sample;
	else
		*sample = (struct record){ .type = PERF_RECORD_SAMPLE, .pid = start->pid };
	/* A task that was reaped while it still ran has no ids in its samples. */
	if (!wait->sample || sample->tid == NO_TASK)
		sample->tid = wait->task->tid;
	sample->event = off_cpu->event;
	sample->cpu = start->cpu;
	sample->time = start->time;
	sample->period = wanted_length(filter_times(off_cpu->engine.stream->filter), &sample->time,
				       wait->end);
	if (!sample->period)
		return;
	sample->tail.read.words = NULL;
	sample->tail.raw = NULL;
	skip_plumbing(off_cpu, sample);
	off_cpu->stage.wait = cause_of(start);
	off_cpu->has_sample = true;
	off_cpu->waits++;
	off_cpu->without_stack += !sample->tail.chain;
}

static int check_source(const struct sched_engine *engine, struct error *err)
{
	if (engine->source == SWITCHES_NONE)
		return fail(
			err,
			"--off-cpu needs context switches, and the recording has none; " REMEDY);
	if (engine->source == SWITCHES_DEPARTURES)
		return fail(
			err,
			"--off-cpu cannot tell when tasks ran again: the recording has neither SWITCH records nor every switch of a CPU; " REMEDY);
	return 0;
}

static void start(void *context)
{
	struct off_cpu *off_cpu = context;
	const struct sched_engine *engine = &off_cpu->engine;
	struct event *event = engine->sampled ?: engine->events.with_switch_records;

	if (!event)
		return;
	free(event->name);
	event->name = xstrdup("off-cpu");
	event->attr.type = PERF_TYPE_SOFTWARE;
	event->attr.config = PERF_COUNT_SW_CONTEXT_SWITCHES;
	off_cpu->event = event;
}

static struct record *feed(struct stream_stage *stage, const struct record *record)
{
	struct off_cpu *off_cpu = container_of(stage, struct off_cpu, stage);
	struct sched_engine *engine = &off_cpu->engine;
	struct error *failure = &engine->stream->rec.failure;

	off_cpu->has_sample = false;
	if (record)
		sched_feed(engine, record);
	else
		sched_start(engine);
	/* The source is in doubt until the first records are in, even in a file. */
	if (engine->started && !error_is_set(failure))
		check_source(engine, failure);
	return off_cpu->has_sample ? &off_cpu->sample : NULL;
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
	notice_count(notices, off_cpu->dropped + engine->missed_returns,
		     "dropped, where records are lost or missing");
	notice_count(notices, sched_unfinished(engine),
		     "left out, unfinished when the recording ended");
	notice_count(notices, off_cpu->without_stack, "without a stack; " REMEDY);
}

struct off_cpu *off_cpu_new(struct stream *stream, struct error *err)
{
	struct off_cpu *off_cpu = xcalloc(1, sizeof(*off_cpu));
	const struct sched_observer observer = { .context = off_cpu,
						 .start = start,
						 .wait = take_wait };

	sched_init(&off_cpu->engine, stream, &(struct sched_options){ .wait_stacks = true },
		   &observer);
	if (!stream->rec.is_pipe)
		sched_start(&off_cpu->engine);
	if (off_cpu->engine.started && check_source(&off_cpu->engine, err)) {
		off_cpu_free(off_cpu);
		return NULL;
	}
	off_cpu->stage.feed = feed;
	stream->stage = &off_cpu->stage;
	return off_cpu;
}

void off_cpu_free(struct off_cpu *off_cpu)
{
	sched_free(&off_cpu->engine);
	table_free(&off_cpu->verdicts);
	free(off_cpu);
}
