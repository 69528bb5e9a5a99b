/* SPDX-License-Identifier: GPL-2.0 */
/* The one place where a perf_event_attr is checked. Later code trusts it. */
#ifndef PERFX_ATTR_H
#define PERFX_ATTR_H

#include <linux/perf_event.h>

#include "channel.h"

/* Writes a line into @reason, of PERFX_REASON_SIZE bytes, and returns @err. */
__printf(3, 4) int perfx_refuse(char *reason, int err, const char *format, ...);

/* Copies an attr as a kernel of @abi would. */
int perfx_attr_copy(struct perf_event_attr *attr, struct perf_event_attr __user *from,
		    enum perfx_abi abi, char *reason);
int perfx_attr_check(const struct perf_event_attr *attr, enum perfx_abi abi, bool from_driver,
		     char *reason);
/* Fills in the members of @info that depend on its abi. */
void perfx_attr_describe(struct perfx_info *info);
/* The clock of use_clockid, which an NMI may read. NULL without that bit, or for a wrong id. */
perfx_clock_t perfx_attr_clock(const struct perf_event_attr *attr);

static inline bool perfx_attr_is_software(const struct perf_event_attr *attr, u64 config)
{
	return attr->type == PERF_TYPE_SOFTWARE && attr->config == config;
}

/* Whether a PMU counts it. Each PMU has a type of its own, beyond the fixed ones. */
static inline bool perfx_attr_is_hardware(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE ||
	       attr->type == PERF_TYPE_RAW || attr->type >= PERF_TYPE_MAX;
}

static inline bool perfx_attr_is_dummy(const struct perf_event_attr *attr)
{
	return perfx_attr_is_software(attr, PERF_COUNT_SW_DUMMY);
}

static inline bool perfx_attr_wants_mmap(const struct perf_event_attr *attr)
{
	return attr->mmap || attr->mmap2 || attr->mmap_data;
}

static inline bool perfx_attr_needs_kprobes(const struct perf_event_attr *attr)
{
	return perfx_attr_wants_mmap(attr) || attr->ksymbol;
}

#endif /* PERFX_ATTR_H */
