// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#include "layout.h"

#define WORD	 sizeof(__u64)
#define ANYTHING (~0ULL)

struct walk {
	const union record *record;
	const struct perf_event_attr *attr;
	const struct facts *facts;
	size_t offset;
	bool failed;
};

static char message[256];

static void fail(struct walk *walk, const char *field, __u64 found, __u64 wanted)
{
	if (walk->failed)
		return;
	walk->failed = true;
	snprintf(
		message, sizeof(message),
		"type %u, sample_type %#llx, sample_id_all %d: %s at offset %zu is %#llx, not %#llx",
		walk->facts->type, walk->attr->sample_type, (int)walk->attr->sample_id_all, field,
		walk->offset, found, wanted);
}

/* The next @size bytes, or NULL if the record ends before them. */
static const __u8 *peek(struct walk *walk, size_t size)
{
	if (walk->offset + size > walk->record->header.size)
		fail(walk, "the record's size", walk->record->header.size, walk->offset + size);
	return walk->failed ? NULL : walk->record->bytes + walk->offset;
}

static void want_u64_near(struct walk *walk, const char *field, __u64 value, __u64 slack)
{
	const __u8 *at = peek(walk, sizeof(value));
	__u64 found;

	if (!at)
		return;
	memcpy(&found, at, sizeof(found));
	if (found - value > slack)
		fail(walk, field, found, value);
	walk->offset += sizeof(value);
}

static void want_u64(struct walk *walk, const char *field, __u64 value)
{
	want_u64_near(walk, field, value, 0);
}

static void want_u32_ignoring(struct walk *walk, const char *field, __u32 value, __u32 ignored)
{
	const __u8 *at = peek(walk, sizeof(value));
	__u32 found;

	if (!at)
		return;
	memcpy(&found, at, sizeof(found));
	if ((found ^ value) & ~ignored)
		fail(walk, field, found, value);
	walk->offset += sizeof(value);
}

static void want_u32(struct walk *walk, const char *field, __u32 value)
{
	want_u32_ignoring(walk, field, value, 0);
}

/* With no @bytes, zeros. */
static void want_bytes(struct walk *walk, const char *field, const __u8 *bytes, size_t size)
{
	const __u8 *at = peek(walk, size);

	for (size_t i = 0; at && i < size; i++, walk->offset++) {
		const __u8 wanted = bytes ? bytes[i] : 0;

		if (at[i] != wanted)
			fail(walk, field, at[i], wanted);
	}
}

static size_t padding_after(size_t size)
{
	return (WORD - size % WORD) % WORD;
}

static __u64 slack_for(const struct walk *walk, enum unknown value)
{
	return walk->facts->unknown & value ? ANYTHING : 0;
}

static void want_task(struct walk *walk)
{
	want_u32(walk, "pid", walk->facts->pid);
	want_u32(walk, "tid", walk->facts->tid);
}

static void want_time(struct walk *walk)
{
	want_u64_near(walk, "time", walk->facts->time, walk->facts->time_slack);
}

static void want_name(struct walk *walk)
{
	const size_t length = walk->facts->data_size;

	want_bytes(walk, "the name", walk->facts->data, length);
	want_bytes(walk, "the name's end", NULL, 1 + padding_after(length + 1));
}

static void want_callchain(struct walk *walk)
{
	const struct facts *facts = walk->facts;

	want_u64(walk, "the callchain's length", facts->nr_callchain);
	for (__u32 i = 0; i < facts->nr_callchain; i++) {
		const bool marker = facts->callchain[i] >= (__u64)PERF_CONTEXT_MAX;

		want_u64_near(walk, "a frame", facts->callchain[i], marker ? 0 : facts->ip_slack);
	}
}

/* The size counts the padding, which aligns the size and the data together. */
static void want_raw(struct walk *walk)
{
	const __u32 size = walk->facts->data_size;
	const size_t padding = padding_after(sizeof(size) + size);

	want_u32(walk, "the RAW size", size + padding);
	want_bytes(walk, "RAW data", walk->facts->data, size);
	want_bytes(walk, "RAW padding", NULL, padding);
}

static void want_regs(struct walk *walk)
{
	const __u64 *regs = walk->facts->regs;
	const int count = regs ? __builtin_popcountll(walk->attr->sample_regs_user) : 0;

	want_u64(walk, "the register ABI", regs ? PERF_SAMPLE_REGS_ABI_64 : 0);
	for (int i = 0; i < count; i++)
		want_u64_near(walk, "a register", regs[i], walk->facts->ip_slack);
}

/*
 * The dump takes the size asked for, or what the record has room for. A second size tells its use.
 */
static void want_stack(struct walk *walk)
{
	const struct facts *facts = walk->facts;
	size_t size = facts->regs ? walk->attr->sample_stack_user : 0;
	size_t used;

	if (walk->offset + size + 2 * WORD > RECORD_MAX)
		size = RECORD_MAX - walk->offset - 2 * WORD;
	want_u64(walk, "the stack's size", size);
	if (!size)
		return;

	if (facts->unknown & UNKNOWN_STACK) {
		walk->offset += size;
		want_u64_near(walk, "the stack's used size", 1, size - 1);
		return;
	}
	used = facts->stack_size < size ? facts->stack_size : size;
	want_bytes(walk, "the stack", facts->stack, used);
	walk->offset += size - used;
	want_u64(walk, "the stack's used size", used);
}

