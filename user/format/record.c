// SPDX-License-Identifier: GPL-2.0
#include "format/record.h"

#define HEADER_AND(bytes) (sizeof(struct perf_event_header) + (bytes))
#define KERNEL(type, ...) [PERF_RECORD_##type] = { #type, __VA_ARGS__ }
#define TOOL(type, ...)	  [RECORD_##type] = { #type, __VA_ARGS__ }

static const struct record_shape {
	const char *name;
	u16 fixed_size;
	bool then_string;
} shapes[RECORD_TOOL_END] = {
	KERNEL(MMAP, sizeof(struct mmap_record), true),
	KERNEL(LOST, sizeof(struct lost_record), false),
	KERNEL(COMM, sizeof(struct comm_record), true),
	KERNEL(EXIT, sizeof(struct task_record), false),
	KERNEL(THROTTLE, sizeof(struct throttle_record), false),
	KERNEL(UNTHROTTLE, sizeof(struct throttle_record), false),
	KERNEL(FORK, sizeof(struct task_record), false),
	KERNEL(READ, HEADER_AND(16), false),
	KERNEL(SAMPLE, 0, false),
	KERNEL(MMAP2, sizeof(struct mmap2_record), true),
	KERNEL(AUX, HEADER_AND(24), false),
	KERNEL(ITRACE_START, HEADER_AND(8), false),
	KERNEL(LOST_SAMPLES, sizeof(struct lost_samples_record), false),
	KERNEL(SWITCH, 0, false),
	KERNEL(SWITCH_CPU_WIDE, sizeof(struct switch_cpu_wide_record), false),
	KERNEL(NAMESPACES, sizeof(struct namespaces_record), false),
	KERNEL(KSYMBOL, sizeof(struct ksymbol_record), true),
	KERNEL(BPF_EVENT, HEADER_AND(16), false),
	KERNEL(CGROUP, sizeof(struct cgroup_record), true),
	KERNEL(TEXT_POKE, HEADER_AND(12), false),
	KERNEL(AUX_OUTPUT_HW_ID, HEADER_AND(8), false),
	TOOL(ATTR, HEADER_AND(PERF_ATTR_SIZE_VER0), false),
	TOOL(EVENT_TYPE, 0, false),
	TOOL(TRACING_DATA, sizeof(struct tracing_data_record), false),
	TOOL(BUILD_ID, sizeof(struct build_id_record), true),
	TOOL(FINISHED_ROUND, 0, false),
	TOOL(ID_INDEX, sizeof(struct id_index_record), false),
	TOOL(AUXTRACE_INFO, HEADER_AND(8), false),
	TOOL(AUXTRACE, sizeof(struct auxtrace_record), false),
	TOOL(AUXTRACE_ERROR, 0, false),
	TOOL(THREAD_MAP, 0, false),
	TOOL(CPU_MAP, 0, false),
	TOOL(STAT_CONFIG, 0, false),
	TOOL(STAT, 0, false),
	TOOL(STAT_ROUND, 0, false),
	TOOL(EVENT_UPDATE, sizeof(struct event_update_record), false),
	TOOL(TIME_CONV, 0, false),
	TOOL(FEATURE, sizeof(struct feature_record), false),
	TOOL(COMPRESSED, 0, false),
	TOOL(FINISHED_INIT, 0, false),
	TOOL(COMPRESSED2, HEADER_AND(8), false),
};

const char *record_type_name(u32 type)
{
	return type < ARRAY_SIZE(shapes) ? shapes[type].name : NULL;
}

bool record_is_whole(const struct perf_event_header *header)
{
	const struct record_shape *shape;

	if (header->type >= ARRAY_SIZE(shapes))
		return true;
	shape = &shapes[header->type];
	if (header->size < shape->fixed_size)
		return false;
	return !shape->then_string ||
	       memchr((const u8 *)header + shape->fixed_size, 0, header->size - shape->fixed_size);
}
