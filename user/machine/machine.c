// SPDX-License-Identifier: GPL-2.0
#include "machine/machine.h"

#include <stdio.h>
#include <sys/mman.h>

#include "base/sink.h"

/*
 * Each fork copies its parent's maps, so a small file could otherwise ask for any amount of memory.
 */
#define MAPS_ALLOWED		(4 << 20)
#define MAPS_ALLOWED_PER_RECORD 16

static void thread_free(struct thread *thread)
{
	space_put(thread->space);
	free(thread);
}

static void remove_thread(struct machine *machine, struct thread *thread)
{
	table_remove(&machine->threads, (u32)thread->tid);
	machine->recent = NULL;
	if (!machine->keep_threads) {
		thread_free(thread);
		return;
	}
	space_put(thread->space);
	thread->space = NULL;
	vec_push(&machine->replaced, thread);
}

static void join_process(struct machine *machine, struct thread *thread, s32 pid)
{
	struct space *space;

	thread->pid = pid;
	if (pid == -1 || pid == thread->tid)
		return;
	space = machine_thread_slow(machine, pid, pid)->space;
	space->users++;
	space_put(thread->space);
	thread->space = space;
}

struct thread *machine_find_thread(struct machine *machine, s32 pid, s32 tid)
{
	struct thread *thread = table_get(&machine->threads, (u32)tid);

	if (thread && thread->pid == -1)
		join_process(machine, thread, pid);
	return thread;
}

struct thread *machine_thread_slow(struct machine *machine, s32 pid, s32 tid)
{
	struct thread *thread = machine_find_thread(machine, pid, tid);

	if (!thread) {
		thread = xcalloc(1, sizeof(*thread));
		thread->tid = tid;
		thread->ppid = -1;
		snprintf(thread->placeholder, sizeof(thread->placeholder), ":%d", tid);
		thread->comm = thread->placeholder;
		thread->first_comm = thread->placeholder;
		thread->space = space_new(&machine->ledger);
		table_put(&machine->threads, (u32)tid, thread);
		join_process(machine, thread, pid);
	}
	machine->recent = thread;
	return thread;
}

void machine_name_thread(struct machine *machine, struct thread *thread, const char *comm)
{
	if (machine->escapes_names)
		comm = escape_layout(&machine->comms, comm);
	thread->comm = intern_string(&machine->comms, comm);
	if (!thread->named)
		thread->first_comm = thread->comm;
	thread->named = true;
}

static void apply_fork(struct machine *machine, const struct record *sample)
{
	const struct task_record *fork = (const void *)sample->stored.header;
	s32 pid = (s32)fork->pid, tid = (s32)fork->tid, ppid = (s32)fork->ppid,
	    ptid = (s32)fork->ptid;
	struct thread *child = machine_find_thread(machine, pid, tid), *parent;

	if (child)
		remove_thread(machine, child);
	parent = machine_thread(machine, ppid, ptid);
	/* The tid was reused by another process, and the record that said so was lost. */
	if (parent->pid != ppid) {
		remove_thread(machine, parent);
		parent = machine_thread(machine, ppid, ptid);
	}
	child = machine_thread(machine, pid, tid);
	if (parent->named)
		machine_name_thread(machine, child, parent->comm);
	child->ppid = ptid;
	/* The flag marks a task that was already running: its own maps follow. */
	if (child->pid == parent->pid || child->space == parent->space ||
	    (sample->misc & PERF_RECORD_MISC_FORK_EXEC))
		return;
	if (machine->ledger.maps > MAPS_ALLOWED + MAPS_ALLOWED_PER_RECORD * machine->rec->counts[0])
		error_set_at(
			&machine->rec->failure, sample->stored.offset,
			"forks have copied more than %d million maps, which is beyond the limit",
			MAPS_ALLOWED >> 20);
	else
		space_inherit(child->space, parent->space);
}

static void apply_exit(struct machine *machine, const struct task_record *exit)
{
	struct thread *thread = machine_find_thread(machine, (s32)exit->pid, (s32)exit->tid);

	if (thread && machine->keep_threads)
		thread->exited = true;
	else if (thread)
		remove_thread(machine, thread);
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
	if (dso->kind == DSO_USER && !dso->binary)
		dso->kind = kind;
	return dso;
}

static void apply_mmap(struct machine *machine, const struct record *sample)
{
	const struct mmap_record *old = (const void *)sample->stored.header;
	const struct mmap2_record *new = (const void *)old;
	struct map map = { .start = old->start, .end = old->start + old->len, .pgoff = old->pgoff };
	const char *name = old->filename;
	struct dso_identity identity = {};
	struct build_id id = {};
	struct thread *thread;

	map.prot = sample->misc & PERF_RECORD_MISC_MMAP_DATA ? 0 : PROT_EXEC;
	if (sample->type == PERF_RECORD_MMAP2) {
		name = new->filename;
		map.prot = new->prot;
		map.flags = new->flags;
		/* A build id lies over these fields, and tells files apart as well as they do. */
		identity =
			(struct dso_identity){ new->maj, new->min, new->ino, new->ino_generation };
		if (sample->misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
			id.size = min_t(u8, new->build_id_size, BUILD_ID_MAX);
			memcpy(id.bytes, new->build_id, id.size);
		}
	}
	if (sample->cpumode == PERF_RECORD_MISC_KERNEL ||
	    sample->cpumode == PERF_RECORD_MISC_GUEST_KERNEL) {
		kernel_add_map(&machine->kernel, &machine->dsos, map, name, &id);
		return;
	}
	thread = machine_thread(machine, (s32)old->pid, (s32)old->tid);
	map.dso = user_dso(machine, thread, &map, name, &identity);
	if (id.size && !map.dso->binary)
		map.dso->build_id = id;
	space_overlay(thread->space, &map);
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

	switch (record->type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		apply_mmap(machine, record);
		break;
	case PERF_RECORD_COMM:
		machine_name_thread(machine,
				    machine_thread(machine, (s32)comm->pid, (s32)comm->tid),
				    comm->comm);
		break;
	case PERF_RECORD_FORK:
		apply_fork(machine, record);
		break;
	case PERF_RECORD_EXIT:
		apply_exit(machine, body);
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
}

void machine_init(struct machine *machine, struct recording *rec, bool keep_threads)
{
	*machine = (struct machine){ .rec = rec, .keep_threads = keep_threads };
	machine->kernel.space = space_new(&machine->ledger);
	machine_name_thread(machine, machine_thread(machine, 0, 0), "swapper");
	take_build_ids(machine);
}

void machine_free(struct machine *machine)
{
	table_for_each(slot, &machine->threads)
		thread_free(slot->value);
	vec_for_each(thread, &machine->replaced)
		thread_free(*thread);
	table_free(&machine->threads);
	table_free(&machine->cgroups);
	vec_free(&machine->replaced);
	space_put(machine->kernel.space);
	vec_free(&machine->kernel.ksymbols);
	dsos_free(&machine->dsos);
	interner_free(&machine->comms);
}
