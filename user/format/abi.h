/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The perf.data format, beyond what <linux/perf_event.h> defines: file headers, features, the
 * tool's own record types, and the layouts of records up to their variable part or trailer.
 */
#ifndef PERFX_FORMAT_ABI_H
#define PERFX_FORMAT_ABI_H

#include <linux/perf_event.h>

#include "base/types.h"

#define FILE_MAGIC	0x32454c4946524550ULL /* "PERFILE2" in the recorder's byte order */
#define FILE_MAGIC_V1	"PERFFILE"
#define FEATURE_BITS	256
#define BUILD_ID_MAX	20
#define HOST_KERNEL_PID (-1)

/* A map is always called by the first. The list of build ids tells a 64-bit kernel's three apart. */
#define VDSO_NAME    "[vdso]"
#define VDSO32_NAME  "[vdso32]"
#define VDSOX32_NAME "[vdsox32]"

/* Newer than the oldest system headers that we build with. */
#define BRANCH_SAMPLE_COUNTERS	     BIT_ULL(19)
#define RECORD_MISC_BUILD_ID_SIZE    BIT_ULL(15)
#define RECORD_MISC_LOST_SAMPLES_BPF BIT_ULL(15)
#define RECORD_CALLCHAIN_DEFERRED    22
#define RECORD_KERNEL_END	     23 /* one past the last */
/* Ends a callchain, with a cookie in place of the user's calls. */
#define CONTEXT_USER_DEFERRED ((u64)-640)

static inline bool mode_is_guest(u8 cpumode)
{
	return cpumode == PERF_RECORD_MISC_GUEST_KERNEL || cpumode == PERF_RECORD_MISC_GUEST_USER;
}

struct file_section {
	u64 offset, size;
};

struct pipe_header {
	u64 magic, size;
};

struct file_header {
	u64 magic, size;
	u64 attr_size; /* of one entry: an attr, then the section that holds its ids */
	struct file_section attrs, data, event_types;
	u64 features[FEATURE_BITS / 64];
};

enum feature {
	FEATURE_TRACING_DATA = 1,
	FEATURE_BUILD_ID,
	FEATURE_HOSTNAME,
	FEATURE_OSRELEASE,
	FEATURE_VERSION,
	FEATURE_ARCH,
	FEATURE_NRCPUS,
	FEATURE_CPUDESC,
	FEATURE_CPUID,
	FEATURE_TOTAL_MEM,
	FEATURE_CMDLINE,
	FEATURE_EVENT_DESC,
	FEATURE_CPU_TOPOLOGY,
	FEATURE_NUMA_TOPOLOGY,
	FEATURE_BRANCH_STACK,
	FEATURE_PMU_MAPPINGS,
	FEATURE_GROUP_DESC,
	FEATURE_AUXTRACE,
	FEATURE_STAT,
	FEATURE_CACHE,
	FEATURE_SAMPLE_TIME,
	FEATURE_MEM_TOPOLOGY,
	FEATURE_CLOCKID,
	FEATURE_DIR_FORMAT,
	FEATURE_BPF_PROG_INFO,
	FEATURE_BPF_BTF,
	FEATURE_COMPRESSED,
	FEATURE_CPU_PMU_CAPS,
	FEATURE_CLOCK_DATA,
	FEATURE_HYBRID_TOPOLOGY,
	FEATURE_PMU_CAPS,
	FEATURE_END, /* in a pipe, this one marks the end of the features */
	FEATURE_FILE_NOTES = 240, /* our own, far from those of perf, simpleperf and hiperf */
};

/* Written by the tool, not the kernel. They have no trailer. */
enum tool_record {
	RECORD_TOOL_START = 64,
	RECORD_ATTR = RECORD_TOOL_START,
	RECORD_EVENT_TYPE,
	RECORD_TRACING_DATA,
	RECORD_BUILD_ID,
	RECORD_FINISHED_ROUND,
	RECORD_ID_INDEX,
	RECORD_AUXTRACE_INFO,
	RECORD_AUXTRACE,
	RECORD_AUXTRACE_ERROR,
	RECORD_THREAD_MAP,
	RECORD_CPU_MAP,
	RECORD_STAT_CONFIG,
	RECORD_STAT,
	RECORD_STAT_ROUND,
	RECORD_EVENT_UPDATE,
	RECORD_TIME_CONV,
	RECORD_FEATURE,
	RECORD_COMPRESSED,
	RECORD_FINISHED_INIT,
	RECORD_COMPRESSED2,
	RECORD_TOOL_END,
};

