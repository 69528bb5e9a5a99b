// SPDX-License-Identifier: GPL-2.0
#include <linux/bitrev.h>
#include <linux/capability.h>
#include <linux/uaccess.h>

#include "arch.h"
#include "attr.h"
#include "compat.h"

#define SAMPLE_FIELDS                                                                           \
	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |         \
	 PERF_SAMPLE_ADDR | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU |          \
	 PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_RAW | PERF_SAMPLE_REGS_USER | \
	 PERF_SAMPLE_STACK_USER)

/* Of flag_names[], by position. */
#define REFUSED_FLAGS                                                                 \
	(GENMASK_ULL(3, 2) /* pinned, exclusive */ | BIT_ULL(11) /* inherit_stat */ | \
	 BIT_ULL(28) /* namespaces */ | GENMASK_ULL(63, 30) /* from bpf_event on */)

#define SW_CGROUP_SWITCHES 11 /* the last software event; 5.10 has no name for it */

/*
 * The names are spelt out here, and not taken from the kernel's header, so that every kernel
 * refuses the same bit in the same words.
 */
static const char *const flag_names[] = {
	"disabled",
	"inherit",
	"pinned",
	"exclusive",
	"exclude_user",
	"exclude_kernel",
	"exclude_hv",
	"exclude_idle",
	"mmap",
	"comm",
	"freq",
	"inherit_stat",
	"enable_on_exec",
	"task",
	"watermark",
	"precise_ip",
	"precise_ip",
	"mmap_data",
	"sample_id_all",
	"exclude_host",
	"exclude_guest",
	"exclude_callchain_kernel",
	"exclude_callchain_user",
	"mmap2",
	"comm_exec",
	"use_clockid",
	"context_switch",
	"write_backward",
	"namespaces",
	"ksymbol",
	"bpf_event",
	"aux_output",
	"cgroup",
	"text_poke",
	"build_id",
	"inherit_thread",
	"remove_on_exec",
	"sigtrap",
};

static const char *const sample_names[] = {
	"IP",
	"TID",
	"TIME",
	"ADDR",
	"READ",
	"CALLCHAIN",
	"ID",
	"CPU",
	"PERIOD",
	"STREAM_ID",
	"RAW",
	"BRANCH_STACK",
	"REGS_USER",
	"STACK_USER",
	"WEIGHT",
	"DATA_SRC",
	"IDENTIFIER",
	"TRANSACTION",
	"REGS_INTR",
	"PHYS_ADDR",
	"AUX",
	"CGROUP",
	"DATA_PAGE_SIZE",
	"CODE_PAGE_SIZE",
	"WEIGHT_STRUCT",
};

static const char *const format_names[] = {
	"TOTAL_TIME_ENABLED", "TOTAL_TIME_RUNNING", "ID", "GROUP", "LOST",
};

enum mask_id {
	FLAGS,
	SAMPLE_TYPE,
	READ_FORMAT,
	NR_MASKS
};

static const struct mask {
	const char *member;
	const char *prefix;
	const char *const *names;
	unsigned int nr_names;
	u64 implemented;
} masks[NR_MASKS] = {
	[FLAGS] = { "flags", "", flag_names, ARRAY_SIZE(flag_names), ~REFUSED_FLAGS },
	[SAMPLE_TYPE] = { "sample_type", "PERF_SAMPLE_", sample_names, ARRAY_SIZE(sample_names),
			  SAMPLE_FIELDS },
	[READ_FORMAT] = { "read_format", "PERF_FORMAT_", format_names, ARRAY_SIZE(format_names),
			  PERF_FORMAT_ID | PERFX_FORMAT_LOST },
};

/* Bits and events were only ever appended, so a count describes what a kernel knew. */
static const struct era {
	const char *name;
	u32 attr_size;
	u8 known_bits[NR_MASKS];
	u8 last_software_event;
} eras[] = {
	[PERFX_ABI_CURRENT] = { "current",
				sizeof(struct perf_event_attr),
				{ ARRAY_SIZE(flag_names), ARRAY_SIZE(sample_names),
				  ARRAY_SIZE(format_names) },
				SW_CGROUP_SWITCHES },
	[PERFX_ABI_3_11] = { "3.11",
			     PERF_ATTR_SIZE_VER3,
			     { 23, 16, 4 },
			     PERF_COUNT_SW_EMULATION_FAULTS },
	[PERFX_ABI_2_6_37] = { "2.6.37",
			       PERF_ATTR_SIZE_VER1,
			       { 18, 11, 4 },
			       PERF_COUNT_SW_EMULATION_FAULTS },
};

int perfx_refuse(char *reason, int err, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(reason, PERFX_REASON_SIZE, format, args);
	va_end(args);
	return err;
}

