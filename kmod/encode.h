/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Values in, perf records out. Nothing else knows a record's layout.
 *
 * perfx_write_*() put a record into the event's ring on this CPU, or count it as lost and return
 * false. They run in any context, with preemption off.
 */
#ifndef PERFX_ENCODE_H
#define PERFX_ENCODE_H

#include "compat.h"
#include "event.h"
#include "perfx_flight.h"

#define PERFX_MAX_RECORD 65528
/* Where in a word the u32 lies that comes first in memory. */
#define PERFX_FIRST_HALF (IS_ENABLED(CONFIG_CPU_BIG_ENDIAN) ? 32 : 0)

/* Who wrote a record, and when: the fields that samples and trailers share. */
struct perfx_origin {
	u32 pid;
	u32 tid;
	u64 time;
	u64 id;
	u32 cpu;
};

/* What is left of a sample once its origin is known. Only what the event asks for is read. */
struct perfx_sample {
	u64 ip;
	u64 addr;
	u64 period;
	const void *raw;
	u32 raw_size;
	u16 misc;

	u32 nr_callchain;
	const u64 *callchain;
	u64 regs_abi; /* PERF_SAMPLE_REGS_ABI_NONE: there are neither @regs nor a stack */
	const u64 *regs;
	const void *stack; /* if NULL, the stack is read from @user_sp */
	u32 stack_size;
	unsigned long user_sp;
};

struct perfx_mapping {
	u64 start;
	u64 len;
	u64 pgoff;
	u32 maj;
	u32 min;
	u64 ino;
	u64 ino_generation;
	u32 prot;
	u32 flags;
};

/* A side-band record. */
struct perfx_note {
	u32 type;
	u16 misc;
	u32 pid;
	u32 tid;
	u32 other_pid; /* the parent, or the other side of a switch */
	u32 other_tid;
	struct perfx_mapping mapping; /* of a KSYMBOL: the start, the length and the flags */
	u16 symbol_type;
	const char *name;
	u32 name_len;
};

/* Works out the sizes in @event from its attr. */
void perfx_encode_plan(struct perfx_event *event);
/* Without the user stack, which is trimmed to fit. */
size_t perfx_sample_size(const struct perfx_event *event, const struct perfx_sample *sample);

/* These write to memory instead, and return the record's size. */
size_t perfx_encode_note(void *to, const struct perfx_event *event,
			 const struct perfx_origin *origin, const struct perfx_note *note);
size_t perfx_encode_lost(void *to, const struct perfx_event *event,
			 const struct perfx_origin *origin, u64 count);

bool perfx_write_sample(const struct perfx_event *event, const struct perfx_origin *origin,
			const struct perfx_sample *sample);
bool perfx_write_note(const struct perfx_event *event, const struct perfx_origin *origin,
		      const struct perfx_note *note);

static __always_inline void perfx_origin_set_cpu(struct perfx_origin *origin,
						 const struct perfx_event *event, unsigned int cpu)
{
	origin->cpu = cpu;
	origin->id = event->first_id + cpu;
}

/* @task, on this CPU, at @time. */
static __always_inline void perfx_origin_init(struct perfx_origin *origin,
					      const struct perfx_event *event,
					      struct task_struct *task, u64 time)
{
	origin->time = time;
	perfx_origin_set_cpu(origin, event, smp_processor_id());
	perfx_channel_pids(event->channel, task, &origin->pid, &origin->tid);
}

/* Each perfx_put_*() returns the address after what it stored. */
static __always_inline u64 *perfx_put_pair(u64 *to, u32 first, u32 second)
{
	u32 *halves = (u32 *)to;

	halves[0] = first;
	halves[1] = second;
	return to + 1;
}

static __always_inline u64 *perfx_put_header(u64 *to, u32 type, u16 misc, u16 size)
{
	struct perf_event_header *header = (struct perf_event_header *)to;

	header->type = type;
	header->misc = misc;
	header->size = size;
	return to + 1;
}

/* To spare branches, a field that the event lacks lands on the header, which is stored last. */
static __always_inline u64 *perfx_put_fixed_fields(u64 *to, const struct perfx_event *event,
						   const struct perfx_origin *origin,
						   const struct perfx_sample *sample, size_t size)
{
	to[event->slots[PERFX_SLOT_IDENTIFIER]] = origin->id;
	to[event->slots[PERFX_SLOT_IP]] = sample->ip;
	perfx_put_pair(to + event->slots[PERFX_SLOT_TID], origin->pid, origin->tid);
	to[event->slots[PERFX_SLOT_TIME]] = origin->time;
	if (unlikely(event->has_rare_slots)) {
		to[event->slots[PERFX_SLOT_ADDR]] = sample->addr;
		to[event->slots[PERFX_SLOT_ID]] = origin->id;
		to[event->slots[PERFX_SLOT_STREAM_ID]] = origin->id;
	}
	to[event->slots[PERFX_SLOT_CPU]] = (u64)origin->cpu << PERFX_FIRST_HALF;
	to[event->slots[PERFX_SLOT_PERIOD]] = sample->period;
	perfx_put_header(to, PERF_RECORD_SAMPLE, sample->misc, size);
	return to + event->fixed_words;
}

/* With its 32-bit length and its padding. */
static __always_inline size_t perfx_raw_field_size(const struct perfx_sample *sample)
{
	return round_up(sizeof(u32) + sample->raw_size, sizeof(u64));
}

/* Trace data comes padded, and is mostly too short to repay a call to memcpy(). */
static __always_inline u64 *perfx_put_padded_raw(u64 *to, const u8 *from, size_t size)
{
	size_t left = size - sizeof(u32);

	perfx_put_pair(to, size, get_unaligned((const u32 *)from));
	/* From the end, which takes no comparison. */
	for (; left; left -= sizeof(u64))
		*(u64 *)((void *)to + left) =
			get_unaligned((const u64 *)(from + left - sizeof(u32)));
	return to + 1 + size / sizeof(u64);
}

static __always_inline u64 *perfx_put_raw(u64 *to, const struct perfx_sample *sample)
{
	const size_t size = perfx_raw_field_size(sample);
	u64 *end = to + size / sizeof(u64);

	if (likely(size == sizeof(u32) + sample->raw_size))
		return perfx_put_padded_raw(to, sample->raw, sample->raw_size);

	end[-1] = 0;
	*(u32 *)to = size - sizeof(u32);
	if (sample->raw_size)
		memcpy((u32 *)to + 1, sample->raw, sample->raw_size);
	return end;
}

/* Tells a process's program from those that it, or another with its pid, ran before. */
static __always_inline u64 perfx_program_of(const struct task_struct *task,
					    const struct mm_struct *mm)
{
	/* exec sets it before the program runs. */
	return mm ? data_race(mm->start_stack) + READ_ONCE(task->self_exec_id) : 0;
}

/* Side band could be overwritten before the samples that need it, so these carry their own. */
static __always_inline void perfx_put_task(void *sample, const struct perfx_event *event,
					   size_t size)
{
	struct perfx_flight_task *to = sample + size - sizeof(*to);

	if (likely(!event->names_task))
		return;
	memcpy(to->name, current->comm, sizeof(to->name));
	to->program = perfx_program_of(current, current->mm);
}

/* Counts a record that there was not even the means to build. */
void perfx_lose_sample(const struct perfx_event *event);
void perfx_lose_note(const struct perfx_event *event);

#endif /* PERFX_ENCODE_H */
