/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Periodic work that goes on while a CPU is stuck. That holds up its timers, so several CPUs have
 * one. The work is unbound, so that it can move on if the task that hangs has preempted it. It can
 * still be woken on the stuck CPU. Once it is a whole interval late, each timer's CPU stands in.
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
	unsigned long busy; /* bit 0 is held to beat, to set @due and to move the timers */
	bool stopped;
	struct work_struct work;
	struct perfx_pulse_timer {
		struct timer_list timer;
		struct work_struct stand_in;
		struct perfx_pulse *pulse;
		unsigned int cpu; /* where it was last seen; nr_cpu_ids if it is not armed */
	} timers[PERFX_PULSE_TIMERS];
};

int perfx_pulses_init(void);
void perfx_pulses_exit(void);

/*
 * Calls @beat soon, and then every @interval jiffies; by stand-ins, half as often. @beat may sleep,
 * but if it then wakes on a stuck CPU, there is no other until that is back.
 */
void perfx_pulse_start(struct perfx_pulse *pulse, void (*beat)(struct perfx_pulse *pulse),
		       unsigned long interval);
/* Waits for a beat that is running. Accepts a zeroed @pulse that was never started. */
void perfx_pulse_stop(struct perfx_pulse *pulse);

#endif /* PERFX_PULSE_H */
