/* SPDX-License-Identifier: GPL-2.0 */
/* A sample, with the machine as it was at that time. */
#ifndef PERFX_MACHINE_SAMPLE_H
#define PERFX_MACHINE_SAMPLE_H

#include "machine/machine.h"

/* What a task did for a stretch of time. Equal strings have equal addresses, and last as long as the stream. */
struct wait_cause {
	const char *state; /* one of those in sched/off-cpu.h */
	const char *preemptor; /* the command that took the CPU, or NULL */
	const char *waker_comm; /* the command that ended the wait, or NULL */
	const char *waker; /* the same, with its calls */
};

/* It lasts as long as its batch. To look addresses up after that, keep a space_share() of each. */
struct sample {
	const struct record *record; /* with the event and the period */
	const struct thread *thread;
	const char *comm;
	union {
		struct {
			const struct space *user, *kernel;
		};
		const struct space *spaces[2];
	};
	/* Where its own address lies; see locate_sample(). */
	const struct dso *dso;
	u64 offset;
	const struct wait_cause *wait; /* NULL unless it stands for a stretch of time */
	u64 number; /* its place in the stream */
	u32 revisions; /* the machine's; while this and a space's version stay, so does any location */
	u16 verdict; /* of the stream's filters */
	bool in_guest; /* and so are its thread and its spaces */
};

/* Where the addresses of a mode lie. Nothing is known of a hypervisor's. */
static inline const struct space *sample_space(const struct sample *sample, u8 cpumode)
{
	static const struct space unknown;
	bool known = (cpumode == PERF_RECORD_MISC_USER) | (cpumode == PERF_RECORD_MISC_KERNEL);

	/* Which of the two it is cannot be predicted, so make no branch of it. */
	if (likely(known))
		return sample->spaces[cpumode == PERF_RECORD_MISC_KERNEL];
	if (sample->in_guest && mode_is_guest(cpumode))
		return sample->spaces[cpumode == PERF_RECORD_MISC_GUEST_KERNEL];
	return &unknown;
}

/*
 * All but ->dso and ->offset. It is filled in where it lies: copying a struct that was just written
 * stalls the CPU.
 */
static inline void sample_init(struct sample *sample, const struct machine *machine,
			       const struct thread *thread, const struct record *record)
{
	sample->record = record;
	sample->thread = thread;
	sample->comm = thread->comm;
	sample->user = &thread->process->space;
	sample->kernel = &machine->kernel.space;
	sample->wait = NULL;
	sample->number = 0;
	sample->revisions = machine->revisions;
	sample->verdict = 0;
	sample->in_guest = false;
}

#endif
