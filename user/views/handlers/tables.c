// SPDX-License-Identifier: GPL-2.0
/*
 * For a script that sets perf_db_export_mode. Each event, machine, thread, name, binary, symbol and
 * call path gets a number from 1, and is given to its table's handler before any row refers to it.
 */
#include "views/handlers/parts.h"

#define HOST_ROW 1 /* guests' samples count as their host's */

struct name_row {
	u64 id, since;
	const char *text;
	bool is_exec;
};

struct task_row {
	u64 id;
	s32 pid, tid;
	struct name_row *name;
	struct name_row *program; /* what it was called when its program started */
	u32 names; /* how many it has had */
};

struct symbol_key {
	const struct dso *dso;
	const struct symbol *symbol;
	const char *name; /* which is another for an inlined function */
	u64 offset; /* without one */
};

struct path_key {
	u64 parent, symbol, ip;
};

struct tables {
	bool wants_paths;
	bool marks_execs; /* some event has asked for that */
	size_t events_met;
	struct table tasks; /* by tid */
	struct interner events, binaries, symbols, paths;
	u64 machines, threads, names, name_links, samples, switches; /* rows so far */
	VEC(struct frame) frames;
	struct arena arena;
};

struct place_row {
	u64 binary, symbol, offset;
};

static bool is_on(struct handlers *h, const char *name)
{
	struct object *value = python.PyDict_GetItemString(h->globals, name);

	return value && python.PyObject_IsTrue(value) > 0;
}

void tables_begin(struct handlers *h)
{
	if (!is_on(h, "perf_db_export_mode"))
		return;
	h->tables = xcalloc(1, sizeof(*h->tables));
	h->tables->wants_paths = is_on(h, "perf_db_export_callchains");
	/* Only AUX trace has other kinds, but the databases' views join each sample with one. */
	call_handler(h, "branch_type_table", "(is)", 0, "no branch");
}

/* Sets @id to the row of @key, and returns whether that is new. */
static bool add_row(struct interner *rows, const void *key, size_t size, u64 *id)
{
	const size_t before = rows->items.n;

	*id = intern(rows, key, size) + 1ULL;
	return *id > before;
}

static struct name_row *new_name(struct tables *tables, const char *text, u64 since, bool is_exec)
{
	struct name_row *name = arena_alloc(&tables->arena, sizeof(*name));

	*name = (struct name_row){ 0, since, arena_strdup(&tables->arena, text), is_exec };
	return name;
}

static struct task_row *new_task(struct tables *tables, const struct thread *thread)
{
	struct task_row *task = arena_alloc(&tables->arena, sizeof(*task));

	task->pid = thread->pid;
	task->tid = thread->tid;
	task->name = new_name(tables, thread->comm, 0, false);
	task->program = task->name;
	table_put(&tables->tasks, (u32)thread->tid, task);
	return task;
}

static struct task_row *task_of(struct tables *tables, const struct thread *thread)
{
	return table_get(&tables->tasks, (u32)thread->tid) ?: new_task(tables, thread);
}

static void rename_task(struct tables *tables, struct task_row *task, const char *text,
			const struct record *record)
{
	const bool is_exec =
		record->type == PERF_RECORD_COMM && (record->misc & PERF_RECORD_MISC_COMM_EXEC);
	/* A program that was running when the recording began is taken to exec at its next name. */
	const bool follows_first = task->names == 1 && !task->name->since && !task->name->is_exec &&
				   task->pid == task->tid;

	task->name = new_name(tables, text, record->time, is_exec);
	if (!task->names++ || is_exec || follows_first || !tables->marks_execs)
		task->program = task->name;
}

void tables_follow(struct handlers *h, const struct record *record)
{
	const struct comm_record *named = (const void *)record->stored.header;
	const struct task_record *forked = (const void *)record->stored.header;
	const struct events *events = &h->stream->rec.events;
	const bool is_fork = record->type == PERF_RECORD_FORK;
	const struct thread *thread;
	struct task_row *task;

	if (!is_fork && record->type != PERF_RECORD_COMM)
		return;
	thread =
		machine_find_thread(&h->stream->machine, (s32)(is_fork ? forked->tid : named->tid));
	if (!thread)
		return;
	for (; h->tables->events_met < events->list.n; h->tables->events_met++)
		h->tables->marks_execs |= events->list.v[h->tables->events_met]->attr.comm_exec;
	task = is_fork ? new_task(h->tables, thread) : task_of(h->tables, thread);
	if (thread->named)
		rename_task(h->tables, task, thread->comm, record);
}

