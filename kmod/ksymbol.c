// SPDX-License-Identifier: GPL-2.0
/* No tracepoint fires for the kernel's generated code, so we probe perf_event_ksymbol(). */
#include <linux/kallsyms.h>
#include <linux/kprobes.h>

#include "compat.h"
#include "encode.h"
#include "ksymbol.h"
#include "sideband.h"

#if PERFX_HAS_KSYMBOLS

enum argument {
	TYPE,
	ADDRESS,
	LENGTH,
	UNREGISTER,
	NAME
};

static struct kprobe probe;
static struct perf_event *listener;
static unsigned int users;

static int on_ksymbol(struct kprobe *kprobe, struct pt_regs *regs)
{
	const bool unregister = (u8)regs_get_kernel_argument(regs, UNREGISTER);
	struct perfx_note note = {
		.type = PERF_RECORD_KSYMBOL,
		.mapping.start = regs_get_kernel_argument(regs, ADDRESS),
		.mapping.len = (u32)regs_get_kernel_argument(regs, LENGTH),
		.mapping.flags = unregister ? PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER : 0,
		.symbol_type = regs_get_kernel_argument(regs, TYPE),
		.name = (const char *)regs_get_kernel_argument(regs, NAME),
	};

	note.name_len = strnlen(note.name, KSYM_NAME_LEN - 1);
	perfx_sideband_ksymbol(&note);
	return 0;
}

/* The kernel announces BPF programs only while some event asks, even one that never runs. */
static int start(void)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.disabled = 1,
		.ksymbol = 1,
	};
	unsigned int cpu;
	int err;

	listener = ERR_PTR(-ENODEV);
	for_each_online_cpu(cpu) {
		if (listener == ERR_PTR(-ENODEV))
			listener = perf_event_create_kernel_counter(&attr, cpu, NULL, NULL, NULL);
	}
	if (IS_ERR(listener))
		return PTR_ERR(listener);

	probe = (struct kprobe){ .symbol_name = "perf_event_ksymbol", .pre_handler = on_ksymbol };
	err = register_kprobe(&probe);
	if (err)
		perf_event_release_kernel(listener);
	return err;
}

int perfx_ksymbol_probe_get(void)
{
	int err = users ? 0 : start();

	if (!err)
		users++;
	return !err || err == -ENOMEM ? err : -EOPNOTSUPP;
}

void perfx_ksymbol_probe_put(void)
{
	if (--users)
		return;
	unregister_kprobe(&probe);
	perf_event_release_kernel(listener);
}

#else

int perfx_ksymbol_probe_get(void)
{
	return -EOPNOTSUPP;
}

void perfx_ksymbol_probe_put(void)
{
}

#endif
