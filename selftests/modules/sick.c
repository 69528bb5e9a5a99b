// SPDX-License-Identifier: GPL-2.0
/*
 * A driver that goes wrong on request. It emits sick:probe as it loads. Writing one of these to its
 * "fail" parameter emits three sick:step, and then:
 *
 *	irqs, preempt	spins with those off, until "released" is set or "seconds" have passed
 *	midway		does so in an interrupt of perfx_emit(), with the steps emitted from there
 *	oops		faults
 *	oops-midway	has perfx_emit() fault on its payload
 */
#include <linux/hrtimer.h>
#include <linux/kallsyms.h>
#include <linux/module.h>
#include <linux/poison.h>
#include <linux/sched/clock.h>
#include <linux/sched/signal.h>
#include <asm/irq_regs.h>

#include "compat.h"
#include "perfx_driver.h"

#define STEPS	 3
#define TIMER_NS (4 * NSEC_PER_MSEC) /* far longer than an emulated handler takes */
#define UNMAPPED ((void *)LIST_POISON1)

struct step {
	u32 number;
};

/* So large that perfx_emit() spends nearly all its time with the record open. */
struct bulk {
	char filler[PERFX_MAX_PAYLOAD];
};

static const struct perfx_field step_fields[] = { PERFX_INTEGER(struct step, number) };
static const struct perfx_field bulk_fields[] = { PERFX_STRING(struct bulk, filler) };

static struct perfx_driver_event probe_event =
	PERFX_DRIVER_EVENT("sick", "probe", struct step, step_fields);
static struct perfx_driver_event step_event =
	PERFX_DRIVER_EVENT("sick", "step", struct step, step_fields);
static struct perfx_driver_event bulk_event =
	PERFX_DRIVER_EVENT("sick", "bulk", struct bulk, bulk_fields);

static unsigned int seconds = 30;
module_param(seconds, uint, 0644);
static bool stuck, released, interrupted;
static struct hrtimer timer;

static noinline void sick_walk(void)
{
	u32 number;

	for (number = 0; number < STEPS; number++)
		perfx_emit(&step_event, &(struct step){ number });
	barrier();
}

static noinline void sick_spin(void)
{
	const u64 start = local_clock();

	WRITE_ONCE(released, false);
	WRITE_ONCE(stuck, true);
	while (!READ_ONCE(released) && local_clock() - start < (u64)seconds * NSEC_PER_SEC)
		cpu_relax(); /* or an emulator starves the other CPUs */
	WRITE_ONCE(stuck, false);
}

static enum hrtimer_restart on_timer(struct hrtimer *unused)
{
	char name[KSYM_SYMBOL_LEN];

	sprint_symbol_no_offset(name, instruction_pointer(get_irq_regs()));
	if (!str_has_prefix(name, "__perfx_emit ")) {
		hrtimer_forward_now(&timer, TIMER_NS);
		return HRTIMER_RESTART;
	}
	sick_walk();
	sick_spin();
	WRITE_ONCE(interrupted, true);
	return HRTIMER_NORESTART;
}

static void stop_midway(void)
{
	static const struct bulk bulk = { "filler" };
	const u64 start = local_clock();

	interrupted = false;
	perfx_hrtimer_setup(&timer, on_timer, CLOCK_MONOTONIC, HRTIMER_MODE_REL_PINNED_HARD);
	hrtimer_start(&timer, TIMER_NS, HRTIMER_MODE_REL_PINNED_HARD);
	while (!READ_ONCE(interrupted) && local_clock() - start < (u64)seconds * NSEC_PER_SEC)
		perfx_emit(&bulk_event, &bulk);
	hrtimer_cancel(&timer);
}

static void stop_interrupts(void)
{
	local_irq_disable();
	sick_walk();
	sick_spin();
	local_irq_enable();
}

static void stop_preemption(void)
{
	preempt_disable();
	sick_walk();
	sick_spin();
	preempt_enable();
}

static void fault(void)
{
	sick_walk();
	WRITE_ONCE(*(int *)UNMAPPED, 0);
}

static void fault_midway(void)
{
	sick_walk();
	perfx_emit(&step_event, (const struct step *)UNMAPPED);
}

static void (*const failures[])(void) = { stop_interrupts, stop_preemption, stop_midway, fault,
					  fault_midway };

/* The parameter lock would keep "stuck" and "released" from being used meanwhile. */
static int set_fail(const char *value, const struct kernel_param *param)
{
	static const char *const names[] = { "irqs", "preempt", "midway", "oops", "oops-midway" };
	const int index = sysfs_match_string(names, value);

	if (index < 0)
		return index;
	kernel_param_unlock(THIS_MODULE);
	failures[index]();
	kernel_param_lock(THIS_MODULE);
	return 0;
}

static const struct kernel_param_ops fail_ops = { .set = set_fail };
module_param_cb(fail, &fail_ops, NULL, 0200);
module_param(stuck, bool, 0444);
module_param(released, bool, 0200);

static void unregister_events(void)
{
	perfx_unregister(&bulk_event);
	perfx_unregister(&step_event);
	perfx_unregister(&probe_event);
}

static noinline void __init sick_probe(void)
{
	perfx_emit(&probe_event, &(struct step){ 42 });
	barrier();
}

static int __init sick_init(void)
{
	int err = perfx_register(&probe_event);

	sick_probe();
	err = err ?: perfx_register(&step_event);
	err = err ?: perfx_register(&bulk_event);
	if (err)
		unregister_events();
	return err;
}
module_init(sick_init);

static void __exit sick_exit(void)
{
	unregister_events();
}
module_exit(sick_exit);

MODULE_DESCRIPTION("A driver that hangs and crashes, for perfx's tests");
MODULE_LICENSE("GPL");
