// SPDX-License-Identifier: GPL-2.0
#include "stream/stitch.h"

#include "format/pmus.h"

#define STITCHED_MAX 1024

struct last_stack {
	VEC(struct perf_branch_entry) calls; /* innermost first */
	u64 recorded; /* how many of them were in registers */
	u64 top; /* the register of the first */
};

static u32 count_registers(const struct recording *rec)
{
	return strtoul(recorded_cpu_capability(rec, "branches") ?: "0", NULL, 10);
}

static bool tells_registers(const struct event *event)
{
	return has_lbr_stack(event) && event->attr.branch_sample_type & PERF_SAMPLE_BRANCH_HW_INDEX;
}

bool can_stitch(const struct recording *rec)
{
	vec_for_each(event, &rec->events.list) {
		if (tells_registers(*event))
			return count_registers(rec);
	}
	return false;
}

/* How many of the last stack's calls lie outside the new one. */
static size_t count_outer(const struct last_stack *last, const struct sample_tail *tail,
			  u32 registers)
{
	const struct perf_branch_entry *outermost = &tail->branches[tail->branch_count - 1];
	u64 its_register = (tail->branch_hw_index + registers + 1 - tail->branch_count) % registers;
	u64 place = (last->top + registers - its_register) % registers;

	if (place >= last->recorded || memcmp((const u8 *)&last->calls.v[place],
					      (const u8 *)outermost, sizeof(*outermost)) != 0)
		return 0;
	return last->calls.n - place - 1 <= STITCHED_MAX ? last->calls.n - place - 1 : 0;
}

static struct last_stack *last_of(struct stitcher *stitcher, s32 tid)
{
	struct last_stack *last = table_get(&stitcher->threads, (u32)tid);

	if (!last) {
		last = xcalloc(1, sizeof(*last));
		table_put(&stitcher->threads, (u32)tid, last);
	}
	return last;
}

void stitch(struct stitcher *stitcher, const struct recording *rec, struct record *sample)
{
	struct sample_tail *tail = &sample->tail;
	const size_t own = tail->branch_count;
	struct last_stack *last;
	size_t outer;

	stitcher->registers = stitcher->registers ?: count_registers(rec);
	if (!tells_registers(sample->event) || !own || own > stitcher->registers)
		return;
	last = last_of(stitcher, sample->tid);
	outer = count_outer(last, tail, stitcher->registers);
	vec_reserve(&last->calls, own + outer);
	memmove(last->calls.v + own, last->calls.v + last->calls.n - outer,
		outer * sizeof(*last->calls.v));
	memcpy(last->calls.v, tail->branches, own * sizeof(*last->calls.v));
	last->calls.n = own + outer;
	last->recorded = own;
	last->top = tail->branch_hw_index;
	tail->stitched = last->calls.v + own;
	tail->stitched_count = outer;
}

void stitcher_free(struct stitcher *stitcher)
{
	table_for_each(slot, &stitcher->threads) {
		struct last_stack *last = slot->value;

		vec_free(&last->calls);
		free(last);
	}
	table_free(&stitcher->threads);
}
