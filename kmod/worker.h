/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The thread that does, under PREEMPT_RT, what takes a sleeping lock there. It is real-time and
 * free to move, so no work is stranded on an offline CPU. It can be woken on one that is stuck.
 */
#ifndef PERFX_WORKER_H
#define PERFX_WORKER_H

#include <linux/kthread.h>

int perfx_worker_init(void);
void perfx_worker_exit(void);
/* PREEMPT_RT only. Any context but NMI, outside the runqueue's lock. */
void perfx_worker_queue(struct kthread_work *work);
/* Waits for the work that was queued so far. */
void perfx_worker_flush(void);

#endif /* PERFX_WORKER_H */
