// SPDX-License-Identifier: GPL-2.0
/*
 * A make-believe network driver with two perfx events. Writing N to its "emit" parameter receives
 * N packets, each an example:rx in the writer's context, and ends the burst with an example:tick.
 * Writing N to its "hang" parameter holds that CPU for N seconds, as a bug would.
 */
#include <linux/module.h>
#include <linux/sched/clock.h>
#include <linux/sched/signal.h>

#include "perfx_driver.h"

#define NR_QUEUES 4
#define MIN_FRAME 64
#define FLAG_LAST 0x80
#define MAX_HANG  600 /* seconds */

struct rx {
	u64 seq;
	u32 len;
	u16 queue;
	u8 flags;
};

static const struct perfx_field rx_fields[] = {
	PERFX_INTEGER(struct rx, seq),
	PERFX_INTEGER(struct rx, len),
	PERFX_INTEGER(struct rx, queue),
	PERFX_HEX(struct rx, flags),
};

static struct perfx_driver_event rx_event =
	PERFX_DRIVER_EVENT("example", "rx", struct rx, rx_fields);

struct tick {
	char device[8];
	s32 budget;
	u32 packets[NR_QUEUES];
};

static const struct perfx_field tick_fields[] = {
	PERFX_STRING(struct tick, device),
	PERFX_INTEGER(struct tick, budget),
	PERFX_ARRAY(struct tick, packets),
};

static struct perfx_driver_event tick_event =
	PERFX_DRIVER_EVENT("example", "tick", struct tick, tick_fields);

static noinline void example_receive(u64 seq, bool last)
{
	/* The struct is built only while somebody records the event. */
	perfx_emit(&rx_event, &(struct rx){
				      .seq = seq,
				      .len = MIN_FRAME + (u8)seq,
				      .queue = seq % NR_QUEUES,
				      .flags = last ? FLAG_LAST : 0,
			      });
	/* Keeps the call from becoming a jump, which would take this function off the stack. */
	barrier();
}

static int example_burst(const char *value, const struct kernel_param *param)
{
	struct tick tick = { .device = "eth0", .budget = MIN_FRAME };
	int count, i;

	if (kstrtoint(value, 0, &count) || count < 0)
		return -EINVAL;

	for (i = 0; i < count; i++) {
		example_receive(i, i == count - 1);
		tick.packets[i % NR_QUEUES]++;
		if (fatal_signal_pending(current))
			return -EINTR;
		cond_resched();
	}
	tick.budget -= count;
	perfx_emit(&tick_event, &tick);
	return 0;
}

static const struct kernel_param_ops emit_ops = { .set = example_burst };
module_param_cb(emit, &emit_ops, NULL, 0200);
MODULE_PARM_DESC(emit, "Write N to emit N example:rx events and one example:tick");

/* Polls a device that never answers. */
static noinline void example_reset(u64 patience)
{
	const u64 start = local_clock();
	unsigned int polls;

	while (local_clock() - start < patience) {
		for (polls = 0; polls < USHRT_MAX; polls++)
			barrier(); /* the line that hangs */
	}
}

static int example_hang(const char *value, const struct kernel_param *param)
{
	unsigned int seconds;

	if (kstrtouint(value, 0, &seconds) || seconds > MAX_HANG)
		return -EINVAL;

	preempt_disable();
	example_reset((u64)seconds * NSEC_PER_SEC);
	preempt_enable();
	return 0;
}

static const struct kernel_param_ops hang_ops = { .set = example_hang };
module_param_cb(hang, &hang_ops, NULL, 0200);
MODULE_PARM_DESC(hang, "Write N to spin for N seconds with preemption off");

static int __init example_init(void)
{
	int err = perfx_register(&rx_event);

	if (err)
		return err;
	err = perfx_register(&tick_event);
	if (err)
		perfx_unregister(&rx_event);
	return err;
}
module_init(example_init);

static void __exit example_exit(void)
{
	perfx_unregister(&tick_event);
	perfx_unregister(&rx_event);
}
module_exit(example_exit);

MODULE_DESCRIPTION("Example of a driver with perfx events");
MODULE_LICENSE("GPL");
