// SPDX-License-Identifier: GPL-2.0
#include <glob.h>
#include <sys/utsname.h>

#include "capture/describe.h"
#include "capture/syntax.h"

#define TOPOLOGY_FILE  "/sys/devices/system/cpu/cpu%u/topology/%s"
#define NODE_DIRECTORY "/sys/devices/system/node"

static void put_value(struct text *out, const char *value)
{
	text_put(out, value, strcspn(value, "\n"));
}

static void describe_processor(struct write_features *features)
{
	static const char *const id_keys[] = { "vendor_id", "cpu family", "model", "stepping" };
	char *cpuinfo = sysfs_text("/proc/cpuinfo");
	const char *name = sysfs_value(cpuinfo, "model name");
	struct text text = {};
	size_t found = 0;

	if (name) {
		put_value(&text, name);
		emit_string(&features->body[FEATURE_CPUDESC], text_string(&text));
	}
	for (text.n = 0; found < ARRAY_SIZE(id_keys) && sysfs_value(cpuinfo, id_keys[found]);) {
		text_puts(&text, found ? "," : "");
		put_value(&text, sysfs_value(cpuinfo, id_keys[found++]));
	}
	if (found == ARRAY_SIZE(id_keys))
		emit_string(&features->body[FEATURE_CPUID], text_string(&text));
	text_free(&text);
	free(cpuinfo);
}

/* The distinct values of one topology file, after their number. */
static void emit_sibling_lists(struct text *out, u32 nr_cpus, const char *file)
{
	struct interner lists = {};

	for (u32 cpu = 0; cpu < nr_cpus; cpu++) {
		char *list = sysfs_text(TOPOLOGY_FILE, cpu, file);

		if (list)
			intern_string(&lists, list);
		free(list);
	}
	emit_u32(out, lists.items.n);
	vec_for_each(list, &lists.items)
		emit_string(out, list->key);
	interner_free(&lists);
}

static void describe_topology(struct text *out, u32 nr_cpus, u32 online_cpu)
{
	emit_sibling_lists(out, nr_cpus, "core_siblings_list");
	emit_sibling_lists(out, nr_cpus, "thread_siblings_list");
	for (u32 cpu = 0; cpu < nr_cpus; cpu++) {
		emit_u32(out, sysfs_number(-1, TOPOLOGY_FILE, cpu, "core_id"));
		emit_u32(out, sysfs_number(-1, TOPOLOGY_FILE, cpu, "physical_package_id"));
	}
	/* perf takes a pipe's padding for the start of the dies, so an empty list must be there. */
	if (sysfs_number(-1, TOPOLOGY_FILE, online_cpu, "die_id") < 0) {
		text_repeat(out, '\0', (int)((1 + nr_cpus) * sizeof(u32)));
		return;
	}
	emit_sibling_lists(out, nr_cpus, "die_cpus_list");
	for (u32 cpu = 0; cpu < nr_cpus; cpu++)
		emit_u32(out, sysfs_number(-1, TOPOLOGY_FILE, cpu, "die_id"));
}

static void describe_cpus(struct write_features *features)
{
	struct number_list present = {}, online = {};
	u32 nr_cpus;

	sysfs_cpus(&present, "present");
	sysfs_cpus(&online, "online");
	nr_cpus = present.v[present.n - 1] + 1;
	emit_u32(&features->body[FEATURE_NRCPUS], nr_cpus);
	emit_u32(&features->body[FEATURE_NRCPUS], online.n);
	describe_topology(&features->body[FEATURE_CPU_TOPOLOGY], nr_cpus, online.v[0]);
	vec_free(&present);
	vec_free(&online);
}

static u64 kilobytes(const char *meminfo, const char *label)
{
	const char *at = meminfo ? strstr(meminfo, label) : NULL;

	return at ? strtoull(at + strlen(label), NULL, 10) : 0;
}

static void describe_memory(struct write_features *features)
{
	struct text *out = &features->body[FEATURE_NUMA_TOPOLOGY];
	char *meminfo = sysfs_text("/proc/meminfo");
	struct number_list nodes = {};

	if (meminfo)
		emit_u64(&features->body[FEATURE_TOTAL_MEM], kilobytes(meminfo, "MemTotal:"));
	free(meminfo);
	sysfs_numbered(&nodes, "node", NODE_DIRECTORY);
	if (nodes.n)
		emit_u32(out, nodes.n);
	vec_for_each(node, &nodes) {
		char *cpus = sysfs_text(NODE_DIRECTORY "/node%u/cpulist", *node);

		meminfo = sysfs_text(NODE_DIRECTORY "/node%u/meminfo", *node);
		emit_u32(out, *node);
		emit_u64(out, kilobytes(meminfo, "MemTotal:"));
		emit_u64(out, kilobytes(meminfo, "MemFree:"));
		emit_string(out, cpus ?: "");
		free(meminfo);
		free(cpus);
	}
	vec_free(&nodes);
}

static void describe_pmus(struct text *out)
{
	glob_t found;

	if (glob(PMU_DIRECTORY "/*/type", 0, NULL, &found))
		return;
	emit_u32(out, found.gl_pathc);
	for (size_t i = 0; i < found.gl_pathc; i++) {
		char *name = found.gl_pathv[i] + strlen(PMU_DIRECTORY "/");

		emit_u32(out, sysfs_number(-1, "%s", found.gl_pathv[i]));
		emit_string(out, strsep(&name, "/"));
	}
	globfree(&found);
}

void describe_host(struct write_features *features)
{
	struct utsname system;

	if (!uname(&system)) {
		emit_string(&features->body[FEATURE_HOSTNAME], system.nodename);
		emit_string(&features->body[FEATURE_OSRELEASE], system.release);
		emit_string(&features->body[FEATURE_ARCH], system.machine);
	}
	describe_processor(features);
	describe_cpus(features);
	describe_memory(features);
	describe_pmus(&features->body[FEATURE_PMU_MAPPINGS]);
}
