// SPDX-License-Identifier: GPL-2.0
#include "machine/machine.h"

#include <stdio.h>
#include <sys/mman.h>

static void process_put(struct process *process)
{
	if (!process || --process->users)
		return;
	space_release(&process->space);
	free(process);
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
		free(thread);
	else
		vec_push(&machine->replaced, thread);
}

/* Without a @process, the thread starts one. */
static struct thread *add_thread(struct machine *machine, s32 pid, s32 tid, struct process *process)
{
	struct thread *thread = xcalloc(1, sizeof(*thread));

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

static void name_thread(struct machine *machine, struct thread *thread, const char *comm)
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
		name_thread(machine, thread, from.comm);
	if (!was_running && !thread->process->space.root)
		thread->process->space = space_share(&from.process->space);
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

static void end_task(struct machine *machine, s32 tid)
{
	struct thread *thread = table_get(&machine->threads, (u32)tid);

	if (machine->exited == EXITED_FORGOTTEN) {
		vacate(machine, tid);
	} else if (thread && !thread->exited) {
		thread->exited = true;
		if (!--thread->process->living && machine->exited == EXITED_KEPT)
			linger(machine, thread->process);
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

static bool has_no_file(const char *name, u32 flags)
{
	return !strcmp(name, "//anon") || !strcmp(name, "[heap]") ||
	       starts_with(name, "/dev/zero") || starts_with(name, "/anon_hugepage") ||
	       starts_with(name, "[stack") || starts_with(name, "/SYSV") || (flags & MAP_HUGETLB);
}

static struct dso *user_dso(struct machine *machine, const struct thread *thread, struct map *map,
			    const char *name, const struct dso_identity *identity)
{
	enum dso_kind kind = DSO_USER;
	struct dso *dso;
	char jit[32];

	if (!strcmp(name, "[vdso]")) {
		kind = DSO_VDSO;
		map->pgoff = 0;
		identity = NULL;
	} else if (has_no_file(name, map->flags)) {
		map->identity = true;
		kind = map->prot & PROT_EXEC ? DSO_JIT : DSO_ANON;
	}
	if (kind == DSO_JIT) {
		snprintf(jit, sizeof(jit), "/tmp/perf-%d.map", thread->pid);
		name = jit;
	}
	dso = dsos_get(&machine->dsos, name, identity);
	if (dso->latest->kind == DSO_USER && !dso->latest->is_mapped)
		dso->latest->kind = kind;
	return dso;
}

static void note_mapping(struct dso *dso, const struct map *map)
{
	dso->is_mapped = true;
	if ((map->prot & PROT_EXEC) &&
	    map->end - map->start > dso->largest_code.end - dso->largest_code.start) {
		dso->largest_code.start = map->start;
		dso->largest_code.end = map->end;
		dso->largest_code.pgoff = map->identity ? map->start : map->pgoff;
	}
}

static void apply_mmap(struct machine *machine, const struct record *record)
{
	const struct mmap_record *old = (const void *)record->stored.header;
	const struct mmap2_record *new = (const void *)old;
	struct map map = { .start = old->start, .pgoff = old->pgoff };
	const char *name = old->filename;
	struct dso_identity identity = {};
	struct build_id id = {};
	struct thread *thread;
	struct dso *dso;

	map.end = old->start + min(old->len, UINT64_MAX - old->start);
	map.prot = record->misc & PERF_RECORD_MISC_MMAP_DATA ? 0 : PROT_EXEC;
	if (record->type == PERF_RECORD_MMAP2) {
		name = new->filename;
		map.prot = new->prot;
		map.flags = new->flags;
		/* A build id lies over these fields, and tells files apart as well as they do. */
		identity =
			(struct dso_identity){ new->maj, new->min, new->ino, new->ino_generation };
		if (record->misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
			id.size = min_t(u8, new->build_id_size, BUILD_ID_MAX);
			memcpy(id.bytes, new->build_id, id.size);
		}
	}
	if (record->cpumode == PERF_RECORD_MISC_KERNEL ||
	    record->cpumode == PERF_RECORD_MISC_GUEST_KERNEL) {
		kernel_add_map(&machine->kernel, &machine->dsos, machine->rec, map, name, &id);
		return;
	}
	thread = running_thread(machine, old->pid, old->tid);
	dso = user_dso(machine, thread, &map, name, &identity);
	dso_set_build_id(&machine->dsos, dso, &id);
	note_mapping(dso->latest, &map);
	map.dso = dso;
	space_overlay(&thread->process->space, &map);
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
	const struct namespaces_record *namespaces = body;
	const struct cgroup_record *cgroup = body;
	const struct comm_record *comm = body;
	const struct task_record *task = body;

	switch (record->type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		apply_mmap(machine, record);
		break;
	case PERF_RECORD_COMM:
		name_thread(machine, running_thread(machine, comm->pid, comm->tid), comm->comm);
		break;
	case PERF_RECORD_FORK:
		start_task(machine, task, record->misc & PERF_RECORD_MISC_FORK_EXEC);
		break;
	case PERF_RECORD_EXIT:
		end_task(machine, (s32)task->tid);
		break;
	case PERF_RECORD_NAMESPACES:
		machine_thread(machine, (s32)namespaces->pid, (s32)namespaces->tid);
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

	name_thread(machine, machine_thread(machine, 0, 0), "swapper");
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
	kernel_free(&machine->kernel);
	dsos_free(&machine->dsos);
	interner_free(&machine->comms);
}
