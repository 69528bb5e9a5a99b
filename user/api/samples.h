/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A sample as the library hands it out. The stream has gone on by then, so it holds all that can be
 * asked of it. Lanes make blocks of them, each followed by its calls and perhaps its extras.
 */
#ifndef PERFX_API_SAMPLES_H
#define PERFX_API_SAMPLES_H

#include "api/reader.h"

struct perfx_frame {
	struct frame frame;
};

struct perfx_sample {
	struct perfx_frame place;
	const struct perfx_event *event;
	const char *comm;
	u64 time, period, id;
	s32 pid, tid, cpu;
	u32 size; /* with all that follows */
	u32 depth;
	u32 has_extras;
	u32 calls[]; /* numbers of locations */
};

struct sample_branch {
	struct perf_branch_entry entry;
	u32 from, to; /* numbers of locations */
};

/* After it come the branches, the user's and the interrupt's registers, and the payload. */
struct sample_extras {
	u64 addr, stream_id, phys_addr, data_src, weight, transaction;
	u64 data_page_size, code_page_size, cgroup_id;
	const char *cgroup;
	struct wait_cause wait;
	u64 register_masks[PERFX_INTERRUPT_REGISTERS + 1];
	u32 branch_count, payload_size;
	struct sample_branch branches[];
};

/* NULL if it has none. */
static inline const struct sample_extras *sample_extras(const struct perfx_sample *sample)
{
	return sample->has_extras ? (const void *)(sample->calls + ALIGN(sample->depth, 2)) : NULL;
}

/* Those up to PERFX_ID. A missing pid, tid or CPU is -1, which widens to PERFX_ABSENT. */
static inline u64 sample_usual_number(const struct perfx_sample *sample, enum perfx_number which)
{
	switch (which) {
	case PERFX_TIME:
		return sample->time;
	case PERFX_PERIOD:
		return sample->period;
	case PERFX_PID:
		return (s64)sample->pid;
	case PERFX_TID:
		return (s64)sample->tid;
	case PERFX_CPU:
		return (s64)sample->cpu;
	default:
		return sample->id;
	}
}

static inline unsigned int frame_flags(const struct frame *frame)
{
	const u32 mode = frame->at.cpumode;
	const bool in_kernel =
		mode == PERF_RECORD_MISC_KERNEL || mode == PERF_RECORD_MISC_GUEST_KERNEL;

	return (in_kernel ? PERFX_FRAME_KERNEL : 0) |
	       (mode_is_guest(mode) ? PERFX_FRAME_GUEST : 0) |
	       (frame->inlined ? PERFX_FRAME_INLINED : 0);
}

/* samples.c */
struct stacks *sample_pass_stacks(struct sample_pass *pass);

#endif
