// SPDX-License-Identifier: GPL-2.0
/* The parts of a sample that come from the stacks. */
#include <linux/sched/task_stack.h>

#include "arch.h"
#include "compat.h"
#include "sample.h"
#include "scratch.h"

#define NR_MARKERS 2 /* PERF_CONTEXT_KERNEL and PERF_CONTEXT_USER */
/* Of scratch memory: the registers, and what a callchain takes besides its frames. */
#define FIXED_WORDS (BITS_PER_TYPE(u64) + NR_MARKERS + PERFX_WALK_SLACK)

/* Returns NULL for a task that has no user side, or whose registers are in transit. */
static struct pt_regs *user_regs(const struct perfx_event *event, struct pt_regs *regs)
{
	/* A precise sample's registers are the PMU's, and older than the stack. */
	if (user_mode(regs) && !event->attr.precise_ip)
		return regs;
	if (!current->mm || current->flags & PERFX_PF_NO_USER_SIDE ||
	    !perfx_arch_user_regs_are_saved(regs))
		return NULL;
	return task_pt_regs(current);
}

static unsigned int walk_kernel(u64 *to, const struct perfx_event *event, struct pt_regs *regs)
{
	unsigned int count =
		perfx_arch_walk_kernel(to, event->max_stack + event->from_driver, regs);

	/* A driver event's first frame is __perfx_emit() itself. */
	if (event->from_driver && count)
		memmove(to, to + 1, --count * sizeof(*to));
	return count;
}

/* The markers do not count toward the event's depth. */
static unsigned int walk(u64 *chain, const struct perfx_event *event, struct pt_regs *regs,
			 struct pt_regs *user)
{
	unsigned int room = event->max_stack;
	unsigned int count = 0;

	if (!user_mode(regs) && !event->attr.exclude_callchain_kernel) {
		chain[0] = PERF_CONTEXT_KERNEL;
		count = walk_kernel(chain + 1, event, regs);
		room -= count++;
	}
	if (user && room && !event->attr.exclude_callchain_user) {
		chain[count++] = PERF_CONTEXT_USER;
		count += perfx_arch_walk_user(chain + count, room, user);
	}
	return count;
}

void perfx_sample_with_stacks(const struct perfx_event *event, const struct perfx_origin *origin,
			      struct perfx_sample *sample, struct pt_regs *regs)
{
	const u64 fields = event->attr.sample_type;
	const size_t size = sizeof(u64) * (FIXED_WORDS + event->max_stack);
	struct pt_regs *user = regs ? user_regs(event, regs) : NULL;
	u64 *values = perfx_scratch_get(size);
	u64 *chain;

	if (unlikely(!values)) {
		perfx_lose_sample(event);
		return;
	}

	if (fields & PERF_SAMPLE_CALLCHAIN && !sample->callchain) {
		chain = values + BITS_PER_TYPE(u64);
		sample->callchain = chain;
		sample->nr_callchain = regs ? walk(chain, event, regs, user) : 0;
	}

	sample->regs_abi = PERF_SAMPLE_REGS_ABI_NONE;
	if (user && fields & (PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER)) {
		u64 mask = fields & PERF_SAMPLE_REGS_USER ? event->attr.sample_regs_user : 0;

		sample->regs_abi = perfx_arch_user_regs(values, mask, user);
		sample->regs = values;
		sample->stack = NULL;
		sample->user_sp = user_stack_pointer(user);
	}

	perfx_write_sample(event, origin, sample);
	perfx_scratch_put(size);
}
