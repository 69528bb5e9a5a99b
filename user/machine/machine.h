/* SPDX-License-Identifier: GPL-2.0 */
/* The recorded machine as it was at one moment: threads, their names and their address spaces. */
#ifndef PERFX_MACHINE_MACHINE_H
#define PERFX_MACHINE_MACHINE_H

#include "machine/kernel.h"

/* A task is still sampled for a moment after its EXIT record, so this many keep their maps. */
#define LINGERING_PROCESSES 1024
#define LINGERING_THREADS   4096 /* and this many their tids, if they are set aside */

/* What the threads of one process share. */
struct process {
	struct space space;
	u32 users;
	u32 living; /* threads that have not exited */
	u32 places; /* among the machine's lingering processes: it may end more than once */
	u32 execs;
	struct dso *perf_map; /* of its program, if the machine ->is_endless; or NULL */
	bool is_new; /* it, or its program, started during the recording */
	bool has_jit; /* its program has made memory for generated code */
};

/* Drops a use that was counted in ->users. */
void process_put(struct process *process);

struct thread {
	s32 pid, tid, ppid; /* -1 while unknown */
	u32 users; /* the machine, and samples that are on their way */
	bool named, exited;
	u32 exit_place; /* in the machine's ->exits */
	/*
	 * Once a thread is named, this is interned: equal names have equal addresses, and last as
	 * long as the machine. Until then it is ":TID".
	 */
	const char *comm;
	/* Its first name, by which perf's report calls the samples taken before it had one. */
	const char *first_comm;
	struct process *process; /* NULL once another thread has its tid */
	struct perf_ns_link_info cgroup_namespace; /* zeros unless a NAMESPACES record told */
	char placeholder[16];
};

void thread_put(struct thread *thread);

/* What becomes of a thread when it exits. */
enum exited {
	EXITED_FORGOTTEN,
	EXITED_SET_ASIDE, /* as the next, but after a while only until machine_sweep() */
	EXITED_KEPT, /* no struct thread is freed before the machine is, but maps are */
	EXITED_KEPT_WITH_MAPS,
};

struct machine {
	const struct recording *rec;
	enum exited exited;
	bool is_endless; /* so a pid will be used again, and what a process leaves must be freed */
	struct table threads; /* by tid, as a u32 */
	VEC(struct thread *) replaced; /* that no tid leads to */
	VEC(s32) exits; /* the tids of the lingering ones */
	u64 exit_count;
	struct thread *recent;
	struct process *lingering[LINGERING_PROCESSES];
	u64 ended_processes;
	struct interner comms;
	struct dsos dsos;
	u64 revisions; /* counts the records that changed map_dso() of any map */
	struct kernel kernel;
	struct table cgroups; /* from id to path */
	size_t build_ids_seen;
};

void machine_init(struct machine *machine, const struct recording *rec, enum exited exited);
void machine_free(struct machine *machine);
/* Takes in a record other than a sample. Types that change nothing are fine, as are a guest's maps. */
void machine_apply(struct machine *machine, const struct record *record);

/* Frees the threads that were set aside, but for those whose addresses are keys in @wanted. */
void machine_sweep(struct machine *machine, const struct table *wanted);

/*
 * Frees the perf maps of an endless machine that no process has, and whose addresses are not keys in
 * @wanted. That gains more keys. @release is called for each first.
 */
void machine_sweep_perf_maps(struct machine *machine, struct table *wanted,
			     void (*release)(void *context, const struct dso *dso), void *context);

/* NULL if there is none. */
static inline const struct thread *machine_find_thread(const struct machine *machine, s32 tid)
{
	return table_get(&machine->threads, (u32)tid);
}

void machine_name_thread(struct machine *machine, struct thread *thread, const char *comm);
struct thread *machine_thread_slow(struct machine *machine, s32 pid, s32 tid);

/* Finds or adds a thread. A @pid other than -1 is learned if it was unknown. */
static inline struct thread *machine_thread(struct machine *machine, s32 pid, s32 tid)
{
	struct thread *thread = machine->recent;

	if (likely(thread && thread->tid == tid && thread->pid == pid))
		return thread;
	return machine_thread_slow(machine, pid, tid);
}

#endif