static void export_machine(struct handlers *h)
{
	if (!h->tables->machines++)
		call_handler(h, "machine_table", "(iis)", HOST_ROW, HOST_KERNEL_PID, "");
}

/* These two return whether the row is new. */
static bool export_thread(struct handlers *h, struct task_row *task, const struct task_row *leader)
{
	if (task->id)
		return false;
	task->id = ++h->tables->threads;
	call_handler(h, "thread_table", "(KiKii)", task->id, HOST_ROW, leader ? leader->id : 0,
		     task->pid, task->tid);
	return true;
}

static bool export_name(struct handlers *h, struct name_row *name, const struct task_row *task)
{
	if (name->id)
		return false;
	name->id = ++h->tables->names;
	call_handler(h, "comm_table", "(KNKLi)", name->id,
		     py_name(h, name->text, strlen(name->text)), task->id, (s64)name->since,
		     name->is_exec);
	return true;
}

static void link_name(struct handlers *h, const struct name_row *name, const struct task_row *task)
{
	call_handler(h, "comm_thread_table", "(KKK)", ++h->tables->name_links, name->id, task->id);
}

/* Sets @program to the row of its process's name, or to 0. Returns the thread's own. */
static u64 export_task(struct handlers *h, const struct thread *thread, u64 *program)
{
	const struct thread *first =
		thread->pid == -1 ? NULL : machine_find_thread(&h->stream->machine, thread->pid);
	struct task_row *task = task_of(h->tables, thread);
	struct task_row *leader = first ? task_of(h->tables, first) : NULL;

	if (leader) {
		export_thread(h, leader, leader);
		if (export_name(h, leader->program, leader))
			link_name(h, leader->program, leader);
	}
	if (export_thread(h, task, leader) && leader)
		link_name(h, leader->program, task);
	export_name(h, task->name, task);
	*program = leader ? leader->program->id : 0;
	return task->id;
}

/* An address without a symbol gets one of its own, called "unknown". */
static struct place_row export_frame(struct handlers *h, const struct frame *frame)
{
	const struct location *at = &frame->at;
	const struct symbol symbol =
		frame->symbol ? *frame->symbol : (struct symbol){ at->offset, .end = at->offset };
	const struct symbol_key key = { at->dso, frame->symbol, frame->name,
					frame->symbol ? 0 : at->offset };
	struct place_row row = {};

	if (!at->dso)
		return row;
	if (add_row(&h->tables->binaries, &at->dso, sizeof(void *), &row.binary))
		call_handler(h, "dso_table", "(KiNNN)", row.binary, HOST_ROW,
			     py_lasting_name(h, at->dso->short_name),
			     py_lasting_name(h, details_binary(&h->details, at->dso, true)),
			     py_build_id(h, at->dso));
	if (add_row(&h->tables->symbols, &key, sizeof(key), &row.symbol))
		call_handler(h, "symbol_table", "(KKLLiN)", row.symbol, row.binary,
			     (s64)symbol.start, (s64)symbol.end,
			     frame->symbol ? frame_binding(frame) : 0,
			     py_lasting_name(h, frame->name ?: "unknown"));
	row.offset = at->offset - symbol.start;
	return row;
}

static struct place_row export_place(struct handlers *h, const struct location *at)
{
	const struct frame frame = describe(h->stream->symbols, at, 0);

	return export_frame(h, &frame);
}

static void list_frames(struct handlers *h, const struct sample *sample)
{
	callchain_of(h->stream->symbols, sample, h->options.max_stack, false, &h->chain);
	h->tables->frames.n = 0;
	vec_for_each(call, &h->chain) {
		const struct location at = locate_call(sample, call);
		struct frame frame =
			describe(h->stream->symbols, &at,
				 call->unwound && h->options.inlines ? DESCRIBE_INLINES : 0);

		do {
			vec_push(&h->tables->frames, frame);
		} while (frame_step_out(&frame));
	}
}

