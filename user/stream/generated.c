// SPDX-License-Identifier: GPL-2.0
#include "stream/generated.h"

#include <sys/mman.h>
#include <time.h>

#include "base/heap.h"
#include "machine/user-maps.h"
#include "symbols/jit/dump-files.h"
#include "symbols/jit/perf-map.h"

/* A jitdump whose first event is further than this from its announcement has another clock. */
#define SAME_CLOCK (NSEC_PER_SEC * 24 * 60 * 60)

/* A jitdump on its way into a process. */
struct dump_feed {
	struct dump_file *file;
	struct process *process;
	u32 execs; /* of the process, when it announced the file */
	s32 pid;
	enum {
		TIMES_UNUSABLE,
		TIMES_IN_NS,
		TIMES_IN_CYCLES,
	} comparable; /* which kind of times can be compared with the recording's */
	u64 announced; /* 0 if that was before the recording */
	const struct dso *reused;

	VEC(struct timed_event {
		struct jit_event event;
		const struct dso *dso;
	})
	events;
	size_t applied;
};

void generated_init(struct generated *generated)
{
	*generated = (struct generated){ .quiet_until = UINT64_MAX };
}

void generated_free(struct generated *generated)
{
	vec_for_each(feed, &generated->feeds) {
		process_put((*feed)->process);
		vec_free(&(*feed)->events);
		free(*feed);
	}
	vec_free(&generated->feeds);
	vec_free(&generated->heap);
	table_free(&generated->by_dso);
}

static bool is_over(const struct dump_feed *feed)
{
	return !feed->process->living || feed->process->execs != feed->execs;
}

/* The map has no dso for a move of code that is not known. */
static struct map map_of(const struct space *space, const struct jit_event *event,
			 const struct dso *dso)
{
	struct map map = { .start = event->address,
			   .end = event->address + event->size,
			   .pgoff = event->from,
			   .dso = dso,
			   .prot = PROT_READ | PROT_EXEC };
	const struct map *old;

	if (!event->is_move)
		return map;
	old = map_tree_find(space->generated, event->from);
	map.dso = old ? old->dso : NULL;
	map.pgoff = old ? map_offset(old, event->from) : 0;
	map.end = map.start + min(event->size, old ? old->end - event->from : 0);
	return map;
}

static void apply(struct space *space, const struct timed_event *timed)
{
	const struct jit_event *event = &timed->event;
	struct map map = map_of(space, event, timed->dso);

	if (event->is_move)
		space_cut_generated(space, event->address, event->address + event->size);
	space_overlay_generated(space, &map);
}

static const char *name_in(const struct map *map)
{
	const struct jit_code *code =
		map->dso->dump ? jitdump_code_at(map->dso->dump, map->pgoff) : NULL;

	return code ? code->name : NULL;
}

static bool is_repeat(const struct map *old, const struct map *new)
{
	const char *name = name_in(old), *new_name = name_in(new);

	if (!name || !new_name)
		return false;
	return old->start == new->start && old->end == new->end && !strcmp(name, new_name);
}

/* Without times, nothing tells which of an address's functions a sample is in. */
static void apply_untimed(struct dump_feed *feed, const struct jit_event *event,
			  const struct dso *dso)
{
	struct space *space = &feed->process->space;
	struct map map = map_of(space, event, dso), reused = { .identity = true };
	const struct map *old = space_next_generated(space, map.start);

	if (!map.dso || (old && is_repeat(old, &map)))
		return;
	reused.start = old ? max(old->start, map.start) : 0;
	for (; old && old->start < map.end; old = space_next_generated(space, old->end))
		reused.end = min(old->end, map.end);
	reused.dso = feed->reused;
	reused.prot = map.prot;
	space_overlay_generated(space, &map);
	space_overlay_generated(space, &reused);
}

static u64 next_time(const struct dump_feed *feed)
{
	return feed->events.v[feed->applied].event.time;
}

