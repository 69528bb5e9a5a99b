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
	if (cpu < nr_cpu_ids)
		return cpu;
	return rank ? nr_cpu_ids : smp_processor_id();
}

/* Only hotplug displaces a timer, so this does not wait for a CPU that got stuck since. */
static void place_timer(struct perfx_pulse *pulse, unsigned int rank)
{
	struct perfx_pulse_timer *own = &pulse->timers[rank];
	unsigned int cpu;

	preempt_disable();
	cpu = cpu_of_rank(rank);
	preempt_enable();
	if (cpu == READ_ONCE(own->cpu))
		return;
	perfx_timer_delete_sync(&own->timer);

	preempt_disable();
	own->cpu = cpu_of_rank(rank);
	if (own->cpu < nr_cpu_ids) {
		own->timer.expires = pulse->due;
		add_timer_on(&own->timer, own->cpu);
	}
	preempt_enable();
}

static void beat_if_due(struct perfx_pulse *pulse)
{
	unsigned int rank;

	if (READ_ONCE(pulse->stopped) || test_and_set_bit_lock(0, &pulse->busy))
		return;
	if (time_after_eq(jiffies, pulse->due)) {
		WRITE_ONCE(pulse->due, jiffies + pulse->interval);
		for (rank = 0; rank < PERFX_PULSE_TIMERS; rank++)
			place_timer(pulse, rank);
		pulse->beat(pulse);
	}
	clear_bit_unlock(0, &pulse->busy);
}

static void run(struct work_struct *work)
{
	beat_if_due(container_of(work, struct perfx_pulse, work));
}

static void stand_in(struct work_struct *work)
{
	beat_if_due(container_of(work, struct perfx_pulse_timer, stand_in)->pulse);
}

static void on_timer(struct timer_list *timer)
{
	struct perfx_pulse_timer *own = container_of(timer, struct perfx_pulse_timer, timer);
	struct perfx_pulse *pulse = own->pulse;
	const unsigned long due = READ_ONCE(pulse->due);
	const unsigned long now = jiffies;

	WRITE_ONCE(own->cpu, smp_processor_id());
	if (time_after_eq(now, due))
		queue_work(queue, &pulse->work);
	if (time_after_eq(now, due + pulse->interval))
		queue_work_on(smp_processor_id(), system_freezable_wq, &own->stand_in);
	mod_timer(timer, time_before(now, due) ? due : now + pulse->interval);
}

void perfx_pulse_start(struct perfx_pulse *pulse, void (*beat)(struct perfx_pulse *pulse),
		       unsigned long interval)
{
	unsigned int rank;

	*pulse = (struct perfx_pulse){
		.beat = beat, .interval = interval, .due = jiffies, .busy = BIT(0)
	};
	INIT_WORK(&pulse->work, run);
	for (rank = 0; rank < PERFX_PULSE_TIMERS; rank++) {
		struct perfx_pulse_timer *own = &pulse->timers[rank];

		own->pulse = pulse;
		own->cpu = nr_cpu_ids;
		INIT_WORK(&own->stand_in, stand_in);
		timer_setup(&own->timer, on_timer, TIMER_PINNED);
		place_timer(pulse, rank);
	}
	clear_bit_unlock(0, &pulse->busy);
	queue_work(queue, &pulse->work);
}

static void cancel_works(struct perfx_pulse *pulse)
{
	unsigned int rank;

	cancel_work_sync(&pulse->work);
	for (rank = 0; rank < PERFX_PULSE_TIMERS; rank++)
		cancel_work_sync(&pulse->timers[rank].stand_in);
}

void perfx_pulse_stop(struct perfx_pulse *pulse)
{
	unsigned int rank;

	if (!pulse->beat)
		return;

	WRITE_ONCE(pulse->stopped, true);
	/* After this no work places a timer, but the timers may still queue work. */
	cancel_works(pulse);
	for (rank = 0; rank < PERFX_PULSE_TIMERS; rank++)
		perfx_timer_delete_sync(&pulse->timers[rank].timer);
	cancel_works(pulse);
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
