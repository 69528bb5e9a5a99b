// SPDX-License-Identifier: GPL-2.0
#include "sched/off-cpu.h"

#include <fnmatch.h>

#include "profile/session.h"
#include "sched/switches.h"

#define REMEDY "record with -g -e cs -c 1 --switch-events"

struct off_cpu {
	struct session *session;
	struct switches switches;
	struct event *event; /* a recorded one, taken over */
	struct table verdicts; /* from a kernel address to a bool: whether it is plumbing */
	struct record sample, *pending;
	struct wait_cause cause;
	u64 waits, without_stack;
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

static bool names_plumbing(struct session *session, u64 ip)
{
	struct kernel_symbol symbol;

	if (!session_kernel_symbol(session, ip, &symbol))
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(plumbing); i++) {
		if (!fnmatch(plumbing[i], symbol.name, 0))
			return true;
	}
	return false;
}

static bool is_plumbing(struct off_cpu *off_cpu, u64 ip)
{
	static bool answers[] = { false, true };
	bool *verdict = table_get(&off_cpu->verdicts, ip);

	if (!verdict) {
		verdict = &answers[names_plumbing(off_cpu->session, ip)];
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

static bool make_sample(struct off_cpu *off_cpu, const struct switch_step *step,
			const struct record *record)
{
	const struct departure *departure = step->wait.from;
	struct record *sample = &off_cpu->sample;

	if (step->wait.sample)
		*sample = *step->wait.sample;
	else
		*sample = (struct record){ .stored = record->stored,
					   .type = PERF_RECORD_SAMPLE,
					   .pid = departure->pid };
	/* A task that was reaped while it still ran has no ids in its samples. */
	if (!step->wait.sample || sample->tid == NO_TASK)
		sample->tid = departure->tid;
	sample->event = off_cpu->event;
	sample->cpu = departure->cpu;
	sample->time = departure->time;
	sample->period = wanted_length(filter_times(off_cpu->session->filter), &sample->time,
				       step->wait.time);
	if (!sample->period)
		return false;
	sample->tail.read.words = NULL;
	sample->tail.raw = NULL;
	skip_plumbing(off_cpu, sample);
	off_cpu->cause = cause_of(departure);
	off_cpu->waits++;
	off_cpu->without_stack += !sample->tail.chain;
	return true;
}

static int check_source(const struct switches *switches, struct error *err)
{
	if (switches->source == SWITCHES_NONE)
		return fail(
			err,
			"--off-cpu needs context switches, and the recording has none; " REMEDY);
	if (switches->source == SWITCHES_DEPARTURES)
		return fail(
			err,
			"--off-cpu cannot tell when tasks ran again: the recording has neither SWITCH records nor every switch of a CPU; " REMEDY);
	return 0;
}

static int start(struct off_cpu *off_cpu, struct error *err)
{
	struct switches *switches = &off_cpu->switches;
	struct event *event;

	switches_start(switches);
	if (check_source(switches, err))
		return -1;
	event = switches->sampled ?: switches->events.with_switch_records;
	free(event->name);
	event->name = xstrdup("off-cpu");
	event->attr.type = PERF_TYPE_SOFTWARE;
	event->attr.config = PERF_COUNT_SW_CONTEXT_SWITCHES;
	off_cpu->event = event;
	return 0;
}

/* The source is in doubt until the first records are in, even in a file. */
static bool source_serves(struct off_cpu *off_cpu)
{
	struct error *failure = &off_cpu->session->rec.failure;

	if (error_is_set(failure))
		return false;
	return off_cpu->event ? !check_source(&off_cpu->switches, failure) :
				!start(off_cpu, failure);
}

struct record *off_cpu_next(struct off_cpu *off_cpu)
{
	struct record *record = off_cpu->pending;

	off_cpu->pending = NULL;
	if (record)
		return record;
	while ((record = timeline_next(&off_cpu->session->timeline))) {
		struct switch_step step = switches_feed(&off_cpu->switches, record);
		bool is_sample = record->type == PERF_RECORD_SAMPLE;

		if (off_cpu->switches.started && !source_serves(off_cpu))
			return NULL;
		if (step.wait.from && make_sample(off_cpu, &step, record)) {
			off_cpu->pending = is_sample ? NULL : record;
			return &off_cpu->sample;
		}
		if (!is_sample)
			return record;
	}
	source_serves(off_cpu);
	return NULL;
}

struct wait_cause off_cpu_cause(const struct off_cpu *off_cpu)
{
	return off_cpu->cause;
}

static void notice_count(void (*notice)(const char *line), u64 count, const char *what)
{
	char *line = xasprintf("%llu %s %s", count, count == 1 ? "wait" : "waits", what);

	if (count)
		notice(line);
	free(line);
}

void off_cpu_notices(const struct off_cpu *off_cpu, void (*notice)(const char *line))
{
	const struct switches *switches = &off_cpu->switches;

	if (!switches->tells_states && off_cpu->waits)
		notice("this recording cannot tell preempted from blocked; add --switch-events or -e sched:sched_switch");
	notice_count(notice, switches->dropped, "dropped, where records are lost or missing");
	notice_count(notice, switches_unfinished(switches),
		     "left out, unfinished when the recording ended");
	notice_count(notice, off_cpu->without_stack, "without a stack; " REMEDY);
}

struct off_cpu *off_cpu_new(struct session *session, struct error *err)
{
	struct off_cpu *off_cpu = xcalloc(1, sizeof(*off_cpu));

	off_cpu->session = session;
	switches_init(&off_cpu->switches, &session->machine, &session->timeline);
	if (session->rec.is_pipe || !start(off_cpu, err))
		return off_cpu;
	off_cpu_free(off_cpu);
	return NULL;
}

void off_cpu_free(struct off_cpu *off_cpu)
{
	switches_free(&off_cpu->switches);
	table_free(&off_cpu->verdicts);
	free(off_cpu);
}
