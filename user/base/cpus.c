// SPDX-License-Identifier: GPL-2.0
#include "base/cpus.h"

#include <limits.h>
#include <sched.h>

#include "base/file.h"
#include "base/list.h"

#define CPUS_MAX 8192 /* that a kernel can be built for */

static void append_setting(struct text *into, const char *folder, const char *name)
{
	char *path = xasprintf("%s/%s", folder, name);

	read_file(path, into);
	free(path);
}

/* No quota reads "max" in version 2, and -1 in version 1. */
static unsigned int quota_in(const char *folder, bool is_unified)
{
	struct text text = {};
	s64 quota, period;
	char *end;

	append_setting(&text, folder, is_unified ? "cpu.max" : "cpu.cfs_quota_us");
	if (!is_unified)
		append_setting(&text, folder, "cpu.cfs_period_us");
	quota = strtoll(text_string(&text), &end, 10);
	period = strtoll(end, NULL, 10);
	text_free(&text);
	return quota > 0 && period > 0 ? min_t(s64, (quota - 1) / period + 1, UINT_MAX) : UINT_MAX;
}

/* A container may have its own cgroup mounted in place of the root, so that counts too. */
static unsigned int least_quota(const char *mounts, const char *controllers, const char *cgroup)
{
	char *folder = xasprintf("%s/%s%s", mounts, controllers, cgroup);
	char *below_root = folder + strlen(folder) - strlen(cgroup), *last;
	unsigned int least = quota_in(folder, !*controllers);

	while ((last = strrchr(below_root, '/'))) {
		*last = '\0';
		least = min(least, quota_in(folder, !*controllers));
	}
	free(folder);
	return least;
}

static bool controls_cpu(const char *controllers)
{
	struct list names = {};
	bool found = !*controllers;

	list_split(&names, controllers, LIST_OF_NAMES);
	vec_for_each(name, &names)
		found |= !strcmp(name->text, "cpu");
	list_free(&names);
	return found;
}

unsigned int cgroup_cpus(const char *membership, const char *mounts)
{
	unsigned int least = UINT_MAX;
	struct list lines = {};

	list_split(&lines, membership, "");
	vec_for_each(line, &lines) {
		char *rest = line->text;
		const char *controllers;

		strsep(&rest, ":");
		controllers = strsep(&rest, ":");
		if (rest && controls_cpu(controllers))
			least = min(least, least_quota(mounts, controllers, rest));
	}
	list_free(&lines);
	return least;
}

unsigned int usable_cpus(void)
{
	cpu_set_t mask[CPUS_MAX / CPU_SETSIZE];
	struct text membership = {};
	unsigned int cpus;

	if (sched_getaffinity(0, sizeof(mask), mask))
		return 1;
	read_file("/proc/self/cgroup", &membership);
	cpus = min_t(unsigned int, CPU_COUNT_S(sizeof(mask), mask),
		     cgroup_cpus(text_string(&membership), "/sys/fs/cgroup"));
	text_free(&membership);
	return cpus;
}
