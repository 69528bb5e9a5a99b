// SPDX-License-Identifier: GPL-2.0
#include "machine/machine.h"

#include <stdio.h>

#include "machine/user-maps.h"

void process_put(struct process *process)
{
	if (!process || --process->users)
		return;
	space_release(&process->space);
	free(process);
}

void thread_put(struct thread *thread)
{
	if (!--thread->users)
		free(thread);
}

static void enter_process(struct thread *thread, struct process *process)
{
	thread->process = process;
	process->users++;
	process->living += !thread->exited;
}

static void leave_process(struct thread *thread)
{
	thread->process->living -= !thread->exited;
	process_put(thread->process);
	thread->process = NULL;
}

/* Frees @tid for another thread. */
static void vacate(struct machine *machine, s32 tid)
{
	struct thread *thread = table_remove(&machine->threads, (u32)tid);

	if (!thread)
		return;
	machine->recent = NULL;
	leave_process(thread);
	if (machine->exited == EXITED_FORGOTTEN)
		thread_put(thread);
	else
		vec_push(&machine->replaced, thread);
}

/* Without a @process, the thread starts one. */
static struct thread *add_thread(struct machine *machine, s32 pid, s32 tid, struct process *process)
{
	struct thread *thread = xcalloc(1, sizeof(*thread));

	thread->users = 1;
	thread->pid = pid;
	thread->tid = tid;
	thread->ppid = -1;
	snprintf(thread->placeholder, sizeof(thread->placeholder), ":%d", tid);
	thread->comm = thread->placeholder;
	thread->first_comm = thread->placeholder;
	enter_process(thread, process ?: xcalloc(1, sizeof(*process)));
	table_put(&machine->threads, (u32)tid, thread);
	return thread;
}

/* A process is found through its first thread. NULL if @tid is that one, or nothing is known. */
static struct process *process_around(struct machine *machine, s32 pid, s32 tid)
{
	return pid == -1 || pid == tid ? NULL : machine_thread_slow(machine, pid, pid)->process;
}

struct thread *machine_thread_slow(struct machine *machine, s32 pid, s32 tid)
{
	struct thread *thread = table_get(&machine->threads, (u32)tid);

	if (!thread) {
		thread = add_thread(machine, pid, tid, process_around(machine, pid, tid));
	} else if (thread->pid == -1) {
		struct process *process = process_around(machine, pid, tid);

		thread->pid = pid;
		if (process && process != thread->process) {
			leave_process(thread);
			enter_process(thread, process);
		}
	}
	machine->recent = thread;
	return thread;
}

void machine_name_thread(struct machine *machine, struct thread *thread, const char *comm)
{
	thread->comm = intern_string(&machine->comms, comm);
	if (!thread->named)
		thread->first_comm = thread->comm;
	thread->named = true;
}

/* What a new task gets from the one that made it. */
struct inheritance {
	const char *comm; /* NULL if that is not known */
	struct process *process;
};

/* A thread of another process has only lent its tid to the parent, whose own FORK was lost. */
static struct inheritance bequest_of(struct machine *machine, s32 pid, s32 tid)
{
	const struct thread *known = machine_find_thread(machine, tid), *parent;

	if (known && known->pid != -1 && known->pid != pid)
		vacate(machine, tid);
	parent = machine_thread(machine, pid, tid);
	parent->process->users++;
	return (struct inheritance){ parent->named ? parent->comm : NULL, parent->process };
}

/*
 * A new thread lives in its parent's process, and a new process starts as a snapshot of it. But a
 * recorder marks the tasks that it found running, and lists their maps itself.
 */
