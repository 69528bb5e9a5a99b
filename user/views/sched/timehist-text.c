// SPDX-License-Identifier: GPL-2.0
/* The lines and the summary of "sched timehist". */
#include <math.h>
#include <stdio.h>

#include "views/sched/timehist.h"

#define NAME_SIZE	 32
#define NEXT_SIZE	 30
#define PRIORITY_WIDTH	 8
#define DURATION_WIDTH	 6 /* of the milliseconds */
#define DECIMALS_WIDTH	 4
#define SUMMARY_WIDTH	 117
#define STACK_RULE_WIDTH 50
#define UNKNOWN		 "unknown"
/* perf reads two more frames than it is asked for, expecting to leave out two of these. */
#define SPARE_FRAMES 2

static const char *const scheduler_names[] = { "schedule", "__schedule", "preempt_schedule" };

/*
 * @align is 1 for the right, -1 for the left and 0 for none. A long name widens the column for
 * good.
 */
static void put_name(struct timehist *history, const struct sched_task *task, int align)
{
	char name[NAME_SIZE + 2 * PUT_NUMBER_MAX + sizeof("[/]")];
	const char *comm = task->is_idle ? "<idle>" : task->comm;
	char *at = put_bytes(name, comm, strnlen(comm, NAME_SIZE));
	size_t start = history->out->n;
	int len;

	if (task->pid) {
		at = put_s64(put_literal(at, "["), task->tid, 0);
		if (task->pid != task->tid)
			at = put_s64(put_literal(at, "/"), task->pid, 0);
		at = put_literal(at, "]");
	}
	len = min((int)(at - name), NAME_SIZE - 1);
	name[len] = '\0';
	history->name_width = max(history->name_width, len);
	text_pad(history->out, name, align * history->name_width);
	sink_escape(history->sink, history->out, start);
}

static void put_duration(struct text *out, u64 time, int width)
{
	char *at = text_room(out, 2 * PUT_NUMBER_MAX + width);

	if (time == NO_DURATION) {
		text_pad(out, UNKNOWN, width + DECIMALS_WIDTH);
	} else {
		at = put_literal(put_u64(at, time / NSEC_PER_MSEC, width), ".");
		text_end(out, put_u64_zeros(at, time % NSEC_PER_MSEC / NSEC_PER_USEC, 3));
	}
	text_putc(out, ' ');
}

static void put_time(struct text *out, u64 time)
{
	char *at = put_u64(text_room(out, 3 * (size_t)PUT_NUMBER_MAX), time / NSEC_PER_SEC, 8);

	at = put_u64_zeros(put_literal(at, "."), time % NSEC_PER_SEC / NSEC_PER_USEC, 6);
	text_end(out, put_literal(at, " "));
}

/* The columns up to the task's name. @mark shows the CPU in the map, which @margin surrounds. */
static void put_start(struct timehist *history, u64 time, s32 cpu, char mark, int margin,
		      const struct sched_task *task)
{
	struct text *out = history->out;

	put_time(out, time);
	if (cpu < 0)
		text_puts(out, "[????] ");
	else
		text_end(out,
			 put_literal(put_u64_zeros(put_literal(text_room(out, PUT_NUMBER_MAX), "["),
						   cpu, 4),
				     "] "));
	if (history->options.cpu_map) {
		size_t map = out->n + margin;

		text_repeat(out, ' ', timehist_last_cpu(history) + 1 + 2 * margin);
		if (cpu >= 0 && cpu <= timehist_last_cpu(history))
			out->v[map + cpu] = mark;
	}
	text_putc(out, ' ');
	put_name(history, task, -1);
	text_putc(out, ' ');
}

static void put_cell(struct text *out, const char *const rows[2], int row, int gap, int width)
{
	text_repeat(out, ' ', gap);
	if (row < 2)
		text_pad(out, rows[row], width);
	else
		text_repeat(out, '-', abs(width));
}

