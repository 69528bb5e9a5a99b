// SPDX-License-Identifier: GPL-2.0
/* "sched map": a line for each switch, with a column for each CPU and two letters for each task. */
#include "views/sched/sched.h"

#include "sched/tasks.h"

#define LETTERS 26
#define DIGITS	10

struct nickname {
	char text[3];
	const char *announced; /* the command that it was last said to stand for */
	bool is_coloured;
};

struct cpu_map {
	struct sink *out;
	struct error *err;
	const struct map_options *options;
	struct numbers cpus, coloured_cpus, coloured_tids;
	struct interner names;
	struct sched_engine engine;
	VEC(const struct nickname *) running; /* by CPU */
	VEC(s32) columns; /* the CPUs, with --compact */
	u32 nicknames;
	struct arena arena;
};

static bool is_listed(const struct numbers *numbers, s32 number)
{
	return numbers->n && !numbers_reject(numbers, number);
}

static bool is_wanted(const struct cpu_map *map, const struct sched_task *task)
{
	if (!map->options->fuzzy || !map->options->names)
		return !map->options->names || names_have(&map->names, task->comm);
	vec_for_each(name, &map->names.items) {
		if (strstr(task->comm, name->key))
			return true;
	}
	return false;
}

static struct nickname *nickname_of(struct cpu_map *map, struct sched_task *task)
{
	struct nickname *nickname = task->data;

	if (nickname)
		return nickname;
	nickname = arena_alloc(&map->arena, sizeof(*nickname));
	nickname->is_coloured = is_listed(&map->coloured_tids, task->tid);
	if (task->tid && is_wanted(map, task)) {
		nickname->text[0] = (char)('A' + map->nicknames % LETTERS);
		nickname->text[1] = (char)('0' + map->nicknames++ / LETTERS % DIGITS);
	} else {
		nickname->text[0] = task->tid ? '-' : '.';
		nickname->text[1] = ' ';
	}
	task->data = nickname;
	return nickname;
}

static void put_coloured(struct sink *out, const char *text, bool is_coloured, enum colour colour)
{
	if (is_coloured)
		sink_colour(out, colour);
	text_puts(&out->text, text);
	if (is_coloured)
		sink_colour(out, COLOUR_RESET);
}

/* With @has_left, the switching CPU shows that a wanted task is gone, and not who came. */
static void put_cpus(struct cpu_map *map, const struct departure *end, bool has_left)
{
	size_t count = map->options->compact ? map->columns.n : map->running.n;
	struct text *text = &map->out->text;

	text_puts(text, "  ");
	for (size_t i = 0; i < count; i++) {
		s32 cpu = map->options->compact ? map->columns.v[i] : (s32)i;
		const struct nickname *running = map->running.v[cpu];
		bool switches = cpu == end->cpu;

		put_coloured(map->out, switches ? "*" : " ",
			     switches && is_listed(&map->coloured_cpus, cpu), COLOUR_ON_RED);
		if (running && !(switches && has_left))
			put_coloured(map->out, running->text, running->is_coloured, COLOUR_BLUE);
		else
			text_puts(text, running ? "- " : "  ");
		text_putc(text, ' ');
	}
	text_printf(text, "  %5llu.%06llu secs ", end->time / NSEC_PER_SEC,
		    end->time % NSEC_PER_SEC / NSEC_PER_USEC);
}

static void put_legend(struct cpu_map *map, struct nickname *nickname,
		       const struct sched_task *task)
{
	struct sink *out = map->out;

	if (nickname->announced == task->comm && !(map->options->verbose && task->tid))
		return;
	nickname->announced = task->comm;
	if (nickname->is_coloured)
		sink_colour(out, COLOUR_BLUE);
	text_printf(&out->text, "%s => ", nickname->text);
	sink_put_name(out, &out->text, task->comm);
	text_printf(&out->text, ":%d", task->tid);
	if (nickname->is_coloured)
		sink_colour(out, COLOUR_RESET);
}

static void take_turn(void *context, const struct sched_turn *turn)
{
	struct cpu_map *map = context;
	const struct departure *end = turn->end;
	struct sched_task *next = sched_task(&map->engine, end->next_tid);
	const struct sched_task *previous = sched_task(&map->engine, turn->task->tid);
	struct text *text = &map->out->text;
	bool is_new_cpu;

	if (end->cpu < 0)
		return;
	vec_extend(&map->running, (size_t)end->cpu + 1);
	is_new_cpu = !map->running.v[end->cpu];
	if (is_new_cpu)
		vec_push(&map->columns, end->cpu);
	map->running.v[end->cpu] = nickname_of(map, next);
	if (numbers_reject(&map->cpus, end->cpu))
		return;
	if (is_wanted(map, next)) {
		put_cpus(map, end, false);
		put_legend(map, next->data, next);
		if (map->options->compact && is_new_cpu)
			text_printf(text, " (CPU %d)", end->cpu);
		text_putc(text, '\n');
	}
	if (map->options->names && is_wanted(map, previous) && previous->data) {
		put_cpus(map, end, true);
		text_putc(text, '\n');
	}
	map->engine.stop = !sink_drain(map->out);
}

static void start(void *context)
{
	struct cpu_map *map = context;

	vec_extend(&map->running,
		   min_t(u32, map->engine.stream->rec.cpus_available, SCHED_CPUS_MAX));
	if (map->engine.source != SWITCHES_TRACEPOINT)
		map->engine.stop =
			fail(map->err, "sched map needs sched:sched_switch; record with --sched");
}

int print_map(struct stream *stream, struct sink *out, const struct map_options *options,
	      struct error *err)
{
	static const struct sched_options as_perf = { .trusts_tracepoint = true };
	struct cpu_map map = { .out = out, .err = err, .options = options };
	const struct sched_observer observer = { .context = &map,
						 .start = start,
						 .turn = take_turn };

	if (!numbers_parse(&map.cpus, "--cpus", options->cpus, err) &&
	    !numbers_parse(&map.coloured_cpus, "--color-cpus", options->coloured_cpus, err) &&
	    !numbers_parse(&map.coloured_tids, "--color-pids", options->coloured_tids, err) &&
	    !names_parse(&map.names, options->names, err)) {
		sched_init(&map.engine, stream, &as_perf, &observer);
		sched_run(&map.engine, false);
		sched_free(&map.engine);
		print_lost_share(&out->text, stream);
	}
	vec_free(&map.cpus);
	vec_free(&map.coloured_cpus);
	vec_free(&map.coloured_tids);
	vec_free(&map.running);
	vec_free(&map.columns);
	interner_free(&map.names);
	arena_free(&map.arena);
	return error_is_set(err) ? -1 : 0;
}
