/* SPDX-License-Identifier: GPL-2.0 */
/* How many CPUs this process can keep busy. */
#ifndef PERFX_BASE_CPUS_H
#define PERFX_BASE_CPUS_H

/* By its affinity mask and the quotas of its cgroups; at least 1. */
unsigned int usable_cpus(void);
/*
 * The least quota, in CPUs and rounded up, of the cgroups in @membership and those above them; or
 * UINT_MAX. @membership has the form of /proc/self/cgroup, and @mounts that of /sys/fs/cgroup.
 */
unsigned int cgroup_cpus(const char *membership, const char *mounts);

#endif
