// SPDX-License-Identifier: GPL-2.0
/* The names of software, hardware and cache events. */
#include <stdio.h>
#include <strings.h>

#include "capture/syntax.h"

#define SOFTWARE(id) PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##id
#define HARDWARE(id) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##id

#define CACHE_OPERATION_SHIFT 8
#define CACHE_RESULT_SHIFT    16
#define RAW_DIGITS_MAX	      16

static const struct counter_name {
	u32 type;
	u64 config;
	const char *name, *alias;
} counters[] = {
	{ SOFTWARE(CPU_CLOCK), "cpu-clock", NULL },
	{ SOFTWARE(TASK_CLOCK), "task-clock", NULL },
	{ SOFTWARE(PAGE_FAULTS), "page-faults", "faults" },
	{ SOFTWARE(CONTEXT_SWITCHES), "context-switches", "cs" },
	{ SOFTWARE(CPU_MIGRATIONS), "cpu-migrations", "migrations" },
	{ SOFTWARE(PAGE_FAULTS_MIN), "minor-faults", NULL },
	{ SOFTWARE(PAGE_FAULTS_MAJ), "major-faults", NULL },
	{ SOFTWARE(ALIGNMENT_FAULTS), "alignment-faults", NULL },
	{ SOFTWARE(EMULATION_FAULTS), "emulation-faults", NULL },
	{ SOFTWARE(DUMMY), "dummy", NULL },
	{ SOFTWARE(BPF_OUTPUT), "bpf-output", NULL },
	{ SOFTWARE(CGROUP_SWITCHES), "cgroup-switches", NULL },
	{ HARDWARE(CPU_CYCLES), "cpu-cycles", "cycles" },
	{ HARDWARE(INSTRUCTIONS), "instructions", NULL },
	{ HARDWARE(CACHE_REFERENCES), "cache-references", NULL },
	{ HARDWARE(CACHE_MISSES), "cache-misses", NULL },
	{ HARDWARE(BRANCH_INSTRUCTIONS), "branch-instructions", "branches" },
	{ HARDWARE(BRANCH_MISSES), "branch-misses", NULL },
	{ HARDWARE(BUS_CYCLES), "bus-cycles", NULL },
	{ HARDWARE(STALLED_CYCLES_FRONTEND), "stalled-cycles-frontend", "idle-cycles-frontend" },
	{ HARDWARE(STALLED_CYCLES_BACKEND), "stalled-cycles-backend", "idle-cycles-backend" },
	{ HARDWARE(REF_CPU_CYCLES), "ref-cycles", NULL },
};

static const char *const caches[PERF_COUNT_HW_CACHE_MAX] = {
	[PERF_COUNT_HW_CACHE_L1D] = "L1-dcache", [PERF_COUNT_HW_CACHE_L1I] = "L1-icache",
	[PERF_COUNT_HW_CACHE_LL] = "LLC",	 [PERF_COUNT_HW_CACHE_DTLB] = "dTLB",
	[PERF_COUNT_HW_CACHE_ITLB] = "iTLB",	 [PERF_COUNT_HW_CACHE_BPU] = "branch",
	[PERF_COUNT_HW_CACHE_NODE] = "node",
};

/* By operation, then by result. */
static const char *const accesses[PERF_COUNT_HW_CACHE_OP_MAX][PERF_COUNT_HW_CACHE_RESULT_MAX] = {
	[PERF_COUNT_HW_CACHE_OP_READ] = { "loads", "load-misses" },
	[PERF_COUNT_HW_CACHE_OP_WRITE] = { "stores", "store-misses" },
	[PERF_COUNT_HW_CACHE_OP_PREFETCH] = { "prefetches", "prefetch-misses" },
};

void counter_list(void (*visit)(const char *name, const char *alias,
				const struct perf_event_attr *attr, void *context),
		  void *context)
{
	struct perf_event_attr attr = {};
	char name[64];

	for (size_t i = 0; i < ARRAY_SIZE(counters); i++) {
		attr.type = counters[i].type;
		attr.config = counters[i].config;
		visit(counters[i].name, counters[i].alias, &attr, context);
	}
	attr.type = PERF_TYPE_HW_CACHE;
	for (u64 cache = 0; cache < ARRAY_SIZE(caches); cache++) {
		for (u64 op = 0; op < ARRAY_SIZE(accesses); op++) {
			for (u64 result = 0; result < ARRAY_SIZE(accesses[op]); result++) {
				snprintf(name, sizeof(name), "%s-%s", caches[cache],
					 accesses[op][result]);
				attr.config = cache | op << CACHE_OPERATION_SHIFT |
					      result << CACHE_RESULT_SHIFT;
				visit(name, NULL, &attr, context);
			}
		}
	}
}

struct counter_search {
	const char *name;
	struct perf_event_attr *attr;
	bool found;
};

static void match(const char *name, const char *alias, const struct perf_event_attr *attr,
		  void *context)
{
	struct counter_search *search = context;

	if (strcasecmp(search->name, name) != 0 && (!alias || strcasecmp(search->name, alias) != 0))
		return;
	search->attr->type = attr->type;
	search->attr->config = attr->config;
	search->found = true;
}

static bool find_raw(const char *name, struct perf_event_attr *attr)
{
	const char *digits = name + (starts_with(name, "r0x") ? 3 : 1);

	if (name[0] != 'r' || !*digits || strlen(digits) > RAW_DIGITS_MAX ||
	    digits[strspn(digits, "0123456789abcdefABCDEF")])
		return false;
	attr->type = PERF_TYPE_RAW;
	attr->config = strtoull(digits, NULL, 16);
	return true;
}

bool counter_find(const char *name, struct perf_event_attr *attr)
{
	struct counter_search search = { .name = name, .attr = attr };

	counter_list(match, &search);
	return search.found || find_raw(name, attr);
}
