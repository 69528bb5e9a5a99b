/* SPDX-License-Identifier: GPL-2.0 */
/* The recorded machine as it was at one moment: threads, their names and their address spaces. */
#ifndef PERFX_MACHINE_MACHINE_H
#define PERFX_MACHINE_MACHINE_H

#include "machine/kernel.h"

struct thread {
	s32 pid, tid, ppid; /* -1 while unknown */
	/*
	 * Once a thread is named, this is interned: equal names have equal addresses, and last as
	 * long as the machine. Until then it is ":TID".
	 */
	const char *comm;
	/* Its first name, by which perf's report calls the samples taken before it had one. */
	const char *first_comm;
	bool named, exited;
	struct space *space; /* shared within the process */
	void *private; /* for the command's own use */
	char placeholder[16];
};

struct machine {
	struct recording *rec;
	/* Exited threads stay, and no struct thread is freed before the machine is. */
	bool keep_threads;
	bool escapes_names; /* they are for a terminal: see escape_layout() */
	struct table threads; /* by tid, as a u32 */
	VEC(struct thread *) replaced;
	struct thread *recent;
	struct interner comms;
	struct dsos dsos;
	struct kernel kernel;
	struct space_ledger ledger;
	struct table cgroups; /* from id to path */
	size_t build_ids_seen;
};

void machine_init(struct machine *machine, struct recording *rec, bool keep_threads);
void machine_free(struct machine *machine);
/* Takes in a record other than a sample. Types that change nothing are fine. */
void machine_apply(struct machine *machine, const struct record *record);
/*
 * NULL if there is none. As with machine_thread(), a @pid other than -1 is learned if it was
 * unknown.
 */
struct thread *machine_find_thread(struct machine *machine, s32 pid, s32 tid);
struct thread *machine_thread_slow(struct machine *machine, s32 pid, s32 tid);

/* Finds or adds a thread. */
static inline struct thread *machine_thread(struct machine *machine, s32 pid, s32 tid)
{
	struct thread *thread = machine->recent;

	if (likely(thread && thread->tid == tid && thread->pid == pid))
		return thread;
	return machine_thread_slow(machine, pid, tid);
}

/* Where the addresses of a mode lie; modes other than the kernel's count as the user's. */
static inline const struct space *machine_space(const struct machine *machine,
						const struct thread *thread, u8 cpumode)
{
	return cpumode == PERF_RECORD_MISC_KERNEL ? machine->kernel.space : thread->space;
}

void machine_name_thread(struct machine *machine, struct thread *thread, const char *comm);

#endif
