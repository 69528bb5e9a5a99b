// SPDX-License-Identifier: GPL-2.0
/* How long each task waited for a CPU once it could run. */
#include "views/sched/sched.h"
#include "sched/events.h"

#define NAME_WIDTH 24

enum latency_key {
	KEY_PID,
	KEY_AVERAGE,
	KEY_WORST,
	KEY_COUNT,
	KEY_RUNTIME,
};

struct task_delays {
	const struct thread *thread;
	enum {
		ASLEEP,
		READY,
		RUNNING
	} state;
	u64 left_at, ready_at;
	u64 runtime, count, total, worst, worst_end;
	u32 threads;
};

struct latency {
	struct session *session;
	const struct latency_options *options;
	struct sched_events events;
	bool started;
	VEC(struct task_delays *) tasks;
	VEC(u64) running; /* by CPU: its task's id plus one, or 0 */
	struct arena arena;
	u64 wakeups, late_wakeups, surprises;
};

int latency_parse_keys(struct latency_options *options, const char *list, struct error *err)
{
	static const char *const names[] = { "pid", "avg", "max", "switch", "runtime" };

	for (options->key_count = 0; *(list += strspn(list, ", ")); list += strcspn(list, ", ")) {
		size_t len = strcspn(list, ", "), key = 0;

		while (key < ARRAY_SIZE(names) &&
		       (strlen(names[key]) != len || !starts_with(list, names[key])))
			key++;
		if (key == ARRAY_SIZE(names) || options->key_count == LATENCY_KEYS_MAX)
			return fail(
				err,
				"bad sort key '%.*s'; give each of avg, max, switch, runtime and pid once at most",
				(int)len, list);
		options->keys[options->key_count++] = key;
	}
	return 0;
}

static void leave(struct task_delays *task, bool runnable, u64 time)
{
	task->state = runnable ? READY : ASLEEP;
	task->left_at = time;
	task->ready_at = time;
}

/* A task that is new to us counts as having left at @time. */
static struct task_delays *task_of(struct latency *latency, s32 tid, bool runnable, u64 time)
{
	struct thread *thread = machine_thread(&latency->session->machine, -1, tid);
	struct task_delays *task = thread->private;

	if (task)
		return task;
	task = arena_alloc(&latency->arena, sizeof(*task));
	task->thread = thread;
	task->threads = 1;
	leave(task, runnable, time);
	thread->private = task;
	vec_push(&latency->tasks, task);
	return task;
}

static void arrive(struct task_delays *task, u64 time)
{
	u64 delay = time - task->ready_at;

	if (task->state != READY)
		return;
	task->state = RUNNING;
	if (time < task->ready_at)
		return;
	task->count++;
	task->total += delay;
	if (delay > task->worst) {
		task->worst = delay;
		task->worst_end = time;
	}
}

static void take_switch(struct latency *latency, const struct sched_event *event,
			const struct record *sample)
{
	s32 prev = sched_number(event, sample, SCHED_PREV_PID),
	    next = sched_number(event, sample, SCHED_NEXT_PID);
	size_t slot = sched_cpu(sample) + 1;

	vec_extend(&latency->running, slot + 1);
	latency->surprises +=
		latency->running.v[slot] && latency->running.v[slot] != (u32)prev + 1ULL;
	latency->running.v[slot] = (u32)next + 1ULL;
	leave(task_of(latency, prev, false, 0), sched_state(event, sample) == STATE_RUNNABLE,
	      sample->time);
	arrive(task_of(latency, next, true, sample->time), sample->time);
}

static void take_wakeup(struct latency *latency, struct task_delays *task, u64 time)
{
	/* A task can be woken before it has gone to sleep. */
	if (task->state != ASLEEP && !latency->options->one_cpu)
		return;
	latency->wakeups++;
	if (time < task->left_at) {
		latency->late_wakeups++;
		return;
	}
	task->state = READY;
	task->ready_at = time;
}

static void take_sample(struct latency *latency, const struct sched_event *event,
			const struct record *sample)
{
	s32 tid = sched_number(event, sample, SCHED_PID);
	struct task_delays *task;

	if (event->kind == SCHED_SWITCH) {
		take_switch(latency, event, sample);
	} else if (event->kind == SCHED_WAKEUP) {
		take_wakeup(latency, task_of(latency, tid, false, sample->time), sample->time);
	} else if (event->kind == SCHED_RUNTIME) {
		task = task_of(latency, tid, true, sample->time);
		task->runtime += trace_field_number(event->fields[SCHED_RUNTIME_NS], sample);
	} else if (event->kind == SCHED_MIGRATION && latency->options->one_cpu) {
		task = task_of(latency, tid, true, sample->time);
		task->left_at = sample->time;
		task->ready_at = sample->time;
		latency->wakeups++;
	}
}

static int start(struct latency *latency, struct error *err)
{
	if (latency->started)
		return 0;
	latency->started = true;
	sched_events_init(&latency->events, &latency->session->rec);
	if (!latency->events.tracepoint)
		return fail(
			err,
			"sched latency needs sched:sched_switch and wake-ups; record with --sched, or try sched timehist");
	return 0;
}

static u64 key_value(const struct task_delays *task, enum latency_key key)
{
	switch (key) {
	case KEY_PID:
		return (s64)task->thread->tid - INT32_MIN;
	case KEY_AVERAGE:
		return task->count ? task->total / task->count : 0;
	case KEY_WORST:
		return task->worst;
	case KEY_COUNT:
		return task->count;
	default:
		return task->runtime;
	}
}