static u64 export_path(struct handlers *h, const struct path_key *key)
{
	u64 id;

	if (add_row(&h->tables->paths, key, sizeof(*key), &id))
		call_handler(h, "call_path_table", "(KKKL)", id, key->parent, key->symbol,
			     (s64)key->ip);
	return id;
}

static u64 export_calls(struct handlers *h, const struct sample *sample)
{
	const struct tables *tables = h->tables;
	u64 path;

	if (!tables->wants_paths || !sample->record->tail.chain || h->options.hide_stacks)
		return 0;
	list_frames(h, sample);
	if (!tables->frames.n)
		return 0;
	for (size_t i = tables->frames.n; i--;)
		export_frame(h, &tables->frames.v[i]);
	path = export_path(h, &(struct path_key){});
	for (size_t i = tables->frames.n; i--;) {
		const struct frame *frame = &tables->frames.v[i];
		const u64 symbol = export_frame(h, frame).symbol;

		path = export_path(h,
				   &(struct path_key){ path, symbol, symbol ? 0 : frame->at.ip });
	}
	return path;
}

/* Databases have no unsigned numbers. */
void tables_sample(struct handlers *h, const struct sample *sample)
{
	const struct record *record = sample->record;
	const struct location at = locate_sample(sample),
			      data = locate_anywhere(sample, record->addr);
	const char *name = event_name(record->event);
	struct place_row code_row, data_row = {};
	u64 event, thread, program, path;

	if (add_row(&h->tables->events, &record->event->index, sizeof(u32), &event))
		call_handler(h, "evsel_table", "(KN)", event, py_name(h, name, strlen(name)));
	export_machine(h);
	thread = export_task(h, sample->thread, &program);
	code_row = export_place(h, &at);
	path = export_calls(h, sample);
	if (event_samples_code_address(record->event))
		data_row = export_place(h, &data);
	call_handler(h, "sample_table", "(KKiKK KKL LLi KKL LLLLL iiKiii LLi)",
		     ++h->tables->samples, event, HOST_ROW, thread, program, code_row.binary,
		     code_row.symbol, code_row.offset, record->ip, record->time, record->cpu,
		     data_row.binary, data_row.symbol, data_row.offset, record->addr,
		     record->period, weights_of(record).total, record->tail.transaction,
		     data_source_of(record), 0, 0, path, 0, 0, 0, record->id, record->stream_id,
		     weights_of(record).instruction);
}

struct switch_side {
	u64 thread, program;
	bool counts; /* it is known, and is not the idle task */
};

static struct switch_side export_side(struct handlers *h, s32 tid)
{
	const struct thread *thread = machine_find_thread(&h->stream->machine, tid);
	struct switch_side side = {};

	if (thread && thread->named) {
		side.thread = export_task(h, thread, &side.program);
		side.counts = thread->pid || thread->tid;
	}
	return side;
}

void tables_switch(struct handlers *h, const struct record *record)
{
	const bool out = record->misc & PERF_RECORD_MISC_SWITCH_OUT;
	const bool preempted = out && (record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT);
	struct switch_side sides[2]; /* the one that goes is first */

	export_machine(h);
	sides[!out] = export_side(h, record->tid);
	sides[out] = export_side(h, (s32)switch_partner(record).next_prev_tid);
	if (sides[0].counts || sides[1].counts)
		call_handler(h, "context_switch_table", "(KiLiKKKKi)", ++h->tables->switches,
			     HOST_ROW, record->time, record->cpu, sides[0].thread, sides[0].program,
			     sides[1].thread, sides[1].program, out | preempted << 1);
}

void tables_free(struct tables *tables)
{
	if (!tables)
		return;
	table_free(&tables->tasks);
	interner_free(&tables->events);
	interner_free(&tables->binaries);
	interner_free(&tables->symbols);
	interner_free(&tables->paths);
	vec_free(&tables->frames);
	arena_free(&tables->arena);
	free(tables);
}
