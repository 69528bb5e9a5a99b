/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Periodic work that goes on while a CPU is stuck. A stuck CPU holds up its timers and its bound
 * kworkers, so several CPUs have a timer for the work, which runs on an unbound queue.
 */
#ifndef PERFX_PULSE_H
#define PERFX_PULSE_H

#include <linux/timer.h>
#include <linux/workqueue.h>

#define PERFX_PULSE_TIMERS 4

struct perfx_pulse {
	void (*beat)(struct perfx_pulse *pulse);
	unsigned long interval;
	unsigned long due;
	bool stopped;
	struct work_struct work;
	struct perfx_pulse_timer {
		struct timer_list timer;
		struct perfx_pulse *pulse;
	} timers[PERFX_PULSE_TIMERS];
};

int perfx_pulses_init(void);
void perfx_pulses_exit(void);

/* Calls @beat soon, and again @interval jiffies after each return. @beat may sleep. */
void perfx_pulse_start(struct perfx_pulse *pulse, void (*beat)(struct perfx_pulse *pulse),
		       unsigned long interval);
/* Waits for a beat that is running. Accepts a zeroed @pulse that was never started. */
void perfx_pulse_stop(struct perfx_pulse *pulse);

#endif /* PERFX_PULSE_H */
