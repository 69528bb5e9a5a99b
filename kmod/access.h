/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PERFX_ACCESS_H
#define PERFX_ACCESS_H

#include <linux/capability.h>
#include <linux/security.h>

/* Kernel counters skip perf's permission checks, so these stand in for them. */
static inline int perfx_check_access(void)
{
	return perfmon_capable() ? security_locked_down(LOCKDOWN_PERF) : -EPERM;
}

#endif /* PERFX_ACCESS_H */
