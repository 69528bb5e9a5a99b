// SPDX-License-Identifier: GPL-2.0
#include <linux/sched/isolation.h>

#include "compat.h"
#include "pulse.h"

static struct workqueue_struct *queue;

/*
 * The CPU with @rank among those that are not isolated, or nr_cpu_ids if they are too few. Rank 0
 * always has one. Preemption is off, so that it stays online.
 */
static unsigned int cpu_of_rank(unsigned int rank)
{
	unsigned int cpu, seen = 0;

	rcu_read_lock();
	for_each_cpu_and(cpu, cpu_active_mask, perfx_housekeeping(DOMAIN)) {
		if (cpumask_test_cpu(cpu, perfx_housekeeping(TIMER)) && seen++ == rank)
			break;
	}
	rcu_read_unlock();
	return cpu >= nr_cpu_ids && !rank ? smp_processor_id() : cpu;
}

static void arm(struct perfx_pulse *pulse, unsigned int rank)
{
	struct timer_list *timer = &pulse->timers[rank].timer;
	unsigned int cpu;

	if (timer_pending(timer))
		return;
	/* If it changed CPUs while its function ran, nobody could wait for that any more. */
	perfx_timer_delete_sync(timer);

	preempt_disable();
	cpu = cpu_of_rank(rank);
	if (cpu < nr_cpu_ids) {
		timer->expires = pulse->due;
		add_timer_on(timer, cpu);
	}
	preempt_enable();
}

static void run(struct work_struct *work)
{
	struct perfx_pulse *pulse = container_of(work, struct perfx_pulse, work);
	unsigned int rank;

	if (READ_ONCE(pulse->stopped))
		return;
	/* The first timer to fire brings the beat. The others only have to be armed again. */
	if (time_after_eq(jiffies, pulse->due)) {
		pulse->beat(pulse);
		pulse->due = jiffies + pulse->interval;
	}
	for (rank = 0; rank < PERFX_PULSE_TIMERS; rank++)
		arm(pulse, rank);
}

static void on_timer(struct timer_list *timer)
{
	queue_work(queue, &container_of(timer, struct perfx_pulse_timer, timer)->pulse->work);
}

void perfx_pulse_start(struct perfx_pulse *pulse, void (*beat)(struct perfx_pulse *pulse),
		       unsigned long interval)
{
	unsigned int rank;

	*pulse = (struct perfx_pulse){ .beat = beat, .interval = interval, .due = jiffies };
	INIT_WORK(&pulse->work, run);
	for (rank = 0; rank < PERFX_PULSE_TIMERS; rank++) {
		pulse->timers[rank].pulse = pulse;
		timer_setup(&pulse->timers[rank].timer, on_timer, TIMER_PINNED);
	}
	queue_work(queue, &pulse->work);
}

void perfx_pulse_stop(struct perfx_pulse *pulse)
{
	unsigned int rank;

	if (!pulse->beat)
		return;

	WRITE_ONCE(pulse->stopped, true);
	/* After this no timer is armed, but those that are may still queue the work. */
	cancel_work_sync(&pulse->work);
	for (rank = 0; rank < PERFX_PULSE_TIMERS; rank++)
		perfx_timer_delete_sync(&pulse->timers[rank].timer);
	cancel_work_sync(&pulse->work);
}

int perfx_pulses_init(void)
{
	queue = alloc_workqueue("perfx_pulse", WQ_UNBOUND | WQ_FREEZABLE, 0);
	return queue ? 0 : -ENOMEM;
}

void perfx_pulses_exit(void)
{
	destroy_workqueue(queue);
}