/* Descending: by the keys, if any, then by command, unless threads stay apart, then by tid. */
static int order_tasks(const void *left, const void *right, void *context)
{
	const struct task_delays *a = *(struct task_delays *const *)left,
				 *b = *(struct task_delays *const *)right;
	const struct latency_options *options = context;
	int order = 0;

	for (size_t i = 0; !order && i < options->key_count; i++)
		order = compare(key_value(b, options->keys[i]), key_value(a, options->keys[i]));
	if (!order && !options->by_thread)
		order = strcmp(b->thread->comm, a->thread->comm);
	return order ?: compare(b->thread->tid, a->thread->tid);
}

static void sort_tasks(struct latency *latency, struct latency_options options)
{
	sort_stable(latency->tasks.v, latency->tasks.n, sizeof(struct task_delays *), order_tasks,
		    &options);
}

static void merge_commands(struct latency *latency)
{
	struct task_delays *first = NULL;
	size_t kept = 0;

	sort_tasks(latency, (struct latency_options){});
	vec_for_each(item, &latency->tasks) {
		const struct task_delays *task = *item;

		if (!first || strcmp(first->thread->comm, task->thread->comm) != 0) {
			first = *item;
			latency->tasks.v[kept++] = first;
			continue;
		}
		first->threads++;
		first->runtime += task->runtime;
		first->count += task->count;
		first->total += task->total;
		if (task->worst > first->worst) {
			first->worst = task->worst;
			first->worst_end = task->worst_end;
		}
	}
	latency->tasks.n = kept;
}

static double milliseconds(u64 time)
{
	return (double)time / NSEC_PER_MSEC;
}

static void print_moment(struct text *out, const char *label, u64 time)
{
	text_printf(out, " | max %s: %5llu.%06llu s", label, time / NSEC_PER_SEC,
		    time % NSEC_PER_SEC / NSEC_PER_USEC);
}

static void print_task(struct text *out, const struct task_delays *task)
{
	size_t start = out->n;

	if (task->threads > 1)
		text_printf(out, "  %s:(%u) ", task->thread->comm, task->threads);
	else
		text_printf(out, "  %s:%d ", task->thread->comm, task->thread->tid);
	text_repeat(out, ' ', NAME_WIDTH - (int)(out->n - start));
	text_printf(out, "|%11.3f ms |%9llu | avg:%8.3f ms | max:%8.3f ms",
		    milliseconds(task->runtime), task->count,
		    milliseconds(key_value(task, KEY_AVERAGE)), milliseconds(task->worst));
	print_moment(out, "start", task->worst_end - task->worst);
	print_moment(out, "end", task->worst_end);
	text_putc(out, '\n');
}

static void print_rule(struct text *out, int width)
{
	text_putc(out, ' ');
	text_repeat(out, '-', width);
	text_putc(out, '\n');
}

/* Leaves the line open, inside the brackets. */
static bool print_share(struct text *out, const char *what, u64 part, u64 whole)
{
	if (part && whole)
		text_printf(out, "  INFO: %.3f%% %s (%llu out of %llu",
			    (double)part / (double)whole * 100, what, part, whole);
	return part && whole;
}

static void print_flaws(struct text *out, const struct latency *latency)
{
	const struct session *session = latency->session;

	if (print_share(out, "unordered timestamps", latency->late_wakeups, latency->wakeups))
		text_puts(out, ")\n");
	if (print_share(out, "lost events", session->lost_records, session->rec.counts[0]))
		text_printf(out, ", in %llu chunks)\n", session->rec.counts[PERF_RECORD_LOST]);
	if (print_share(out, "context switch bugs", latency->surprises, latency->wakeups))
		text_puts(out, session->lost_records ? ") (due to lost events?)\n" : ")\n");
}

static void print_table(const struct latency *latency)
{
	struct text *out = &latency->session->out.text;
	u64 runtime = 0, count = 0;

	text_putc(out, '\n');
	print_rule(out, 139);
	text_puts(
		out,
		"  Task                  |   Runtime ms  |  Count   | Avg delay ms    | Max delay ms    "
		"| Max delay start           | Max delay end          |\n");
	print_rule(out, 139);
	vec_for_each(task, &latency->tasks) {
		if (!(*task)->count || !strcmp((*task)->thread->comm, "swapper"))
			continue;
		runtime += (*task)->runtime;
		count += (*task)->count;
		print_task(out, *task);
	}
	print_rule(out, 113);
	text_printf(out, "  TOTAL:                |%11.3f ms |%9llu |\n", milliseconds(runtime),
		    count);
	print_rule(out, 51);
	print_flaws(out, latency);
	text_putc(out, '\n');
}

int print_latency(struct session *session, const struct latency_options *options, struct error *err)
{
	struct latency latency = { .session = session, .options = options };
	const struct record *sample;

	while ((sample = session_next_sample(session)) && !start(&latency, err)) {
		const struct sched_event *event = sched_event_of(&latency.events, sample);

		if (event)
			take_sample(&latency, event, sample);
	}
	if (!start(&latency, err) && !error_is_set(err)) {
		if (!options->by_thread)
			merge_commands(&latency);
		sort_tasks(&latency, *options);
		print_table(&latency);
	}
	vec_free(&latency.events.list);
	vec_free(&latency.tasks);
	vec_free(&latency.running);
	arena_free(&latency.arena);
	return error_is_set(err) ? -1 : 0;
}
