/* SPDX-License-Identifier: GPL-2.0 */
/* A record with its fields decoded. Pointers lead into the record and last as long as it does. */
#ifndef PERFX_FORMAT_SAMPLE_H
#define PERFX_FORMAT_SAMPLE_H

#include "format/event.h"
#include "format/record.h"

struct sample_regs {
	u64 abi, mask;
	const u64 *values; /* one for each bit of the mask; NULL if none were taken */
};

struct sample_value {
	u64 value, id, lost;
};

/* The fields after the fixed ones: zero where the event has none. */
struct sample_tail {
	struct {
		u64 count; /* 1 without PERF_FORMAT_GROUP; see sample_read_value() */
		u64 format, time_enabled, time_running;
		const u64 *words;
	} read;
	const u64 *chain;
	u64 chain_len;
	const u8 *raw; /* in the recorder's byte order */
	u32 raw_size;
	const struct perf_branch_entry *branches;
	const u64 *branch_counters;
	u64 branch_count, branch_hw_index;
	struct sample_regs user_regs, intr_regs;
	const u8 *stack; /* in the recorder's byte order */
	u64 stack_size;
	u32 stack_offset; /* of the field in the record */
	u64 weight; /* the whole word: a union perf_sample_weight with WEIGHT_STRUCT */
	u64 data_src, transaction, phys_addr, cgroup, data_page_size, code_page_size;
	const u8 *aux;
	u64 aux_size;
	u32 end; /* of the last field, in the record */
};

/*
 * For a record other than a sample, the fields are its trailer's. Absent ones are as perf has them:
 * -1 for pid, tid, cpu, time and the ids, the attr's period, and otherwise 0.
 */
struct sample {
	struct record record;
	struct event *event; /* never NULL */
	u32 type;
	u16 misc;
	u8 cpumode;
	bool has_tail;
	s32 pid, tid, cpu;
	u64 ip, time, addr, id, stream_id, period;
	u64 next_value;
	struct sample_tail tail;
};

/*
 * Fills in @sample, which must be zeroed before its first use, from its ->record and from the event
 * that events_by_record() gave. Returns false if the fields do not fit the record.
 */
bool sample_decode(struct sample *sample, struct event *event);
struct sample_value sample_read_value(const struct sample *sample, u64 index);

/*
 * Visits the samples that a record stands for. That is just itself, unless it has counter values:
 * then each count that has moved is a sample of its own event, and ->event, ->id and ->period
 * change.
 */
#define sample_for_each_value(sample, events) \
	for ((sample)->next_value = 0; sample_next_value(sample, events);)

bool sample_next_read(struct sample *sample, struct events *events);

static inline bool sample_next_value(struct sample *sample, struct events *events)
{
	if (unlikely(sample->tail.read.words))
		return sample_next_read(sample, events);
	return !sample->next_value++;
}

#endif