static bool is_sooner(struct dump_feed *const *a, struct dump_feed *const *b)
{
	return next_time(*a) < next_time(*b);
}

static void note_quiet_time(struct generated *generated)
{
	generated->quiet_until =
		generated->heap.n ? max(next_time(generated->heap.v[0]), 1ULL) - 1 : UINT64_MAX;
}

static void enqueue(struct generated *generated, struct dump_feed *feed)
{
	heap_push(&generated->heap, feed, is_sooner);
	note_quiet_time(generated);
}

void generated_catch_up(struct generated *generated, u64 time)
{
	while (time != UINT64_MAX && generated->heap.n && next_time(generated->heap.v[0]) <= time) {
		struct dump_feed *feed = generated->heap.v[0];

		if (!is_over(feed))
			apply(&feed->process->space, &feed->events.v[feed->applied++]);
		if (is_over(feed) || feed->applied == feed->events.n) {
			vec_free(&feed->events);
			feed->applied = 0;
			generated->heap.v[0] = generated->heap.v[--generated->heap.n];
		}
		heap_settle(&generated->heap, is_sooner);
	}
	note_quiet_time(generated);
}

static void take_clock(struct cycle_clock *clock, const struct perf_event_header *header)
{
	struct cursor c = cursor_over(header + 1, header->size - sizeof(*header), false);

	clock->shift = cursor_u64(&c) % 64;
	clock->multiplier = cursor_u64(&c);
	clock->zero = cursor_u64(&c);
	clock->base = cursor_u64(&c);
	clock->mask = cursor_u64(&c);
	cursor_u8(&c);
	if (!cursor_u8(&c))
		clock->mask = 0;
}

static u64 time_of(const struct generated *generated, const struct jitdump *dump, u64 stamp)
{
	const struct cycle_clock *clock = &generated->clock;

	if (!dump->header.counts_cycles)
		return stamp;
	if (clock->mask)
		stamp = clock->base + ((stamp - clock->base) & clock->mask);
	/* In two parts, as the product would not fit. */
	return clock->zero + (stamp >> clock->shift) * clock->multiplier +
	       ((stamp & (BIT_ULL(clock->shift) - 1)) * clock->multiplier >> clock->shift);
}

static bool has_our_clock(const struct generated *generated, const struct dump_feed *feed,
			  const struct jitdump *dump)
{
	u64 first = time_of(generated, dump, dump->events.v[0].time);

	if (feed->comparable != (dump->header.counts_cycles ? TIMES_IN_CYCLES : TIMES_IN_NS))
		return false;
	return !feed->announced ||
	       max(first, feed->announced) - min(first, feed->announced) < SAME_CLOCK;
}

static struct dso *add_dso(struct machine *machine, const struct dump_feed *feed,
			   const struct jitdump *dump)
{
	struct dso *dso = dsos_add(&machine->dsos, feed->file->dso->name, DSO_JITDUMP);

	dso->short_name = dsos_jit_label(&machine->dsos, feed->pid);
	dso->first_map = feed->file->dso->first_map;
	dso->dump = dump;
	dso->is_mapped = true;
	if (dump)
		dso->largest_code.end = dump->used;
	return dso;
}

static int by_time(const void *a, const void *b, void *context __maybe_unused)
{
	return compare(((const struct timed_event *)a)->event.time,
		       ((const struct timed_event *)b)->event.time);
}

static void read_more(struct generated *generated, struct machine *machine, struct symbols *symbols,
		      struct dump_feed *feed)
{
	const struct jitdump *dump = dump_file_read(symbols, feed->file);
	size_t known = feed->events.n;
	const struct dso *dso;

