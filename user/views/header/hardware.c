// SPDX-License-Identifier: GPL-2.0
/* The header features that describe CPUs, memory and PMUs. */
#include "format/pmus.h"
#include "format/cpu-names.h"
#include "format/topology.h"
#include "views/header/parts.h"
#include "views/ranges.h"

#define CACHE_VERSION		1
#define MEMORY_TOPOLOGY_VERSION 1
#define MEMORY_BLOCK_LIST_MAX	99 /* characters; perf cuts the list there */

/* Moves @list past a counted list of strings, and returns their number. */
static u32 put_siblings(struct text *out, struct cursor *list, const char *label)
{
	u32 count = cursor_u32(list);

	for (u32 i = 0; i < count && !list->failed; i++) {
		const char *cpus = feature_string(list);

		if (out)
			text_printf(out, "# sibling %-7s : %s\n", label, cpus);
	}
	return count;
}

/*
 * The feature grew twice: sockets and threads; then a core and socket for each CPU; then dies, and
 * a die for each CPU. In a pipe, up to 7 bytes of padding may follow any of these.
 */
void header_cpu_topology(struct feature_printer *p)
{
	u32 cpus = p->rec->cpus_available;
	struct cursor threads, cores = topology_cores(p->rec);
	bool has_cores = !cores.failed, has_dies;

	put_siblings(p->out, &p->body, "sockets");
	threads = p->body;
	put_siblings(NULL, &p->body, NULL);
	if (has_cores)
		cursor_array(&p->body, cpus, 2 * sizeof(u32));
	has_dies = has_cores && cursor_left(&p->body) >= sizeof(u32) &&
		   put_siblings(p->out, &p->body, "dies");
	put_siblings(p->out, &threads, "threads");
	if (!has_cores) {
		text_puts(p->out, "# Core ID and Socket ID information is not available\n");
		return;
	}
	for (u32 cpu = 0; cpu < cpus && !p->body.failed; cpu++) {
		text_printf(p->out, "# CPU %u: Core ID %d, ", cpu, (int)cursor_u32(&cores));
		if (has_dies)
			text_printf(p->out, "Die ID %d, ", (int)cursor_u32(&p->body));
		text_printf(p->out, "Socket ID %d\n", (int)cursor_u32(&cores));
	}
}

/* The kernel's lists are sorted, but old recorders kept other forms, such as "0,1,2,3". */
static void put_cpu_list(struct text *out, const char *list)
{
	struct ranges cpus = { .out = out };

	while (*list >= '0' && *list <= '9') {
		char *end;
		u32 first = strtoul(list, &end, 10);
		u32 last = *end == '-' ? strtoul(end + 1, &end, 10) : first;

		ranges_add(&cpus, first, last);
		list = end + (*end == ',');
	}
	ranges_end(&cpus);
	text_puts(out, cpus.started ? "\n" : "-1\n");
}

void header_numa_topology(struct feature_printer *p)
{
	for (u32 left = cursor_u32(&p->body); left && !p->body.failed; left--) {
		u32 node = cursor_u32(&p->body);
		u64 total = cursor_u64(&p->body), unused = cursor_u64(&p->body);

		text_printf(p->out, "# node%u meminfo  : total = %llu kB, free = %llu kB\n", node,
			    total, unused);
		text_printf(p->out, "# node%u cpu list : ", node);
		put_cpu_list(p->out, feature_string(&p->body));
	}
}

void header_hybrid_topology(struct feature_printer *p)
{
	text_puts(p->out, "# hybrid cpu system:\n");
	for (u32 left = cursor_u32(&p->body); left && !p->body.failed; left--) {
		const char *pmu = feature_string(&p->body);

		text_printf(p->out, "# %s cpu list : %s\n", pmu, feature_string(&p->body));
	}
}

static void put_memory_node(struct feature_printer *p, u64 block_size)
{
	u64 node = cursor_u64(&p->body), bits, present = 0;
	struct text list = {};
	struct ranges blocks = { .out = &list };

	cursor_u64(&p->body);
	bits = cursor_u64(&p->body);
	for (u64 base = 0; base < bits && !p->body.failed; base += 64) {
		u64 word = cursor_u64(&p->body);

		if (bits - base < 64)
			word &= BIT_ULL(bits - base) - 1;
		present += __builtin_popcountll(word);
		ranges_add_bits(&blocks, base, word);
	}
	ranges_end(&blocks);
	text_printf(p->out, "#  %3llu [", node);
	text_byte_size(p->out, present * block_size);
	text_printf(p->out, "]: %.*s\n", MEMORY_BLOCK_LIST_MAX, text_string(&list));
	text_free(&list);
}

void header_memory_topology(struct feature_printer *p)
{
	u64 version = cursor_u64(&p->body), block_size = cursor_u64(&p->body);
	u64 left = cursor_u64(&p->body);

	if (version != MEMORY_TOPOLOGY_VERSION)
		return;
	text_printf(p->out, "# memory nodes (nr %llu, block size 0x%llx):\n", left, block_size);
	for (; left && !p->body.failed; left--)
		put_memory_node(p, block_size);
}

void header_caches(struct feature_printer *p)
{
	text_puts(p->out, "# CPU cache info:\n");
	if (cursor_u32(&p->body) != CACHE_VERSION)
		return;
	for (u32 left = cursor_u32(&p->body); left && !p->body.failed; left--) {
		u32 level = cursor_u32(&p->body);
		const char *kind, *size;

		cursor_array(&p->body, 3, sizeof(u32)); /* line size, sets and ways */
		kind = feature_string(&p->body);
		size = feature_string(&p->body);
		text_printf(p->out, "#  L%d %-15s %8s [%s]\n", (int)level, kind, size,
			    feature_string(&p->body));
	}
}

void header_pmu_mappings(struct feature_printer *p)
{
	u32 count = cursor_u32(&p->body);

	text_puts(p->out, "# pmu mappings: ");
	for (u32 i = 0; i < count && !p->body.failed; i++) {
		u32 type = cursor_u32(&p->body);

		text_printf(p->out, "%s%s = %u", i ? ", " : "", feature_string(&p->body), type);
	}
	text_puts(p->out, count ? "\n" : "not available\n");
}

/* Without @pmu, the name follows the capabilities. */
static void put_capabilities(struct feature_printer *p, const char *pmu)
{
	u32 count = cursor_u32(&p->body);
	struct text list = {};

	for (u32 i = 0; i < count && !p->body.failed; i++) {
		const char *name = feature_string(&p->body);

		text_printf(&list, "%s%s=%s", i ? ", " : "", name, feature_string(&p->body));
	}
	text_printf(p->out, "# %s pmu capabilities: %s\n", pmu ?: feature_string(&p->body),
		    count ? text_string(&list) : "not available");
	text_free(&list);
}

void header_cpu_pmu_caps(struct feature_printer *p)
{
	put_capabilities(p, "cpu");
}

void header_pmu_caps(struct feature_printer *p)
{
	const char *precision = recorded_cpu_capability(p->rec, "max_precise");

	for (u32 left = cursor_u32(&p->body); left && !p->body.failed; left--)
		put_capabilities(p, NULL);
	if (precision && !strcmp(precision, "0") && recorded_pmu_exists(p->rec, "ibs_op"))
		text_puts(
			p->out,
			"# AMD systems uses ibs_op// PMU for some precise events, e.g.: cycles:p, see the 'perf list' man page for further details.\n");
}
