// SPDX-License-Identifier: GPL-2.0
#include "format/event-name.h"

#include <linux/hw_breakpoint.h>

#include "base/text.h"

static const char *const hardware_names[] = {
	"cycles",
	"instructions",
	"cache-references",
	"cache-misses",
	"branches",
	"branch-misses",
	"bus-cycles",
	"stalled-cycles-frontend",
	"stalled-cycles-backend",
	"ref-cycles",
};

static const char *const software_names[] = {
	"cpu-clock",	"task-clock",	"page-faults",	    "context-switches", "cpu-migrations",
	"minor-faults", "major-faults", "alignment-faults", "emulation-faults", "dummy",
};

static const struct cache {
	const char *name;
	bool stores, prefetches; /* every cache has loads */
} caches[] = {
	{ "L1-dcache", true, true }, { "L1-icache", false, true }, { "LLC", true, true },
	{ "dTLB", true, true },	     { "iTLB", false, false },	   { "branch", false, false },
	{ "node", true, true },
};

static const struct cache_operation {
	const char *accesses, *misses;
} cache_operations[] = {
	{ "loads", "load-misses" },
	{ "stores", "store-misses" },
	{ "prefetches", "prefetch-misses" },
};

/* On a hybrid machine, the upper half of @config selects one kind of core. */
static void put_hardware(struct text *name, u64 config)
{
	u32 event = config;

	text_printf(name, config >> 32 ? "cpu/%s/" : "%s",
		    event < ARRAY_SIZE(hardware_names) ? hardware_names[event] :
							 "unknown-hardware");
}

static void put_cache(struct text *name, u64 config)
{
	u8 cache = config, operation = config >> 8, result = config >> 16;

	if (cache >= ARRAY_SIZE(caches))
		text_puts(name, "unknown-ext-hardware-cache-type");
	else if (operation >= ARRAY_SIZE(cache_operations))
		text_puts(name, "unknown-ext-hardware-cache-op");
	else if (result > PERF_COUNT_HW_CACHE_RESULT_MISS)
		text_puts(name, "unknown-ext-hardware-cache-result");
	else if ((operation == PERF_COUNT_HW_CACHE_OP_WRITE && !caches[cache].stores) ||
		 (operation == PERF_COUNT_HW_CACHE_OP_PREFETCH && !caches[cache].prefetches))
		text_puts(name, "invalid-cache");
	else
		text_printf(name, "%s-%s", caches[cache].name,
			    result ? cache_operations[operation].misses :
				     cache_operations[operation].accesses);
}

static void put_breakpoint(struct text *name, const struct perf_event_attr *attr)
{
	text_printf(name, "mem:0x%llx:%s%s%s", attr->bp_addr,
		    attr->bp_type & HW_BREAKPOINT_R ? "r" : "",
		    attr->bp_type & HW_BREAKPOINT_W ? "w" : "",
		    attr->bp_type & HW_BREAKPOINT_X ? "x" : "");
}

/*
 * The letters that would ask for this attr. Any privilege or precision letter implies that guests
 * are left out; perf shows H and G where the attr agrees with that, or leaves out the host.
 */
static void put_modifiers(struct text *name, const struct perf_event_attr *attr)
{
	bool some_levels = attr->exclude_kernel || attr->exclude_user || attr->exclude_hv;
	bool some_machines =
		attr->exclude_host || attr->exclude_guest == (some_levels || attr->precise_ip);
	size_t bare = name->n;

	text_putc(name, ':');
	if (some_levels)
		text_printf(name, "%s%s%s", attr->exclude_kernel ? "" : "k",
			    attr->exclude_user ? "" : "u", attr->exclude_hv ? "" : "h");
	text_repeat(name, 'p', attr->precise_ip);
	if (some_machines)
		text_printf(name, "%s%s", attr->exclude_host ? "" : "H",
			    attr->exclude_guest ? "" : "G");
	if (name->n == bare + 1)
		name->n = bare;
}

char *event_default_name(const struct perf_event_attr *attr)
{
	struct text name = {};

	switch (attr->type) {
	case PERF_TYPE_HARDWARE:
		put_hardware(&name, attr->config);
		break;
	case PERF_TYPE_SOFTWARE:
		text_puts(&name, attr->config < ARRAY_SIZE(software_names) ?
					 software_names[attr->config] :
					 "unknown-software");
		break;
	case PERF_TYPE_HW_CACHE:
		put_cache(&name, attr->config);
		break;
	case PERF_TYPE_RAW:
		text_printf(&name, "raw 0x%llx", attr->config);
		break;
	case PERF_TYPE_BREAKPOINT:
		put_breakpoint(&name, attr);
		break;
	case PERF_TYPE_TRACEPOINT:
		return xstrdup("unknown tracepoint");
	default:
		return xasprintf("unknown attr type: %d", (int)attr->type);
	}
	put_modifiers(&name, attr);
	text_string(&name);
	return name.v;
}
