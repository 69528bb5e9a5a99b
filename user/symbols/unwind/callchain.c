// SPDX-License-Identifier: GPL-2.0
#include "symbols/unwind/callchain.h"

#include "symbols/unwind/unwind.h"

/* Sets @cpumode from a context marker; fails for one that perf takes as a sign of damage. */
static bool take_marker(u64 marker, u8 *cpumode)
{
	if (marker == PERF_CONTEXT_KERNEL)
		*cpumode = PERF_RECORD_MISC_KERNEL;
	else if (marker == PERF_CONTEXT_USER)
		*cpumode = PERF_RECORD_MISC_USER;
	else if (marker == PERF_CONTEXT_HV)
		*cpumode = PERF_RECORD_MISC_HYPERVISOR;
	else
		return false;
	return true;
}

/* Fills the empty @chain from the first @count words of the callchain, up to @limit calls. */
static void take_callchain(struct callchain *chain, const u64 *words, size_t count, size_t limit)
{
	u8 cpumode = PERF_RECORD_MISC_USER;
	size_t depth = 0;

	vec_reserve(chain, count);
	for (size_t i = 0; i < count && depth < limit; i++) {
		u64 ip = load_u64(&words[i]);

		if (likely(ip < PERF_CONTEXT_MAX)) {
			chain->v[depth++] = (struct location){ .ip = ip, .cpumode = cpumode };
		} else if (ip == CONTEXT_USER_DEFERRED) {
			chain->end = CHAIN_STILL_DEFERRED;
			break;
		} else if (!take_marker(ip, &cpumode)) {
			return;
		}
	}
	chain->n = depth;
}

/*
 * With an LBR call stack, the branches that are still open replace the user half of the callchain.
 */
static bool take_lbr_stack(struct callchain *chain, const struct sample_tail *tail, u32 max_stack)
{
	size_t count = min_t(u64, tail->chain_len, max_stack), user = 0;
	struct location call = { .cpumode = PERF_RECORD_MISC_USER };

	while (user < count && load_u64(&tail->chain[user]) != PERF_CONTEXT_USER)
		user++;
	if (user == count)
		return false;
	take_callchain(chain, tail->chain, user, user);
	for (size_t i = 0; tail->branch_count && i <= tail->branch_count; i++) {
		call.ip = load_u64(i ? &tail->branches[i - 1].from : &tail->branches->to);
		vec_push(chain, call);
	}
	for (size_t i = 0; i < tail->stitched_count; i++) {
		call.ip = tail->stitched[i].from;
		vec_push(chain, call);
	}
	return true;
}

static void add_leaf_caller(struct symbols *symbols, const struct sample *sample,
			    struct callchain *chain)
{
	size_t leaf = 0;
	u64 caller;

	while (leaf < chain->n && chain->v[leaf].cpumode != PERF_RECORD_MISC_USER)
		leaf++;
	if (leaf + 1 >= chain->n)
		return;
	caller = unwind_leaf_caller(symbols, sample, chain->v[leaf].ip);
	if (!caller || caller == chain->v[leaf + 1].ip)
		return;
	vec_reserve(chain, chain->n + 1);
	memmove(&chain->v[leaf + 1], &chain->v[leaf], (chain->n++ - leaf) * sizeof(*chain->v));
	chain->v[leaf + 1].ip = caller;
}

void callchain_of(struct symbols *symbols, const struct sample *sample, u32 max_stack,
		  bool keep_outer, struct callchain *chain)
{
	const struct sample_tail *tail = &sample->record->tail;

	chain->n = 0;
	chain->end = CHAIN_AS_RECORDED;
	if (likely(!has_lbr_stack(sample->record->event)) ||
	    !take_lbr_stack(chain, tail, max_stack)) {
		take_callchain(chain, tail->chain, tail->chain_len,
			       keep_outer ? tail->chain_len : max_stack);
		if (chain->n > max_stack) {
			memmove(chain->v, chain->v + chain->n - max_stack,
				max_stack * sizeof(*chain->v));
			chain->n = max_stack;
		}
	}
	if (likely(!tail->user_regs.values))
		return;
	/* As in perf, the limit applies to each half by itself. */
	if (tail->stack_size)
		unwind_stack(symbols, sample, max_stack, chain);
	else if (!event_has(sample->record->event, PERF_SAMPLE_STACK_USER))
		add_leaf_caller(symbols, sample, chain);
}
