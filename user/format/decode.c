// SPDX-License-Identifier: GPL-2.0
#include "format/decode.h"

#include "base/cursor.h"

/* RAW data of a wrong size would leave later arrays unaligned. */
static const void *take_words(struct cursor *c, u64 count, size_t size)
{
	c->failed |= c->at % sizeof(u64) != 0;
	return cursor_array(c, count, size);
}

static u64 take_if(struct cursor *c, bool present)
{
	return present ? cursor_u64(c) : 0;
}

static u32 value_words(u64 format)
{
	return 1 + !!(format & PERF_FORMAT_ID) + !!(format & PERF_FORMAT_LOST);
}

static void take_read(struct cursor *c, u64 format, struct sample_tail *tail)
{
	const u64 *first = take_words(c, 1, sizeof(u64));

	tail->read.time_enabled = take_if(c, format & PERF_FORMAT_TOTAL_TIME_ENABLED);
	tail->read.time_running = take_if(c, format & PERF_FORMAT_TOTAL_TIME_RUNNING);
	tail->read.format = format;
	if (first && (format & PERF_FORMAT_GROUP)) {
		tail->read.count = *first;
		tail->read.words = take_words(c, *first, value_words(format) * sizeof(u64));
	} else {
		tail->read.count = 1;
		tail->read.words = first;
		take_words(c, value_words(format) - 1, sizeof(u64));
	}
}

struct sample_value sample_read_value(const struct record *sample, u64 index)
{
	u64 format = sample->tail.read.format;
	const u64 *word = sample->tail.read.words + index * value_words(format);
	struct sample_value value = { .value = *word++, .id = sample->id };

	if (!(format & PERF_FORMAT_GROUP))
		word += !!(format & PERF_FORMAT_TOTAL_TIME_ENABLED) +
			!!(format & PERF_FORMAT_TOTAL_TIME_RUNNING);
	if (format & PERF_FORMAT_ID)
		value.id = *word++;
	if (format & PERF_FORMAT_LOST)
		value.lost = *word;
	return value;
}

bool sample_next_read(struct record *sample, struct events *events)
{
	while (sample->next_value < sample->tail.read.count) {
		struct sample_value value = sample_read_value(sample, sample->next_value++);
		struct event_id *id = table_get(&events->by_id, value.id);

		if (!id || value.value == id->last_value)
			continue;
		sample->event = id->event;
		sample->id = value.id;
		sample->period = value.value - id->last_value;
		id->last_value = value.value;
		return true;
	}
	return false;
}

static void take_branches(struct cursor *c, const struct event *event, struct sample_tail *tail)
{
	tail->branch_count = cursor_u64(c);
	tail->branch_hw_index =
		take_if(c, event->attr.branch_sample_type & PERF_SAMPLE_BRANCH_HW_INDEX);
	tail->branches = take_words(c, tail->branch_count, sizeof(*tail->branches));
	if (event_has_branch_counters(event))
		tail->branch_counters = take_words(c, tail->branch_count, sizeof(u64));
}

static void take_regs(struct cursor *c, u64 mask, struct sample_regs *regs)
{
	regs->abi = cursor_u64(c);
	if (regs->abi == PERF_SAMPLE_REGS_ABI_NONE)
		return;
	regs->mask = mask;
	regs->values = take_words(c, __builtin_popcountll(mask), sizeof(u64));
}

static void take_stack(struct cursor *c, struct sample_tail *tail)
{
	u64 room;

	tail->stack_offset = c->at;
	room = cursor_u64(c);
	if (!room)
		return;
	tail->stack = cursor_bytes(c, room);
	tail->stack_size = cursor_u64(c);
	c->failed |= tail->stack_size > room;
}

bool sample_decode_tail(struct record *sample)
{
	struct cursor c = cursor_over(sample->stored.header, sample->stored.header->size, false);
	const struct perf_event_attr *attr = &sample->event->attr;
	struct sample_tail *tail = &sample->tail;
	u64 type = attr->sample_type;

	c.at = sample->event->layout.fixed_size;
	if (type & PERF_SAMPLE_READ)
		take_read(&c, attr->read_format, tail);
	if (type & PERF_SAMPLE_CALLCHAIN) {
		tail->chain_len = cursor_u64(&c);
		tail->chain = take_words(&c, tail->chain_len, sizeof(u64));
	}
	if (type & PERF_SAMPLE_RAW) {
		tail->raw_size = cursor_u32(&c);
		tail->raw = cursor_bytes(&c, tail->raw_size);
	}
	if (type & PERF_SAMPLE_BRANCH_STACK)
		take_branches(&c, sample->event, tail);
	if (type & PERF_SAMPLE_REGS_USER)
		take_regs(&c, attr->sample_regs_user, &tail->user_regs);
	if (type & PERF_SAMPLE_STACK_USER)
		take_stack(&c, tail);
	tail->weight = take_if(&c, type & PERF_SAMPLE_WEIGHT_TYPE);
	tail->data_src = take_if(&c, type & PERF_SAMPLE_DATA_SRC);
	tail->transaction = take_if(&c, type & PERF_SAMPLE_TRANSACTION);
	if (type & PERF_SAMPLE_REGS_INTR)
		take_regs(&c, attr->sample_regs_intr, &tail->intr_regs);
	tail->phys_addr = take_if(&c, type & PERF_SAMPLE_PHYS_ADDR);
	tail->cgroup = take_if(&c, type & PERF_SAMPLE_CGROUP);
	tail->data_page_size = take_if(&c, type & PERF_SAMPLE_DATA_PAGE_SIZE);
	tail->code_page_size = take_if(&c, type & PERF_SAMPLE_CODE_PAGE_SIZE);
	if (type & PERF_SAMPLE_AUX) {
		tail->aux_size = cursor_u64(&c);
		tail->aux = cursor_bytes(&c, tail->aux_size);
	}
	tail->end = c.at;
	return !c.failed;
}
