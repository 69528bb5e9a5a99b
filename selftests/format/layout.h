/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Where each field of a record belongs, worked out from <linux/perf_event.h> alone. It shares no
 * code with the module or the tools, and the tests hold it against the stock kernel's records.
 */
#ifndef FORMAT_LAYOUT_H
#define FORMAT_LAYOUT_H

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stddef.h>

#define RECORD_MAX 65528

#define TRAILER_FIELDS                                                                 \
	(PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | \
	 PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER)
#define FIXED_FIELDS (TRAILER_FIELDS | PERF_SAMPLE_IP | PERF_SAMPLE_ADDR | PERF_SAMPLE_PERIOD)
#define VARIABLE_FIELDS \
	(PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_RAW | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER)

/* Run the body with @bits set to each subset of @all, the empty one included. */
#define for_each_subset(bits, all)                             \
	for (__u64 bits = (all), bits##_more = 1; bits##_more; \
	     bits##_more = bits, bits = (bits - 1) & (all))

union record {
	struct perf_event_header header;
	__u64 words[RECORD_MAX / sizeof(__u64)];
	__u8 bytes[RECORD_MAX];
};

/* Values that a test of a live kernel cannot know. */
enum unknown {
	UNKNOWN_STREAM_ID = 1 << 0,
	UNKNOWN_OTHER_TASK = 1 << 1,
	UNKNOWN_GENERATION = 1 << 2,
	UNKNOWN_STACK = 1 << 3,
	UNKNOWN_MAP_EXECUTABLE = 1 << 4, /* Linux set this flag until 5.14 */
};

/* What a record should say. Members are named as in struct perfx_inject. */
struct facts {
	__u32 type;
	__u16 misc;
	unsigned int unknown;
	__u32 pid, tid, other_pid, other_tid, cpu;
	/* A real FORK has the parent in its trailer, since that is the task that runs. */
	bool parent_writes;
	__u64 id;
	/* Times may be up to @time_slack later; addresses of code up to @ip_slack higher. */
	__u64 time, time_slack;
	__u64 ip, ip_slack;
	__u64 addr, period, lost;
	__u64 len, pgoff, ino, ino_generation;
	__u32 maj, min, prot, map_flags;
	const void *data;
	__u32 data_size;
	const __u64 *callchain;
	__u32 nr_callchain;
	const __u64 *regs;
	const void *stack;
	__u32 stack_size;
};

/*
 * Compare every byte of @record, padding included, with @facts as an event with @attr writes them.
 * Returns NULL if they agree. Otherwise it describes the first difference, until the next call.
 */
const char *layout_mismatch(const union record *record, const struct perf_event_attr *attr,
			    const struct facts *facts);

#endif
