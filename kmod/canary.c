// SPDX-License-Identifier: GPL-2.0
/* The canary is a function of ours, whose entry is probed in the same way as the kernel's. */
#include <linux/kprobes.h>
#include <linux/workqueue.h>

#include "canary.h"
#include "compat.h"

#define WATCH_INTERVAL (HZ / 20)

static atomic_long_t outages;

unsigned long perfx_kprobe_outages(void)
{
	return atomic_long_read(&outages);
}

#if PERFX_HAS_KPROBES

static struct kprobe probe;
static unsigned int users;

static noinline void canary(bool *heard)
{
	barrier_data(heard);
}

static int on_canary(struct kprobe *kprobe, struct pt_regs *regs)
{
	*(bool *)regs_get_kernel_argument(regs, 0) = true;
	return 0;
}

bool perfx_kprobes_fire(void)
{
	void (*call)(bool *heard) = canary;
	bool heard = false;

	/* Or the compiler may call a copy of it. */
	OPTIMIZER_HIDE_VAR(call);
	call(&heard);
	if (!heard)
		atomic_long_inc(&outages);
	return heard;
}

static void watch(struct work_struct *work);
/* Deferrable: an idle machine maps nothing. */
static DECLARE_DEFERRABLE_WORK(watch_work, watch);

static void watch(struct work_struct *work)
{
	perfx_kprobes_fire();
	queue_delayed_work(system_power_efficient_wq, &watch_work, WATCH_INTERVAL);
}

int perfx_canary_get(void)
{
	int err;

	if (!users) {
		probe = (struct kprobe){ .addr = (void *)canary, .pre_handler = on_canary };
		err = register_kprobe(&probe);
		if (err)
			return err == -ENOMEM ? err : -EOPNOTSUPP;
		queue_delayed_work(system_power_efficient_wq, &watch_work, WATCH_INTERVAL);
	}
	users++;
	return 0;
}

void perfx_canary_put(void)
{
	if (--users)
		return;
	cancel_delayed_work_sync(&watch_work);
	unregister_kprobe(&probe);
}

#else

bool perfx_kprobes_fire(void)
{
	return false;
}

int perfx_canary_get(void)
{
	return -EOPNOTSUPP;
}

void perfx_canary_put(void)
{
}

#endif
