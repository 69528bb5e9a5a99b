// SPDX-License-Identifier: GPL-2.0
#include <linux/sched.h>

#include "worker.h"

static struct kthread_worker worker;
static struct task_struct *thread; /* NULL without PREEMPT_RT */

void perfx_worker_queue(struct kthread_work *work)
{
	kthread_queue_work(&worker, work);
}

void perfx_worker_flush(void)
{
	if (thread)
		kthread_flush_worker(&worker);
}

int perfx_worker_init(void)
{
	if (!IS_ENABLED(CONFIG_PREEMPT_RT))
		return 0;

	kthread_init_worker(&worker);
	thread = kthread_run(kthread_worker_fn, &worker, "perfx");
	if (IS_ERR(thread))
		return PTR_ERR(thread);
	sched_set_fifo_low(thread);
	return 0;
}

void perfx_worker_exit(void)
{
	if (thread)
		kthread_stop(thread);
}