static void put_header_row(struct timehist *history, int row)
{
	static const char *const durations[] = { "wait time", "sch delay", "run time" };
	struct text *out = history->out;

	put_cell(out, (const char *[]){ "time", "" }, row, 0, 15);
	put_cell(out, (const char *[]){ "cpu", "" }, row, 1, 6);
	if (history->options.cpu_map) {
		text_puts(out, "  ");
		for (s32 cpu = 0; cpu <= timehist_last_cpu(history); cpu++)
			text_putc(out, row ? " -"[row - 1] : "0123456789abcdef"[cpu % 16]);
	}
	put_cell(out, (const char *[]){ "task name", "[tid/pid]" }, row, 2, -history->name_width);
	if (history->options.priority)
		put_cell(out, (const char *[]){ "prio", "" }, row, 2, -PRIORITY_WIDTH);
	for (size_t i = 0; i < ARRAY_SIZE(durations); i++)
		put_cell(out, (const char *[]){ durations[i], "(msec)" }, row, 2, 9);
	if (history->options.state)
		put_cell(out, (const char *[]){ "state", "" }, row, 2, 5);
	text_putc(out, '\n');
}

void timehist_print_header(struct timehist *history)
{
	for (int row = 0; row < 3; row++)
		put_header_row(history, row);
}

static void put_priority(struct text *out, const struct sched_turn *turn)
{
	s32 earlier = turn->task->priority;
	char cell[2 * PUT_NUMBER_MAX];

	if (earlier != NO_PRIORITY && earlier != turn->end->priority)
		snprintf(cell, sizeof(cell), "%d->%d", earlier, turn->end->priority);
	else
		snprintf(cell, sizeof(cell), "%d", turn->end->priority);
	text_printf(out, " %-*s ", PRIORITY_WIDTH, cell);
}

static void put_next(struct timehist *history, const struct departure *departure)
{
	struct text *out = history->out;
	size_t start;

	text_putc(out, ' ');
	start = out->n;
	if (departure->next_comm)
		text_printf(out, "next: %s[%d]", departure->next_comm, departure->next_tid);
	else
		text_puts(out, "next: " UNKNOWN);
	out->n = min(out->n, start + NEXT_SIZE - 1);
	text_repeat(out, ' ', history->name_width - (int)(out->n - start));
	sink_escape(history->sink, out, start);
}

static bool is_scheduler(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(scheduler_names); i++) {
		if (!strcmp(name, scheduler_names[i]))
			return true;
	}
	return false;
}

void timehist_put_calls(struct timehist *history, struct text *out, const struct sched_turn *turn,
			const char *unknown)
{
	const struct machine *machine = &history->stream->machine;
	/* The thread itself may have been reaped. */
	const struct thread *leader =
		machine_find_thread(machine, turn->end->pid) ?: machine_find_thread(machine, 0);
	struct symbols *symbols = history->stream->symbols;
	const char *separator = "";
	struct sample sample;

	if (!turn->sample || !leader)
		return;
	sample_init(&sample, machine, leader, turn->sample);
	callchain_of(symbols, &sample, history->options.max_stack + SPARE_FRAMES, false,
		     &history->chain);
	vec_for_each(call, &history->chain) {
		struct location at = locate_call(&sample, call);
		const char *name = describe(symbols, &at, 0).name ?: unknown;

		if (name && is_scheduler(name))
			continue;
		text_puts(out, separator);
		if (name)
			sink_put_name(history->sink, out, name);
		else
			text_printf(out, "%#llx", at.ip);
		separator = " <- ";
	}
}

static void put_stack(struct timehist *history, const struct sched_turn *turn)
{
	struct text *out = history->out;
	size_t start;

	text_puts(out, "   ");
	start = out->n;
	timehist_put_calls(history, out, turn, "[unknown]");
	out->n -= out->n == start;
}

void timehist_print_turn(struct timehist *history, const struct sched_turn *turn,
			 const struct turn_times *times)
{
	const struct timehist_options *options = &history->options;
	const struct departure *departure = turn->end;
	bool is_idle = !turn->task->tid;
	struct text *out = history->out;

	put_start(history, times->end, departure->cpu, is_idle ? 'i' : 's', 1, turn->task);
	if (options->priority)
		put_priority(out, turn);
	put_duration(out, times->waited, DURATION_WIDTH);
	put_duration(out, times->delayed, DURATION_WIDTH);
	put_duration(out, times->ran, DURATION_WIDTH);
	if (options->state)
		text_printf(out, " %5c ", is_idle ? 'I' : departure->state);
	if (options->next)
		put_next(history, departure);
	else if (options->wakeups)
		text_repeat(out, ' ', history->name_width + 2);
	if (options->stacks && !is_idle)
		put_stack(history, turn);
	text_putc(out, '\n');
}