enum event_update {
	EVENT_UPDATE_UNIT,
	EVENT_UPDATE_SCALE,
	EVENT_UPDATE_NAME,
	EVENT_UPDATE_CPUS,
};

struct mmap_record {
	struct perf_event_header header;
	u32 pid, tid;
	u64 start, len, pgoff;
	char filename[];
};

struct mmap2_record {
	struct perf_event_header header;
	u32 pid, tid;
	u64 start, len, pgoff;
	union {
		struct {
			u32 maj, min;
			u64 ino, ino_generation;
		};
		struct { /* with PERF_RECORD_MISC_MMAP_BUILD_ID */
			u8 build_id_size, reserved[3];
			u8 build_id[BUILD_ID_MAX];
		};
	};
	u32 prot, flags;
	char filename[];
};

struct comm_record {
	struct perf_event_header header;
	u32 pid, tid;
	char comm[];
};

/* FORK and EXIT */
struct task_record {
	struct perf_event_header header;
	u32 pid, ppid, tid, ptid;
	u64 time;
};

struct lost_record {
	struct perf_event_header header;
	u64 id, lost;
};

struct lost_samples_record {
	struct perf_event_header header;
	u64 lost;
};

/* THROTTLE and UNTHROTTLE */
struct throttle_record {
	struct perf_event_header header;
	u64 time, id, stream_id;
};

struct switch_cpu_wide_record {
	struct perf_event_header header;
	u32 next_prev_pid, next_prev_tid;
};

struct namespaces_record {
	struct perf_event_header header;
	u32 pid, tid;
	u64 count;
	struct perf_ns_link_info links[];
};

struct ksymbol_record {
	struct perf_event_header header;
	u64 addr;
	u32 len;
	u16 type, flags;
	char name[];
};

struct cgroup_record {
	struct perf_event_header header;
	u64 id;
	char path[];
};

struct deferred_record {
	struct perf_event_header header;
	u64 cookie, count;
	u64 ips[];
};

/* Also an entry of FEATURE_BUILD_ID. */
struct build_id_record {
	struct perf_event_header header;
	s32 pid;
	u8 id[BUILD_ID_MAX];
	u8 size, reserved[3]; /* with RECORD_MISC_BUILD_ID_SIZE */
	char filename[];
};

/* The data follows the record. */
struct tracing_data_record {
	struct perf_event_header header;
	u32 size;
};

/* The trace follows the record. */
struct auxtrace_record {
	struct perf_event_header header;
	u64 size, offset, reference;
	u32 index, tid, cpu, reserved;
};

struct thread_map_record {
	struct perf_event_header header;
	u64 count;
	struct thread_map_entry {
		s64 tid; /* -1 for every thread */
		char comm[16];
	} entries[];
};

struct id_index_record {
	struct perf_event_header header;
	u64 count;
	struct id_index_entry {
		u64 id, index, cpu, tid;
	} entries[];
};

struct event_update_record {
	struct perf_event_header header;
	u64 type, id;
	char data[];
};

/* Ours: a piece of tracing data that replaces a pipe's earlier one. perf fails at a second. */
#define EVENT_UPDATE_FORMATS 0x70657266785f666dULL
/* Stands for PERF_TYPE_TRACEPOINT in the attrs that need it. perf crashes on one without a format. */
#define ATTR_TYPE_LATE_TRACEPOINT 0x70657266

struct formats_record {
	struct perf_event_header header;
	u64 type, id;
	u64 size, is_last;
	char data[];
};

/* Ours: all events were turned on or off, at a time by their own clock. */
#define EVENT_UPDATE_SAMPLING 0x70657266785f6f6eULL

struct sampling_record {
	struct perf_event_header header;
	u64 type, id;
	u64 time, is_on;
};

struct feature_record {
	struct perf_event_header header;
	u64 feature;
	u8 data[];
};

#endif