static void start_task(struct machine *machine, const struct task_record *task, bool was_running)
{
	struct inheritance from = bequest_of(machine, (s32)task->ppid, (s32)task->ptid);
	bool is_thread = task->pid == task->ppid && task->tid != task->pid;
	s32 pid = (s32)task->pid, tid = (s32)task->tid;
	struct thread *thread;

	vacate(machine, tid);
	thread = add_thread(machine, pid, tid,
			    is_thread ? from.process : process_around(machine, pid, tid));
	thread->ppid = (s32)task->ptid;
	if (from.comm)
		machine_name_thread(machine, thread, from.comm);
	if (!was_running && !thread->process->space.root) {
		space_release(&thread->process->space);
		thread->process->space = space_share(&from.process->space);
		thread->process->has_jit = from.process->has_jit;
		thread->process->is_new = true;
	}
	process_put(from.process);
}

/* The process that has lingered longest makes room, and loses its maps. */
static void linger(struct machine *machine, struct process *process)
{
	struct process **slot =
		&machine->lingering[machine->ended_processes++ % LINGERING_PROCESSES];

	process->users++;
	process->places++;
	if (*slot && !--(*slot)->places && !(*slot)->living)
		space_release(&(*slot)->space);
	process_put(*slot);
	*slot = process;
}

/* A process is found through its first thread, so that stays while any other lives. */
static void note_exit(struct machine *machine, struct thread *thread)
{
	const u32 place = machine->exit_count++ % LINGERING_THREADS;
	const struct thread *oldest;

	vec_extend(&machine->exits, place + 1);
	oldest = machine_find_thread(machine, machine->exits.v[place]);
	if (oldest && oldest != thread && oldest->exited && oldest->exit_place == place &&
	    (oldest->tid != oldest->pid || !oldest->process->living))
		vacate(machine, oldest->tid);
	thread->exit_place = place;
	machine->exits.v[place] = thread->tid;
}

void machine_sweep(struct machine *machine, const struct table *wanted)
{
	size_t kept = 0;

	vec_for_each(thread, &machine->replaced) {
		if (table_get(wanted, (uintptr_t)*thread))
			machine->replaced.v[kept++] = *thread;
		else
			thread_put(*thread);
	}
	machine->replaced.n = kept;
}

static void want_perf_map(struct table *wanted, const struct dso *dso)
{
	if (dso && dso->kind == DSO_JIT)
		table_put(wanted, (uintptr_t)dso, (void *)dso);
}

static void want_perf_maps(struct table *wanted, const struct process *process)
{
	want_perf_map(wanted, process->perf_map);
	space_for_each(map, &process->space)
		want_perf_map(wanted, map->dso);
}

void machine_sweep_perf_maps(struct machine *machine, struct table *wanted,
			     void (*release)(void *context, const struct dso *dso), void *context)
{
	struct dsos *dsos = &machine->dsos;
	size_t kept = 0;

	table_for_each(slot, &machine->threads) {
		const struct process *process = ((const struct thread *)slot->value)->process;

		if (!table_put(wanted, (uintptr_t)process, slot->value))
			want_perf_maps(wanted, process);
	}
	/* A parent's is older than its child's. */
	for (size_t i = dsos->passing.n; i--;) {
		if (table_get(wanted, (uintptr_t)dsos->passing.v[i]))
			want_perf_map(wanted, dsos->passing.v[i]->forked_from);
	}
	vec_for_each(dso, &dsos->passing) {
		if (table_get(wanted, (uintptr_t)*dso)) {
			dsos->passing.v[kept++] = *dso;
			continue;
		}
		release(context, *dso);
		free(*dso);
	}
	dsos->passing.n = kept;
}

static void end_task(struct machine *machine, s32 tid)
{
	struct thread *thread = table_get(&machine->threads, (u32)tid);

	if (machine->exited == EXITED_FORGOTTEN) {
		vacate(machine, tid);
	} else if (thread && !thread->exited) {
		thread->exited = true;
		if (!--thread->process->living && machine->exited != EXITED_KEPT_WITH_MAPS)
			linger(machine, thread->process);
		if (machine->exited == EXITED_SET_ASIDE)
			note_exit(machine, thread);
	}
}

/*
 * Only a task that runs can map or rename. If its tid has exited, another thread of its process has
 * called exec and taken that over, or the tid is in use again and the FORK was lost.
 */