/* In place of the three durations. */
static void put_action(struct timehist *history, const char *action, const struct sched_task *task)
{
	text_repeat(history->out, ' ', 3 * (DURATION_WIDTH + DECIMALS_WIDTH + 1) + 1);
	text_puts(history->out, action);
	put_name(history, task, 0);
}

void timehist_print_wakeup(struct timehist *history, const struct record *sample,
			   const struct sched_task *waker, const struct sched_task *woken)
{
	put_start(history, sample->time, sched_cpu(sample), ' ', 1, waker);
	put_action(history, "awakened: ", woken);
	text_putc(history->out, '\n');
}

void timehist_print_migration(struct timehist *history, const struct record *sample,
			      const struct sched_task *mover, const struct sched_task *moved)
{
	const struct sched_event *event = sched_event_of(&history->engine.events, sample);

	put_start(history, sample->time, sched_cpu(sample), 'm', 2, mover);
	put_action(history, "migrated: ", moved);
	text_printf(history->out, " cpu %d => %d\n", sched_number(event, sample, SCHED_ORIG_CPU),
		    sched_number(event, sample, SCHED_DEST_CPU));
}

void timehist_print_loss(struct timehist *history, const struct record *record)
{
	const struct lost_record *lost = (const void *)record->stored.header;

	put_time(history->out, record->time);
	text_printf(history->out, "lost %llu events on cpu %d\n", lost->lost, record->cpu);
}

static void put_durations(struct text *out, const u64 *times, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		text_puts(out, i ? " " : "");
		put_duration(out, times[i], DURATION_WIDTH);
	}
}

static void put_runs(struct text *out, const struct task_history *task)
{
	u64 mean = task->mean < (double)NO_DURATION ? (u64)task->mean : task->longest;
	const u64 known[] = { task->shortest, mean, task->longest };
	static const u64 unknown[] = { NO_DURATION, NO_DURATION, NO_DURATION };
	double runs = (double)task->runs;
	float error = 0;

	/* The standard error of the mean, as a share of it. */
	if (task->runs > 1 && task->mean)
		error = (float)(100 * sqrt(task->squares / (runs - 1) / runs) / task->mean);
	put_durations(out, task->runs ? known : unknown, ARRAY_SIZE(known));
	text_printf(out, "  %5.2f   %5llu", error, task->migrations);
}

static void put_waits(const struct timehist *history, const struct task_history *task)
{
	const struct sched_engine *engine = &history->engine;
	bool full = history->from_tracepoint, split = full || engine->tells_states;
	/* Short of sched_switch, sleep includes I/O. */
	const u64 times[] = { split ? task->slept : NO_DURATION,
			      full ? task->waited_for_io : NO_DURATION,
			      split ? task->preempted : NO_DURATION,
			      full || engine->events.has_wakeups ? task->delayed : NO_DURATION };

	put_durations(history->out, times, ARRAY_SIZE(times));
}

static int order_by_tid(const void *left, const void *right, void *context __maybe_unused)
{
	const struct task_history *a = *(struct task_history *const *)left,
				  *b = *(struct task_history *const *)right;

	return compare((u32)a->task->tid, (u32)b->task->tid);
}

struct totals {
	u64 tasks, switches, ran;
};

/* As in perf, a summary from sched_switch lacks the tasks that have exited. */
static bool is_listed(const struct timehist *history, const struct task_history *totals)
{
	return totals->departures && !timehist_rejects(history, totals->task) &&
	       !(history->from_tracepoint && totals->task->has_ended);
}

static struct totals put_tasks(struct timehist *history)
{
	struct text *out = history->out;
	struct totals totals = {};

	sort_stable(history->tasks.v, history->tasks.n, sizeof(*history->tasks.v), order_by_tid,
		    NULL);
	vec_for_each(item, &history->tasks) {
		const struct task_history *task = *item;

		if (!is_listed(history, task))
			continue;
		put_name(history, task->task, 1);
		text_printf(out, "   %5d  %9llu ", task->task->ppid, task->departures);
		put_duration(out, task->runs ? task->ran : NO_DURATION, 8);
		if (history->options.state && !history->options.idle)
			put_waits(history, task);
		else
			put_runs(out, task);
		text_putc(out, '\n');
		totals.tasks++;
		totals.switches += task->departures;
		totals.ran += task->ran;
	}

	return totals;
}

