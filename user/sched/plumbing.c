// SPDX-License-Identifier: GPL-2.0
#include "sched/plumbing.h"

#include <fnmatch.h>

/* The way into the scheduler and, for a task that is preempted on its way out, into the kernel. */
static const char *const plumbing[] = {
	"schedule",
	"schedule_timeout*",
	"schedule_hrtimeout*",
	"schedule_preempt_disabled",
	"schedule_rtlock",
	"__schedule*",
	"io_schedule*",
	"*preempt_schedule*",
	"rt_mutex_schedule",
	"*_cond_resched",
	"context_switch",
	"*_task_switch*",
	"*perf_event_task_sched_out",
	"*trace*_sched_switch",
	"*exit_to_user*",
	"irqentry_exit*",
	"do_notify_resume",
	"do_work_pending",
	"*sysvec_*",
	"*common_interrupt",
	"asm_exc_*",
	"retint_*",
	"do_syscall_64",
	"entry_SYSCALL*",
	"el0_*",
	"el0t_*",
	"el1_interrupt",
	"el1h_*",
	"try_to_wake_up",
	"*trace*_sched_wak*",
};

bool is_plumbing(const char *function)
{
	for (size_t i = 0; i < ARRAY_SIZE(plumbing); i++) {
		if (!fnmatch(plumbing[i], function, 0))
			return true;
	}
	return false;
}

static bool lies_in_plumbing(struct stream *stream, struct table *verdicts, u64 ip)
{
	static bool answers[] = { false, true };
	bool *verdict = table_get(verdicts, ip);

	if (!verdict) {
		verdict = &answers[is_plumbing(stream_describe_kernel(stream, ip).name ?: "")];
		table_put(verdicts, ip, verdict);
	}
	return *verdict;
}

void skip_plumbing(struct stream *stream, struct table *verdicts, struct record *sample)
{
	u64 *chain = (u64 *)sample->tail.chain, context = 0, kept_context = 0;
	size_t kept = 0;

	for (size_t i = 0; i < sample->tail.chain_len; i++) {
		if (chain[i] >= PERF_CONTEXT_MAX) {
			context = chain[i];
			continue;
		}
		kept = i;
		kept_context = context;
		if (context != PERF_CONTEXT_KERNEL || !lies_in_plumbing(stream, verdicts, chain[i]))
			break;
	}
	if (kept_context != PERF_CONTEXT_KERNEL && kept_context != PERF_CONTEXT_USER)
		return;
	sample->ip = chain[kept];
	sample->cpumode =
		kept_context == PERF_CONTEXT_USER ? PERF_RECORD_MISC_USER : PERF_RECORD_MISC_KERNEL;
	chain[kept - 1] = kept_context;
	sample->tail.chain += kept - 1;
	sample->tail.chain_len -= kept - 1;
}
