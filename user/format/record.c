// SPDX-License-Identifier: GPL-2.0
#include "format/record.h"

#define THREAD_MAP_ENTRY_SIZE  24
#define STAT_CONFIG_ENTRY_SIZE 16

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
	TOOL(THREAD_MAP, HEADER_AND(8), false),
	TOOL(CPU_MAP, 0, false),
	TOOL(STAT_CONFIG, HEADER_AND(8), false),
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

size_t record_fixed_size(u32 type)
{
	return shapes[type].fixed_size ?: sizeof(struct perf_event_header);
}

/* The count is the last word of the fixed part. */
static u64 array_size(const u8 *fixed_end, size_t item_size)
{
	return min_t(u64, load_u64(fixed_end - sizeof(u64)), UINT16_MAX) * item_size;
}

u64 record_body_size(const struct perf_event_header *header)
{
	size_t fixed = record_fixed_size(header->type);
	const u8 *end = (const u8 *)header + min_t(size_t, fixed, header->size);

	if (header->size < fixed)
		return fixed;
	if (shapes[header->type].then_string)
		return fixed + strnlen((const char *)end, header->size - fixed) + 1;
	switch (header->type) {
	case PERF_RECORD_NAMESPACES:
		return fixed + array_size(end, sizeof(struct perf_ns_link_info));
	case PERF_RECORD_TEXT_POKE:
		return fixed + load_u16(end - 2 * sizeof(u16)) + load_u16(end - sizeof(u16));
	case RECORD_ID_INDEX:
		return fixed + array_size(end, sizeof(struct id_index_entry));
	case RECORD_THREAD_MAP:
		return fixed + array_size(end, THREAD_MAP_ENTRY_SIZE);
	case RECORD_STAT_CONFIG:
		return fixed + array_size(end, STAT_CONFIG_ENTRY_SIZE);
	default:
		return fixed;
	}
}

bool record_is_whole(const struct perf_event_header *header)
{
	return record_body_size(header) <= header->size;
}
