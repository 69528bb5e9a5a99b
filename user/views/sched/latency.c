// SPDX-License-Identifier: GPL-2.0
/* How long each task waited for a CPU once it could run. */
#include <strings.h>

#include "base/list.h"
#include "views/sched/sched.h"
#include "sched/engine.h"

#define NAME_WIDTH 24

enum latency_key {
	KEY_PID,
	KEY_AVERAGE,
	KEY_WORST,
	KEY_COUNT,
	KEY_RUNTIME,
};

struct task_delays {
	const struct sched_task *first;
	u64 runtime, count, total, worst, worst_end;
	u32 threads;
};

struct latency {
	struct sink *out;
	struct error *err;
	struct sched_engine engine;
	VEC(struct task_delays *) tasks;
	struct arena arena;
};

static int add_key(struct latency_options *options, const char *word, struct error *err)
{
	static const char *const names[] = { "pid", "avg", "max", "switch", "runtime" };

	for (size_t key = 0; key < ARRAY_SIZE(names); key++) {
		if (!strcasecmp(word, names[key]) && options->key_count < LATENCY_KEYS_MAX) {
			options->keys[options->key_count++] = key;
			return 0;
		}
	}
	return fail(
		err,
		"bad sort key '%s'; give each of avg, max, switch, runtime and pid once at most",
		word);
}

int latency_parse_keys(struct latency_options *options, const char *list, struct error *err)
{
	struct list words = {};
	int ret = 0;

	options->key_count = 0;
	list_split(&words, list, LIST_OF_WORDS);
	vec_for_each(word, &words)
		ret = ret ?: add_key(options, word->text, err);
	list_free(&words);
	return ret;
}

static struct task_delays *delays_of(struct latency *latency, struct sched_task *task)
{
	if (!task->data) {
		task->data = arena_copy(&latency->arena,
					&(struct task_delays){ .first = task, .threads = 1 },
					sizeof(struct task_delays));
		vec_push(&latency->tasks, task->data);
	}
	return task->data;
}

/* A task that never waited still counts among those of its command. */
static void take_turn(void *latency, const struct sched_turn *turn)
{
	delays_of(latency, turn->task);
}

static void take_wait(void *context, const struct sched_wait *wait)
{
	struct latency *latency = context;
	struct task_delays *task = delays_of(latency, wait->task);
	u64 delay = sched_duration(&latency->engine, wait->ready_at, wait->end);

	if (delay == NO_DURATION)
		return;
	task->count++;
	task->total += delay;
	if (delay > task->worst) {
		task->worst = delay;
		task->worst_end = wait->end;
	}
}

static void take_event(void *context, const struct sched_event *event, const struct record *sample,
		       struct sched_task *task)
{
	struct latency *latency = context;

	if (event->kind == SCHED_RUNTIME)
		delays_of(latency, task)->runtime +=
			trace_field_number(event->fields[SCHED_RUNTIME_NS], sample);
	else if (event->kind == SCHED_WAKEUP || latency->engine.options.one_cpu)
		delays_of(latency, task);
}

static void start(void *context)
{
	struct latency *latency = context;

	if (latency->engine.source != SWITCHES_TRACEPOINT)
		latency->engine.stop = fail(
			latency->err,
			"sched latency needs sched:sched_switch and wake-ups; record with --sched, or try sched timehist");
}

static u64 key_value(const struct task_delays *task, enum latency_key key)
{
	switch (key) {
	case KEY_PID:
		return (s64)task->first->tid - INT32_MIN;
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
		order = strcmp(b->first->comm, a->first->comm);
	return order ?: compare(b->first->tid, a->first->tid);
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

		if (!first || strcmp(first->first->comm, task->first->comm) != 0) {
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

static void print_task(struct sink *sink, const struct task_delays *task)
{
	struct text *out = &sink->text;
	size_t start = out->n;

	if (task->threads > 1)
		text_printf(out, "  %s:(%u) ", task->first->comm, task->threads);
	else
		text_printf(out, "  %s:%d ", task->first->comm, task->first->tid);
	sink_escape(sink, out, start);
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

void print_lost_share(struct text *out, const struct stream *stream)
{
	if (print_share(out, "lost events", stream->lost_records, stream->rec.counts[0]))
		text_printf(out, ", in %llu chunks)\n", stream->rec.counts[PERF_RECORD_LOST]);
}

static void print_flaws(struct text *out, const struct latency *latency)
{
	const struct sched_engine *engine = &latency->engine;
	const struct stream *stream = engine->stream;

	if (print_share(out, "unordered timestamps", engine->late_wakeups, engine->wakeups))
		text_puts(out, ")\n");
	print_lost_share(out, stream);
	if (print_share(out, "context switch bugs", engine->missed_switches, engine->wakeups))
		text_puts(out, stream->lost_records ? ") (due to lost events?)\n" : ")\n");
}

static void print_table(const struct latency *latency)
{
	struct text *out = &latency->out->text;
	u64 runtime = 0, count = 0;

	text_putc(out, '\n');
	print_rule(out, 139);
	text_puts(
		out,
		"  Task                  |   Runtime ms  |  Count   | Avg delay ms    | Max delay ms    "
		"| Max delay start           | Max delay end          |\n");
	print_rule(out, 139);
	vec_for_each(task, &latency->tasks) {
		if (!(*task)->count || !strcmp((*task)->first->comm, "swapper"))
			continue;
		runtime += (*task)->runtime;
		count += (*task)->count;
		print_task(latency->out, *task);
	}
	print_rule(out, 113);
	text_printf(out, "  TOTAL:                |%11.3f ms |%9llu |\n", milliseconds(runtime),
		    count);
	print_rule(out, 51);
	print_flaws(out, latency);
	text_putc(out, '\n');
}

int print_latency(struct stream *stream, struct sink *out, const struct latency_options *options,
		  struct error *err)
{
	const struct sched_options as_perf = { .trusts_tracepoint = true,
					       .one_cpu = options->one_cpu,
					       .ready_when_met = true };
	struct latency latency = { .out = out, .err = err };
	const struct sched_observer observer = {
		.context = &latency,
		.start = start,
		.turn = take_turn,
		.wait = take_wait,
		.event = take_event,
	};

	sched_init(&latency.engine, stream, &as_perf, &observer);
	sched_run(&latency.engine, false);
	if (!error_is_set(err)) {
		if (!options->by_thread)
			merge_commands(&latency);
		sort_tasks(&latency, *options);
		print_table(&latency);
	}
	sched_free(&latency.engine);
	vec_free(&latency.tasks);
	arena_free(&latency.arena);
	return error_is_set(err) ? -1 : 0;
}