int perfx_attr_copy(struct perf_event_attr *attr, struct perf_event_attr __user *from,
		    enum perfx_abi abi, char *reason)
{
	const struct era *era = &eras[abi];
	int err = -E2BIG;
	u32 size;

	memset(attr, 0, sizeof(*attr));
	if (get_user(size, &from->size))
		return perfx_refuse(reason, -EFAULT, "attr: bad address");

	size = size ?: PERF_ATTR_SIZE_VER0;
	if (size >= PERF_ATTR_SIZE_VER0 && size <= PAGE_SIZE)
		err = copy_struct_from_user(attr, era->attr_size, from, size);
	if (err == -E2BIG) {
		/* The size is a courtesy: a read-only attr gets E2BIG all the same. */
		put_user(era->attr_size, &from->size);
		return perfx_refuse(reason, err, "size: abi %s takes %u bytes, not %u", era->name,
				    era->attr_size, size);
	}
	return err ? perfx_refuse(reason, err, "attr: bad address") : 0;
}

static u64 known_bits(const struct era *era, enum mask_id id)
{
	return BIT_ULL(era->known_bits[id]) - 1;
}

void perfx_attr_describe(struct perfx_info *info)
{
	const struct era *era = &eras[info->abi];

	info->attr_size = era->attr_size;
	info->sample_type = SAMPLE_FIELDS & known_bits(era, SAMPLE_TYPE);
	if (!perfx_arch_regs_mask)
		info->sample_type &= ~(u64)(PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER);
	info->regs_user = info->sample_type & PERF_SAMPLE_REGS_USER ? perfx_arch_regs_mask : 0;
}

/* The bit-fields that follow read_format, with the first as bit 0. */
static u64 attr_flags(const struct perf_event_attr *attr)
{
	u64 flags;

	memcpy(&flags, (const u8 *)attr + offsetofend(struct perf_event_attr, read_format),
	       sizeof(flags));
#ifdef __BIG_ENDIAN_BITFIELD
	flags = (u64)bitrev32(flags) << 32 | bitrev32(flags >> 32);
#endif
	return flags;
}

static int check_masks(const struct perf_event_attr *attr, const struct era *era, char *reason)
{
	const u64 values[NR_MASKS] = { attr_flags(attr), attr->sample_type, attr->read_format };
	const struct mask *mask;
	unsigned int id, bit;

	/*
	 * All unknown bits come first: that is the answer which a probing recorder steps down on.
	 */
	for (id = 0; id < NR_MASKS; id++) {
		if (!(values[id] & ~known_bits(era, id)))
			continue;
		mask = &masks[id];
		bit = __ffs64(values[id] & ~known_bits(era, id));
		if (bit >= mask->nr_names)
			return perfx_refuse(reason, -EINVAL, "%s: unknown bit %u", mask->member,
					    bit);
		return perfx_refuse(reason, -EINVAL, "%s%s: not in abi %s", mask->prefix,
				    mask->names[bit], era->name);
	}

	for (id = 0; id < NR_MASKS; id++) {
		mask = &masks[id];
		if (values[id] & ~mask->implemented)
			return perfx_refuse(reason, -EOPNOTSUPP, "%s%s: not supported",
					    mask->prefix,
					    mask->names[__ffs64(values[id] & ~mask->implemented)]);
	}
	return 0;
}

/* Returns the name of a nonzero member that nothing here would act on, or NULL. */
static const char *unused_member(const struct perf_event_attr *attr)
{
	const size_t end = offsetofend(struct perf_event_attr, aux_sample_size);
	const bool breakpoint = attr->type == PERF_TYPE_BREAKPOINT;

	if (attr->bp_type && !breakpoint)
		return "bp_type";
	if (attr->config1 && !breakpoint && !perfx_attr_is_hardware(attr))
		return "config1";
	if (attr->config2 && !breakpoint && !perfx_attr_is_hardware(attr))
		return "config2";
	if (attr->branch_sample_type)
		return "branch_sample_type";
	if (attr->sample_regs_intr)
		return "sample_regs_intr";
	if (attr->aux_watermark)
		return "aux_watermark";
	if (attr->__reserved_2)
		return "__reserved_2";
	if (attr->aux_sample_size)
		return "aux_sample_size";
	if (memchr_inv((const u8 *)attr + end, 0, sizeof(*attr) - end))
		return "aux_action, sig_data or config3";
	return NULL;
}

static int check_driver_source(const struct perf_event_attr *attr, char *reason)
{
	if (attr->type != PERF_TYPE_TRACEPOINT)
		return perfx_refuse(reason, -EINVAL, "type: a driver event is a tracepoint");
	if (attr->freq)
		return perfx_refuse(reason, -EOPNOTSUPP, "freq: a driver event needs a period");
	if (attr->exclude_kernel)
		return perfx_refuse(reason, -EINVAL,
				    "exclude_kernel: a driver event fires only in the kernel");
	if (attr->exclude_idle)
		return perfx_refuse(reason, -EOPNOTSUPP,
				    "exclude_idle: not supported for a driver event");
	return 0;
}

