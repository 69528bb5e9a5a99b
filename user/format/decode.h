/* SPDX-License-Identifier: GPL-2.0 */
/* A record with its fields decoded. Pointers lead into the record and last as long as it does. */
#ifndef PERFX_FORMAT_DECODE_H
#define PERFX_FORMAT_DECODE_H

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
	const struct perf_branch_entry *stitched; /* calls outside those; see stream/stitch.h */
	u64 stitched_count;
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
struct record {
	struct stored_record stored;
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

bool sample_decode_tail(struct record *sample);

/* The fields lie after @base when @sign is 1, and before it when @sign is -1. */
static __always_inline void record_decode_fixed(struct record *record, const u8 *base, const u8 *at,
						ptrdiff_t sign)
{
#define WORD(field, otherwise) (at[field] ? load_u64(base + sign * at[field]) : (otherwise))
#define HALF(field, skip)      (at[field] ? (s32)load_u32(base + sign * at[field] + (skip)) : -1)
	record->id = WORD(FIELD_ID, UINT64_MAX);
	record->ip = WORD(FIELD_IP, 0);
	record->pid = HALF(FIELD_TID, 0);
	record->tid = HALF(FIELD_TID, sizeof(u32));
	record->time = WORD(FIELD_TIME, UINT64_MAX);
	record->addr = WORD(FIELD_ADDR, 0);
	record->stream_id = WORD(FIELD_STREAM_ID, UINT64_MAX);
	record->cpu = HALF(FIELD_CPU, 0);
	record->period = WORD(FIELD_PERIOD, record->event->attr.sample_period);
#undef WORD
#undef HALF
}

/*
 * Fills in @record, which must be zeroed before its first use, from its ->stored and from the event
 * that events_by_record() gave. Returns false if the fields do not fit the record.
 */
static __always_inline bool record_decode(struct record *record, struct event *event)
{
	const struct perf_event_header *header = record->stored.header;

	record->event = event;
	record->type = header->type;
	record->misc = header->misc;
	record->cpumode = header->misc & PERF_RECORD_MISC_CPUMODE_MASK;
	if (record->has_tail)
		record->tail = (struct sample_tail){};
	record->has_tail = header->type == PERF_RECORD_SAMPLE && event->layout.has_tail;
	if (header->type != PERF_RECORD_SAMPLE) {
		record_decode_fixed(record, (const u8 *)header + header->size,
				    event->layout.in_trailer, -1);
		return true;
	}
	record_decode_fixed(record, (const u8 *)header, event->layout.in_sample, 1);
	return !record->has_tail || sample_decode_tail(record);
}

struct weights {
	u64 total;
	u16 instruction, retirement;
};

static inline struct weights weights_in(const struct event *event, u64 word)
{
	if (!event_has(event, PERF_SAMPLE_WEIGHT_STRUCT))
		return (struct weights){ .total = word };
	return (struct weights){ (u32)word, (u16)(word >> 32), (u16)(word >> 48) };
}

static inline struct weights weights_of(const struct record *sample)
{
	return weights_in(sample->event, sample->tail.weight);
}

static inline bool has_lbr_stack(const struct event *event)
{
	return event_has(event, PERF_SAMPLE_BRANCH_STACK) &&
	       event->attr.branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK;
}

struct sample_value sample_read_value(const struct record *sample, u64 index);

/*
 * Visits the samples that a record stands for. That is just itself, unless it has counter values:
 * then each count that has moved is a sample of its own event, and ->event, ->id and ->period
 * change.
 */
#define sample_for_each_value(sample, events) \
	for ((sample)->next_value = 0; sample_next_value(sample, events);)

bool sample_next_read(struct record *sample, struct events *events);

static inline bool sample_next_value(struct record *sample, struct events *events)
{
	if (unlikely(sample->tail.read.words))
		return sample_next_read(sample, events);
	return !sample->next_value++;
}

#endif