static struct thread *running_thread(struct machine *machine, u32 pid, u32 tid)
{
	struct thread *thread = machine_thread(machine, (s32)pid, (s32)tid);

	thread->process->living += thread->exited;
	thread->exited = false;
	return thread;
}

static void apply_mmap(struct machine *machine, const struct record *record)
{
	struct mapping mapping = mapping_of(record->stored.header);

	if (mode_is_guest(record->cpumode))
		return;
	if (record->cpumode == PERF_RECORD_MISC_KERNEL)
		kernel_add_map(&machine->kernel, &machine->dsos, machine->rec, mapping.map,
			       mapping.name, &mapping.id);
	else
		user_add_map(machine, running_thread(machine, mapping.pid, mapping.tid), &mapping,
			     record->time);
}

static void apply_comm(struct machine *machine, const struct comm_record *comm)
{
	struct thread *thread = running_thread(machine, comm->pid, comm->tid);

	machine_name_thread(machine, thread, comm->comm);
	if (!(comm->header.misc & PERF_RECORD_MISC_COMM_EXEC))
		return;
	/* As in perf, maps stay until others cover them. */
	space_cut_generated(&thread->process->space, 0, UINT64_MAX);
	thread->process->has_jit = false;
	thread->process->perf_map = NULL;
	thread->process->is_new = true;
	thread->process->execs++;
}

static void apply_namespaces(struct machine *machine, const struct namespaces_record *record)
{
	struct thread *thread = machine_thread(machine, (s32)record->pid, (s32)record->tid);

	if (record->count > CGROUP_NS_INDEX)
		thread->cgroup_namespace = record->links[CGROUP_NS_INDEX];
}

static void take_build_ids(struct machine *machine)
{
	while (machine->build_ids_seen < machine->rec->build_ids.n)
		dsos_add_build_id(&machine->dsos,
				  &machine->rec->build_ids.v[machine->build_ids_seen++]);
}

void machine_apply(struct machine *machine, const struct record *record)
{
	const void *body = record->stored.header;
	const struct cgroup_record *cgroup = body;
	const struct task_record *task = body;

	switch (record->type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		apply_mmap(machine, record);
		break;
	case PERF_RECORD_COMM:
		apply_comm(machine, body);
		break;
	case PERF_RECORD_FORK:
		start_task(machine, task, record->misc & PERF_RECORD_MISC_FORK_EXEC);
		break;
	case PERF_RECORD_EXIT:
		end_task(machine, (s32)task->tid);
		break;
	case PERF_RECORD_NAMESPACES:
		apply_namespaces(machine, body);
		break;
	case PERF_RECORD_KSYMBOL:
		kernel_apply_ksymbol(&machine->kernel, &machine->dsos, body);
		break;
	case PERF_RECORD_CGROUP:
		if (!table_get(&machine->cgroups, cgroup->id))
			table_put(&machine->cgroups, cgroup->id,
				  arena_strdup(&machine->dsos.arena, cgroup->path));
		break;
	case RECORD_BUILD_ID:
	case RECORD_FEATURE:
		take_build_ids(machine);
		break;
	default:
		break;
	}
	machine->revisions += dsos_seal(&machine->dsos);
}

void machine_init(struct machine *machine, const struct recording *rec, enum exited exited)
{
	*machine = (struct machine){ .rec = rec, .exited = exited };

	machine_name_thread(machine, machine_thread(machine, 0, 0), "swapper");
	take_build_ids(machine);
}

void machine_free(struct machine *machine)
{
	table_for_each(slot, &machine->threads) {
		leave_process(slot->value);
		free(slot->value);
	}
	vec_for_each(thread, &machine->replaced)
		free(*thread);
	for (size_t i = 0; i < LINGERING_PROCESSES; i++)
		process_put(machine->lingering[i]);
	table_free(&machine->threads);
	table_free(&machine->cgroups);
	vec_free(&machine->replaced);
	vec_free(&machine->exits);
	kernel_free(&machine->kernel);
	dsos_free(&machine->dsos);
	interner_free(&machine->comms);
}
