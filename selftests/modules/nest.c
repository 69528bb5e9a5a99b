// SPDX-License-Identifier: GPL-2.0
/*
 * Emits numbered nest:record events from task, softirq, IRQ and NMI context at once.
 *
 * Writing N to /sys/kernel/debug/perfx_nest makes the writer emit N of them, while a timer on its
 * CPU emits from an IRQ and starts a tasklet. The writers send each other NMIs, which therefore
 * arrive at any instruction. Reading the file gives the total for each context.
 */
#include <linux/debugfs.h>
#include <linux/hrtimer.h>
#include <linux/interrupt.h>
#include <linux/module.h>
#include <linux/sched/signal.h>
#include <linux/seq_file.h>

#include "compat.h"
#include "nest.h"
#include "perfx_driver.h"

#define TIMER_NS      (250 * NSEC_PER_USEC)
#define SOFTIRQ_BURST 16
#define IRQ_BURST     8
#define TASK_BURST    32 /* between NMIs to the next CPU */

struct nest_cpu {
	u64 seq[NEST_CONTEXTS];
	bool inside[NEST_CONTEXTS];
	bool writing;
	struct hrtimer timer;
	struct tasklet_struct tasklet;
};

static DEFINE_PER_CPU(struct nest_cpu, nest_cpus);
static struct dentry *control;

static const struct perfx_field record_fields[] = {
	PERFX_INTEGER(struct nest_record, seq),	    PERFX_INTEGER(struct nest_record, cpu),
	PERFX_INTEGER(struct nest_record, context), PERFX_HEX(struct nest_record, interrupted),
	PERFX_ARRAY(struct nest_record, fill),
};

static struct perfx_driver_event record_event =
	PERFX_DRIVER_EVENT("nest", "record", struct nest_record, record_fields);

static enum nest_context current_context(void)
{
	if (in_nmi())
		return NEST_NMI;
	if (hardirq_count())
		return NEST_IRQ;
	return in_serving_softirq() ? NEST_SOFTIRQ : NEST_TASK;
}

static void emit(unsigned int count)
{
	struct nest_cpu *cpu = get_cpu_ptr(&nest_cpus);
	struct nest_record record;
	unsigned int i;

	memset(&record, 0xa5, sizeof(record));
	record.cpu = smp_processor_id();
	record.context = current_context();
	record.interrupted = 0;
	for (i = 0; i < NEST_CONTEXTS; i++)
		record.interrupted |= READ_ONCE(cpu->inside[i]) << i;

	while (count--) {
		record.seq = cpu->seq[record.context]++;
		for (i = 0; i < NEST_FILL_WORDS; i++)
			record.fill[i] = nest_fill(&record, i);
		WRITE_ONCE(cpu->inside[record.context], true);
		perfx_emit(&record_event, &record);
		WRITE_ONCE(cpu->inside[record.context], false);
	}
	put_cpu_ptr(&nest_cpus);
}

#if defined(CONFIG_X86_LOCAL_APIC)
#include <asm/apic.h>
#include <asm/nmi.h>

static int on_nmi(unsigned int type, struct pt_regs *regs)
{
	if (this_cpu_read(nest_cpus.writing))
		emit(1);
	/* NMIs merge and come late, so claim them all while the module is loaded. */
	return NMI_HANDLED;
}

static void send_nmi(unsigned int cpu)
{
	perfx_send_nmi(cpu);
}

#define start_nmis() register_nmi_handler(NMI_LOCAL, on_nmi, 0, KBUILD_MODNAME)
#define stop_nmis()  unregister_nmi_handler(NMI_LOCAL, KBUILD_MODNAME)
#else
#define send_nmi(cpu) ((void)(cpu))
#define start_nmis()  0
#define stop_nmis()   ((void)0)
#endif

static void on_softirq(struct tasklet_struct *tasklet)
{
	emit(SOFTIRQ_BURST);
}

static enum hrtimer_restart on_timer(struct hrtimer *timer)
{
	emit(IRQ_BURST);
	tasklet_schedule(&container_of(timer, struct nest_cpu, timer)->tasklet);
	return HRTIMER_NORESTART;
}

/* The task rearms the timer, so a slow machine cannot drown in interrupts. */
static void burst(unsigned int count)
{
	struct nest_cpu *cpu = get_cpu_ptr(&nest_cpus);
	unsigned int next = cpumask_next(smp_processor_id(), cpu_online_mask);

	if (next >= nr_cpu_ids)
		next = cpumask_first(cpu_online_mask);
	if (!hrtimer_active(&cpu->timer))
		hrtimer_start(&cpu->timer, TIMER_NS, HRTIMER_MODE_REL_PINNED_HARD);
	if (READ_ONCE(per_cpu(nest_cpus, next).writing))
		send_nmi(next);
	emit(count);
	put_cpu_ptr(&nest_cpus);
}

/* The writer must be bound to its CPU, and alone there. */
static ssize_t control_write(struct file *file, const char __user *from, size_t size, loff_t *pos)
{
	struct nest_cpu *cpu = raw_cpu_ptr(&nest_cpus);
	unsigned int left, count;

	if (kstrtouint_from_user(from, size, 0, &left) || current->nr_cpus_allowed != 1)
		return -EINVAL;

	WRITE_ONCE(cpu->writing, true);
	for (; left && !fatal_signal_pending(current); left -= count) {
		count = min_t(unsigned int, left, TASK_BURST);
		burst(count);
		cond_resched();
	}
	WRITE_ONCE(cpu->writing, false);
	hrtimer_cancel(&cpu->timer);
	tasklet_kill(&cpu->tasklet);
	return size;
}

static int control_show(struct seq_file *file, void *data)
{
	unsigned int context, cpu;

	for (context = 0; context < NEST_CONTEXTS; context++) {
		u64 total = 0;

		for_each_possible_cpu(cpu)
			total += per_cpu(nest_cpus, cpu).seq[context];
		seq_printf(file, "%llu\n", total);
	}
	return 0;
}

static int control_open(struct inode *inode, struct file *file)
{
	return single_open(file, control_show, NULL);
}

static const struct file_operations control_fops = {
	.owner = THIS_MODULE,
	.open = control_open,
	.read = seq_read,
	.write = control_write,
	.release = single_release,
};

static int __init nest_init(void)
{
	unsigned int cpu;
	int err;

	for_each_possible_cpu(cpu) {
		struct nest_cpu *state = per_cpu_ptr(&nest_cpus, cpu);

		perfx_hrtimer_setup(&state->timer, on_timer, CLOCK_MONOTONIC,
				    HRTIMER_MODE_REL_PINNED_HARD);
		tasklet_setup(&state->tasklet, on_softirq);
	}

	err = perfx_register(&record_event);
	if (err)
		return err;
	err = start_nmis();
	if (err) {
		perfx_unregister(&record_event);
		return err;
	}
	control = debugfs_create_file(KBUILD_MODNAME, 0600, NULL, NULL, &control_fops);
	return 0;
}
module_init(nest_init);

static void __exit nest_exit(void)
{
	debugfs_remove(control);
	stop_nmis();
	perfx_unregister(&record_event);
}
module_exit(nest_exit);

MODULE_DESCRIPTION("Test of perfx's nested writers");
MODULE_LICENSE("GPL");
