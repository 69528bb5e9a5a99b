// SPDX-License-Identifier: GPL-2.0
#include "format/record.h"

#include "uapi/perfx.h"

#define STAT_CONFIG_ENTRY_SIZE 16

#define HEADER_AND(bytes) (sizeof(struct perf_event_header) + (bytes))

static const struct record_shape {
	const char *name;
	u16 fixed_size;
	bool then_string;
} shapes[RECORD_TOOL_END] = {
	[PERF_RECORD_MMAP] = { "MMAP", sizeof(struct mmap_record), true },
	[PERF_RECORD_LOST] = { "LOST", sizeof(struct lost_record), false },
	[PERF_RECORD_COMM] = { "COMM", sizeof(struct comm_record), true },
	[PERF_RECORD_EXIT] = { "EXIT", sizeof(struct task_record), false },
	[PERF_RECORD_THROTTLE] = { "THROTTLE", sizeof(struct throttle_record), false },
	[PERF_RECORD_UNTHROTTLE] = { "UNTHROTTLE", sizeof(struct throttle_record), false },
	[PERF_RECORD_FORK] = { "FORK", sizeof(struct task_record), false },
	[PERF_RECORD_READ] = { "READ", HEADER_AND(16), false },
	[PERF_RECORD_SAMPLE] = { "SAMPLE", 0, false },
	[PERF_RECORD_MMAP2] = { "MMAP2", sizeof(struct mmap2_record), true },
	[PERF_RECORD_AUX] = { "AUX", HEADER_AND(24), false },
	[PERF_RECORD_ITRACE_START] = { "ITRACE_START", HEADER_AND(8), false },
	[PERF_RECORD_LOST_SAMPLES] = { "LOST_SAMPLES", sizeof(struct lost_samples_record), false },
	[PERF_RECORD_SWITCH] = { "SWITCH", 0, false },
	[PERF_RECORD_SWITCH_CPU_WIDE] = { "SWITCH_CPU_WIDE", sizeof(struct switch_cpu_wide_record),
					  false },
	[PERF_RECORD_NAMESPACES] = { "NAMESPACES", sizeof(struct namespaces_record), false },
	[PERF_RECORD_KSYMBOL] = { "KSYMBOL", sizeof(struct ksymbol_record), true },
	[PERF_RECORD_BPF_EVENT] = { "BPF_EVENT", HEADER_AND(16), false },
	[PERF_RECORD_CGROUP] = { "CGROUP", sizeof(struct cgroup_record), true },
	[PERF_RECORD_TEXT_POKE] = { "TEXT_POKE", HEADER_AND(12), false },
	[PERF_RECORD_AUX_OUTPUT_HW_ID] = { "AUX_OUTPUT_HW_ID", HEADER_AND(8), false },
	[RECORD_CALLCHAIN_DEFERRED] = { "CALLCHAIN_DEFERRED", sizeof(struct deferred_record),
					false },
	[RECORD_ATTR] = { "ATTR", HEADER_AND(PERF_ATTR_SIZE_VER0), false },
	[RECORD_EVENT_TYPE] = { "EVENT_TYPE", 0, false },
	[RECORD_TRACING_DATA] = { "TRACING_DATA", sizeof(struct tracing_data_record), false },
	[RECORD_BUILD_ID] = { "BUILD_ID", sizeof(struct build_id_record), true },
	[RECORD_FINISHED_ROUND] = { "FINISHED_ROUND", 0, false },
	[RECORD_ID_INDEX] = { "ID_INDEX", sizeof(struct id_index_record), false },
	[RECORD_AUXTRACE_INFO] = { "AUXTRACE_INFO", HEADER_AND(8), false },
	[RECORD_AUXTRACE] = { "AUXTRACE", sizeof(struct auxtrace_record), false },
	[RECORD_AUXTRACE_ERROR] = { "AUXTRACE_ERROR", 0, false },
	[RECORD_THREAD_MAP] = { "THREAD_MAP", HEADER_AND(8), false },
	[RECORD_CPU_MAP] = { "CPU_MAP", 0, false },
	[RECORD_STAT_CONFIG] = { "STAT_CONFIG", HEADER_AND(8), false },
	[RECORD_STAT] = { "STAT", 0, false },
	[RECORD_STAT_ROUND] = { "STAT_ROUND", 0, false },
	[RECORD_EVENT_UPDATE] = { "EVENT_UPDATE", sizeof(struct event_update_record), false },
	[RECORD_TIME_CONV] = { "TIME_CONV", 0, false },
	[RECORD_FEATURE] = { "FEATURE", sizeof(struct feature_record), false },
	[RECORD_COMPRESSED] = { "COMPRESSED", 0, false },
	[RECORD_FINISHED_INIT] = { "FINISHED_INIT", 0, false },
	[RECORD_COMPRESSED2] = { "COMPRESSED2", HEADER_AND(8), false },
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
	case RECORD_CALLCHAIN_DEFERRED:
		return fixed + array_size(end, sizeof(u64));
	case RECORD_ID_INDEX:
		return fixed + array_size(end, sizeof(struct id_index_entry));
	case RECORD_THREAD_MAP:
		return fixed + array_size(end, sizeof(struct thread_map_entry));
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

bool code_record_is_whole(const struct perf_event_header *header)
{
	const struct perfx_code_record *code = (const void *)header;

	return header->size > sizeof(*code) &&
	       memchr(code->name, 0, header->size - sizeof(*code)) &&
	       code->start + code->len >= code->start;
}