/* Returns the number of switches from an idle task. */
static u64 put_idle_times(struct timehist *history, u64 span)
{
	struct text *out = history->out;
	u64 switches = 0;

	text_puts(out, "\nIdle stats:\n");
	for (s32 cpu = 0; (size_t)cpu + 1 < history->cpus.n; cpu++) {
		const struct task_history *idle = &history->cpus.v[cpu + 1].idle;

		if (!history->cpus.v[cpu + 1].exists ||
		    filter_skips_cpu(history->stream->filter, cpu))
			continue;
		switches += idle->departures;
		text_printf(out, "    CPU %2d idle ", cpu);
		if (!idle->runs) {
			text_puts(out, history->from_tracepoint ? "entire time window\n" :
								  "time " UNKNOWN "\n");
			continue;
		}
		text_puts(out, "for ");
		put_duration(out, idle->ran, DURATION_WIDTH);
		text_printf(out, " msec  (%6.2f%%)\n",
			    span ? 100.0 * (double)idle->ran / (double)span : 0);
	}
	return switches;
}

static int order_by_time(const void *left, const void *right)
{
	const struct idle_time *a = left, *b = right;

	return compare(b->time, a->time) ?: compare(a->stack, b->stack);
}

static void put_idle_stacks(struct timehist *history)
{
	struct text *out = history->out;

	text_puts(out, "\nIdle stats by callchain:\n");
	for (size_t i = 1; i < history->cpus.n; i++) {
		struct cpu_history *cpu = &history->cpus.v[i];

		if (!cpu->exists)
			continue;
		text_printf(out, "  CPU %2zu:", i - 1);
		put_duration(out, cpu->idle.ran, DURATION_WIDTH);
		text_puts(
			out,
			" msec\n  Idle time (msec)     Count  Callchains\n  ----------------  --------  ");
		text_repeat(out, '-', STACK_RULE_WIDTH);
		text_putc(out, '\n');
		vec_sort(&cpu->by_stack, order_by_time);
		for (size_t k = 0; k < cpu->by_stack.n && cpu->by_stack.v[k].time; k++) {
			const struct idle_time *idle = &cpu->by_stack.v[k];

			text_puts(out, "  ");
			put_duration(out, idle->time, 12);
			text_printf(out, " %8llu  %s\n", idle->turns,
				    (const char *)cpu->stacks.items.v[idle->stack].key);
		}
		text_putc(out, '\n');
	}
}

static void put_summary_titles(const struct timehist *history)
{
	const char *
		kind = "Runtime",
	       *columns =
		       " sched-in     run-time    min-run     avg-run     max-run  stddev  migrations";

	if (history->options.idle) {
		kind = "Idle-time";
		columns =
			"sched-out    idle-time   min-idle    avg-idle    max-idle  stddev  migrations";
	} else if (history->options.state) {
		kind = "Wait-time";
		columns = " sched-in     run-time      sleep      iowait     preempt       delay";
	}
	text_printf(history->out, "\n%s summary\n%*s  parent  %s\n", kind, history->name_width,
		    "comm", columns);
}

void timehist_print_summary(struct timehist *history)
{
	u64 span = history->seen.end - history->seen.start;
	bool waits = history->options.state && !history->options.idle;
	struct text *out = history->out;
	struct totals totals;

	put_summary_titles(history);
	text_printf(
		out,
		"%*s            (count)       (msec)     (msec)      (msec)      (msec)       %s\n",
		history->name_width, "", waits ? "(msec)" : "%");
	text_repeat(out, '-', SUMMARY_WIDTH);
	text_putc(out, '\n');
	totals = put_tasks(history);
	if (!totals.tasks)
		text_puts(out, "<no still running tasks>\n");
	/* The idle tasks may be among those that were skipped. */
	if (history->skipped_any && !history->options.idle)
		return;
	totals.switches += put_idle_times(history, span);
	if (history->options.idle && history->options.stacks)
		put_idle_stacks(history);
	text_printf(
		out,
		"\n    Total number of unique tasks: %llu\nTotal number of context switches: %llu\n",
		totals.tasks, totals.switches);
	text_puts(out, "           Total run time (msec): ");
	put_duration(out, totals.ran, 2);
	text_puts(out, "\n    Total scheduling time (msec): ");
	put_duration(out, span, 2);
	text_printf(out, " (x %d)\n", timehist_last_cpu(history));
}