static int check_breakpoint(const struct perf_event_attr *attr, char *reason)
{
	if (!perfx_arch_has_breakpoints)
		return perfx_refuse(
			reason, -EOPNOTSUPP,
			"type: on this architecture only perf can step over a breakpoint");
	if (attr->bp_addr >= TASK_SIZE_MAX && !capable(CAP_SYS_ADMIN))
		return perfx_refuse(reason, -EPERM,
				    "bp_addr: a kernel address needs CAP_SYS_ADMIN");
	return 0;
}

static int check_source(const struct perf_event_attr *attr, const struct era *era, char *reason)
{
	if (attr->type == PERF_TYPE_SOFTWARE && attr->config > era->last_software_event)
		return perfx_refuse(reason, -ENOENT, "config: abi %s has no software event %llu",
				    era->name, attr->config);
	if (perfx_attr_is_software(attr, PERF_COUNT_SW_BPF_OUTPUT))
		return perfx_refuse(reason, -EOPNOTSUPP, "config: bpf-output is not supported");
	return attr->type == PERF_TYPE_BREAKPOINT ? check_breakpoint(attr, reason) : 0;
}

static int check_rate(const struct perf_event_attr *attr, char *reason)
{
	if (attr->freq && attr->sample_freq > PERFX_MAX_FREQ)
		return perfx_refuse(reason, -EINVAL, "sample_freq: at most %d", PERFX_MAX_FREQ);
	if (attr->sample_period > S64_MAX)
		return perfx_refuse(reason, -EINVAL, "sample_period: at most %lld", S64_MAX);
	if (!attr->sample_period && !perfx_attr_is_dummy(attr))
		return perfx_refuse(reason, -EINVAL, "%s: 0 would never sample",
				    attr->freq ? "sample_freq" : "sample_period");
	return 0;
}

static int check_user_state(const struct perf_event_attr *attr, char *reason)
{
	bool regs = attr->sample_type & PERF_SAMPLE_REGS_USER;
	bool stack = attr->sample_type & PERF_SAMPLE_STACK_USER;

	if ((regs || stack) && !perfx_arch_regs_mask)
		return perfx_refuse(reason, -EOPNOTSUPP,
				    "PERF_SAMPLE_%s_USER: not supported on this architecture",
				    regs ? "REGS" : "STACK");
	if (regs && (!attr->sample_regs_user || attr->sample_regs_user & ~perfx_arch_regs_mask))
		return perfx_refuse(reason, -EINVAL, "sample_regs_user: choose from %#llx",
				    perfx_arch_regs_mask);
	if (stack && (attr->sample_stack_user >= U16_MAX || attr->sample_stack_user % sizeof(u64)))
		return perfx_refuse(reason, -EINVAL,
				    "sample_stack_user: a multiple of 8, at most 65528");
	if (attr->sample_max_stack > PERFX_MAX_STACK)
		return perfx_refuse(reason, -EINVAL, "sample_max_stack: at most %d",
				    PERFX_MAX_STACK);
	return 0;
}

perfx_clock_t perfx_attr_clock(const struct perf_event_attr *attr)
{
	if (!attr->use_clockid)
		return NULL;

	switch (attr->clockid) {
	case CLOCK_MONOTONIC:
		return ktime_get_mono_fast_ns;
	case CLOCK_MONOTONIC_RAW:
		return ktime_get_raw_fast_ns;
	case CLOCK_REALTIME:
		return ktime_get_real_fast_ns;
	case CLOCK_BOOTTIME:
		return ktime_get_boot_fast_ns;
	case CLOCK_TAI:
		return PERFX_TAI_CLOCK;
	default:
		return NULL;
	}
}

int perfx_attr_check(const struct perf_event_attr *attr, enum perfx_abi abi, bool from_driver,
		     char *reason)
{
	const char *unused = unused_member(attr);
	int err;

	err = check_masks(attr, &eras[abi], reason);
	if (err)
		return err;
	if (unused)
		return perfx_refuse(reason, -EOPNOTSUPP, "%s: not supported", unused);
	if (attr->use_clockid && !perfx_attr_clock(attr))
		return perfx_refuse(reason, -EINVAL, "clockid: clock %d cannot stamp records",
				    attr->clockid);

	err = from_driver ? check_driver_source(attr, reason) :
			    check_source(attr, &eras[abi], reason);
	return err ?: check_rate(attr, reason) ?: check_user_state(attr, reason);
}