	if (!dump)
		return;
	dso = add_dso(machine, feed, dump);
	if (feed->file->parts.n == 1 && !has_our_clock(generated, feed, dump))
		feed->reused = add_dso(machine, feed, NULL);
	vec_for_each(event, &dump->events) {
		struct timed_event timed = { *event, dso };

		timed.event.time = time_of(generated, dump, event->time);
		if (feed->reused)
			apply_untimed(feed, event, dso);
		else
			vec_push(&feed->events, timed);
	}
	if (feed->reused)
		return;
	sort_stable(feed->events.v + known, feed->events.n - known, sizeof(*feed->events.v),
		    by_time, NULL);
	if (!known)
		enqueue(generated, feed);
}

static void take_dump(struct generated *generated, struct machine *machine, struct symbols *symbols,
		      const struct thread *thread, const struct dso *dso,
		      const struct record *record)
{
	const struct perf_event_attr *attr = &record->event->attr;
	struct dump_feed *feed = table_get(&generated->by_dso, dso->index);

	/* A dump is one process's, which writes it anew if it calls exec. */
	if (feed && (feed->process != thread->process || feed->execs == thread->process->execs))
		return;
	feed = xcalloc(1, sizeof(*feed));
	table_put(&generated->by_dso, dso->index, feed);
	feed->file = dump_file_open(symbols, dso);
	feed->process = thread->process;
	feed->execs = thread->process->execs;
	feed->pid = thread->pid;
	feed->process->users++;
	feed->announced = record->time == UINT64_MAX ? 0 : record->time;
	if (event_has(record->event, PERF_SAMPLE_TIME) && attr->use_clockid)
		feed->comparable = attr->clockid == CLOCK_MONOTONIC ? TIMES_IN_NS : TIMES_UNUSABLE;
	else if (event_has(record->event, PERF_SAMPLE_TIME) && generated->clock.multiplier)
		feed->comparable = TIMES_IN_CYCLES;
	vec_push(&generated->feeds, feed);
	read_more(generated, machine, symbols, feed);
}

static void follow_map(struct generated *generated, struct machine *machine,
		       struct symbols *symbols, const struct record *record)
{
	struct mapping mapping = mapping_of(record->stored.header);
	s32 dump_pid = mapping_jitdump_pid(&mapping);
	const struct thread *thread;
	const struct map *map;
	const struct dso *dso;

	if (!dump_pid && !mapping_may_be_generated(&mapping))
		return;
	thread = machine_find_thread(machine, (s32)mapping.tid);
	map = thread ? map_tree_find(thread->process->space.root, mapping.map.start) : NULL;
	dso = map ? map_dso(map) : NULL;
	if (!dso || dso->kind != DSO_USER || strcmp(dso->name, mapping.name) != 0)
		return;
	/* A worker that was found running has its parent's dump mapped, but not the later code. */
	if (dump_pid && (record->time || dump_pid != thread->ppid || dump_pid == 1))
		take_dump(generated, machine, symbols, thread, dso, record);
	else if (!dump_pid && !dso->build_id.size && !dso->note &&
		 perf_map_exists(symbols, thread->pid))
		user_add_generated(machine, thread, mapping.map, record->time);
}

static void follow_fork(struct machine *machine, const struct symbols *symbols,
			const struct record *record)
{
	const struct task_record *task = (const void *)record->stored.header;
	const struct thread *child = machine_find_thread(machine, (s32)task->tid);

	if (child && task->pid == task->tid && child->process->has_jit &&
	    perf_map_exists(symbols, child->pid))
		user_adopt_generated(machine, child, record->time);
}

void generated_follow(struct generated *generated, struct machine *machine, struct symbols *symbols,
		      const struct record *record)
{
	switch (record->type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		follow_map(generated, machine, symbols, record);
		break;
	case PERF_RECORD_FORK:
		follow_fork(machine, symbols, record);
		break;
	case RECORD_TIME_CONV:
		take_clock(&generated->clock, record->stored.header);
		break;
	case RECORD_FINISHED_ROUND:
		vec_for_each(feed, &generated->feeds) {
			if (machine->rec->is_live && !is_over(*feed))
				read_more(generated, machine, symbols, *feed);
		}
		break;
	default:
		break;
	}
}
