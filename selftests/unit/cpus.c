// SPDX-License-Identifier: GPL-2.0
/* cpus [MEMBERSHIP MOUNTS]: prints the quota of those cgroups, or else the CPUs that it can use. */
#include "base/cpus.h"

#include "unit.h"

int main(int argc, char **argv)
{
	printf("%d\n", (int)(argc > 2 ? cgroup_cpus(argv[1], argv[2]) : usable_cpus()));
	return 0;
}