static void want_field(struct walk *walk, __u64 field)
{
	const struct facts *facts = walk->facts;

	switch (walk->attr->sample_type & field) {
	case PERF_SAMPLE_IDENTIFIER:
		return want_u64(walk, "identifier", facts->id);
	case PERF_SAMPLE_IP:
		return want_u64_near(walk, "ip", facts->ip, facts->ip_slack);
	case PERF_SAMPLE_TID:
		return want_task(walk);
	case PERF_SAMPLE_TIME:
		return want_time(walk);
	case PERF_SAMPLE_ADDR:
		return want_u64(walk, "addr", facts->addr);
	case PERF_SAMPLE_ID:
		return want_u64(walk, "id", facts->id);
	case PERF_SAMPLE_STREAM_ID:
		return want_u64_near(walk, "stream_id", facts->id,
				     slack_for(walk, UNKNOWN_STREAM_ID));
	case PERF_SAMPLE_CPU:
		want_u32(walk, "cpu", facts->cpu);
		return want_u32(walk, "the word after cpu", 0);
	case PERF_SAMPLE_PERIOD:
		return want_u64(walk, "period", facts->period);
	case PERF_SAMPLE_CALLCHAIN:
		return want_callchain(walk);
	case PERF_SAMPLE_RAW:
		return want_raw(walk);
	case PERF_SAMPLE_REGS_USER:
		return want_regs(walk);
	case PERF_SAMPLE_STACK_USER:
		return want_stack(walk);
	default:
		return;
	}
}

static void want_fields(struct walk *walk, const __u64 *order)
{
	while (*order)
		want_field(walk, *order++);
}

/* Neither is the order of the bits. */
static const __u64 sample_order[] = {
	PERF_SAMPLE_IDENTIFIER, PERF_SAMPLE_IP,
	PERF_SAMPLE_TID,	PERF_SAMPLE_TIME,
	PERF_SAMPLE_ADDR,	PERF_SAMPLE_ID,
	PERF_SAMPLE_STREAM_ID,	PERF_SAMPLE_CPU,
	PERF_SAMPLE_PERIOD,	PERF_SAMPLE_CALLCHAIN,
	PERF_SAMPLE_RAW,	PERF_SAMPLE_REGS_USER,
	PERF_SAMPLE_STACK_USER, 0,
};

static const __u64 trailer_order[] = {
	PERF_SAMPLE_TID,
	PERF_SAMPLE_TIME,
	PERF_SAMPLE_ID,
	PERF_SAMPLE_STREAM_ID,
	PERF_SAMPLE_CPU,
	PERF_SAMPLE_IDENTIFIER,
	0,
};

static void want_mapping(struct walk *walk)
{
	const struct facts *facts = walk->facts;

	want_task(walk);
	want_u64(walk, "addr", facts->addr);
	want_u64(walk, "len", facts->len);
	want_u64(walk, "pgoff", facts->pgoff);
	if (facts->type == PERF_RECORD_MMAP2) {
		want_u32(walk, "maj", facts->maj);
		want_u32(walk, "min", facts->min);
		want_u64(walk, "ino", facts->ino);
		want_u64_near(walk, "ino_generation", facts->ino_generation,
			      slack_for(walk, UNKNOWN_GENERATION));
		want_u32(walk, "prot", facts->prot);
		want_u32_ignoring(walk, "flags", facts->map_flags,
				  MAP_EXECUTABLE & slack_for(walk, UNKNOWN_MAP_EXECUTABLE));
	}
	want_name(walk);
}

static void want_side_band(struct walk *walk)
{
	const struct facts *facts = walk->facts;

	switch (facts->type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		want_mapping(walk);
		break;
	case PERF_RECORD_COMM:
		want_task(walk);
		want_name(walk);
		break;
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		want_u32(walk, "pid", facts->pid);
		want_u32(walk, "ppid", facts->other_pid);
		want_u32(walk, "tid", facts->tid);
		want_u32(walk, "ptid", facts->other_tid);
		want_time(walk);
		break;
	case PERF_RECORD_LOST:
		want_u64(walk, "id", facts->id);
		want_u64(walk, "lost", facts->lost);
		break;
	case PERF_RECORD_SWITCH_CPU_WIDE:
		if (facts->unknown & UNKNOWN_OTHER_TASK) {
			walk->offset += WORD;
			break;
		}
		want_u32(walk, "next_prev_pid", facts->other_pid);
		want_u32(walk, "next_prev_tid", facts->other_tid);
		break;
	default: /* SWITCH has no body. */
		break;
	}
}

const char *layout_mismatch(const union record *record, const struct perf_event_attr *attr,
			    const struct facts *facts)
{
	struct walk walk = { .record = record, .attr = attr, .facts = facts };
	struct facts writer = *facts;

	if (!record)
		return "the ring holds no record";

	want_u32(&walk, "type", facts->type);
	if (record->header.misc != facts->misc)
		fail(&walk, "misc", record->header.misc, facts->misc);
	walk.offset = sizeof(record->header);

	if (facts->type == PERF_RECORD_SAMPLE) {
		want_fields(&walk, sample_order);
	} else {
		want_side_band(&walk);
		if (facts->parent_writes) {
			writer.pid = facts->other_pid;
			writer.tid = facts->other_tid;
			walk.facts = &writer;
		}
		if (attr->sample_id_all)
			want_fields(&walk, trailer_order);
	}
	if (walk.offset != record->header.size)
		fail(&walk, "the record's size", record->header.size, walk.offset);
	return walk.failed ? message : NULL;
}
