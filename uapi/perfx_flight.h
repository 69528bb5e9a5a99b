/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * What the module's flight recorder leaves behind in a kernel log, or in the memory of a machine.
 * Both hold the same records, in the machine's byte order. Each starts with a perf_event_header:
 *
 *	struct perfx_flight_machine	once
 *	struct perfx_flight_stamp	in a log
 *	struct perfx_flight_event	for each event
 *	struct perfx_code_record	for modules, and for the functions that samples are in
 *	struct perfx_gap_record		for what is missing
 *	struct perfx_flight_sample	and SWITCH_CPU_WIDE, THROTTLE, UNTHROTTLE and LOST as in perf
 *
 * They may come in any order, and more than once. PERFX_FLIGHT_DEVICE gives the same as a pipe-mode
 * perf.data stream.
 */
#ifndef _UAPI_PERFX_FLIGHT_H
#define _UAPI_PERFX_FLIGHT_H

#include <linux/perf_event.h>
#include <linux/types.h>

#include "perfx.h"

#define PERFX_FLIGHT_DEVICE "/dev/perfx-flight"

#define PERFX_RECORD_MACHINE 0x70780001
#define PERFX_RECORD_EVENT   0x70780002
#define PERFX_RECORD_STAMP   0x70780003
#define PERFX_RECORD_FILLER  0x70780004 /* in a ring: zeros, where a writer has died */

#define PERFX_UTS_SIZE	    72
#define PERFX_BUILD_ID_SIZE 20
#define PERFX_KERNEL_ANCHOR "schedule"

/**
 * struct perfx_flight_machine - where the records are from
 * @header:	PERFX_RECORD_MACHINE
 * @kernel_start: an address at or below all of the kernel's own code
 * @anchor:	the address of PERFX_KERNEL_ANCHOR, by which a reader undoes KASLR
 * @nr_cpus:	the highest possible CPU number plus one
 * @nr_online:	CPUs that were online when recording began
 * @build_id_size: bytes used in @build_id; 0 if sysfs did not tell
 * @build_id:	the kernel's
 * @release:	as from uname(), and a NUL
 * @arch:	likewise
 * @host:	likewise
 */
struct perfx_flight_machine {
	struct perf_event_header header;
	__u64 kernel_start;
	__u64 anchor;
	__u32 nr_cpus;
	__u32 nr_online;
	__u32 build_id_size;
	__u8 build_id[PERFX_BUILD_ID_SIZE];
	char release[PERFX_UTS_SIZE];
	char arch[PERFX_UTS_SIZE];
	char host[PERFX_UTS_SIZE];
};

/**
 * struct perfx_flight_stamp - when a dump was written, since a log's lines may come in any order
 * @header:	PERFX_RECORD_STAMP
 * @started:	when recording began, in nanoseconds since 1970, by a clock that may not have been set
 * @elapsed:	nanoseconds from then to the dump
 */
struct perfx_flight_stamp {
	struct perf_event_header header;
	__u64 started;
	__u64 elapsed;
};

/**
 * struct perfx_flight_event - an event
 * @header:	PERFX_RECORD_EVENT
 * @first_id:	its records from CPU n carry the id @first_id + n
 * @nr_ids:	how many ids that makes
 * @attr:	the start of its perf_event_attr, with write_backward clear
 * @text:	its name and a NUL. For a driver event, then its format, as in tracefs, and a NUL.
 */
struct perfx_flight_event {
	struct perf_event_header header;
	__u64 first_id;
	__u64 nr_ids;
	__u8 attr[PERF_ATTR_SIZE_VER0];
	char text[];
};

/* How such a format starts its fields. */
#define PERFX_COMMON_FIELDS                                                            \
	"\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n"         \
	"\tfield:unsigned char common_flags;\toffset:2;\tsize:1;\tsigned:0;\n"         \
	"\tfield:unsigned char common_preempt_count;\toffset:3;\tsize:1;\tsigned:0;\n" \
	"\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;\n"

/* perf's container for formats insists on these, though samples never pass through ftrace's ring. */
#define PERFX_TRACING_MAGIC "\x17\x08\x44tracing0.6"
#define PERFX_HEADER_PAGE                                           \
	"\tfield: u64 timestamp;\toffset:0;\tsize:8;\tsigned:0;\n"  \
	"\tfield: local_t commit;\toffset:8;\tsize:8;\tsigned:1;\n" \
	"\tfield: int overwrite;\toffset:8;\tsize:1;\tsigned:1;\n"  \
	"\tfield: char data;\toffset:16;\tsize:4080;\tsigned:1;\n"
#define PERFX_HEADER_EVENT "# compressed entry header\n"

#define PERFX_FLIGHT_FIELDS                                                             \
	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | \
	 PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD)

/* A sample with those fields. @rest holds CALLCHAIN and RAW, if the event has them. */
struct perfx_flight_sample {
	struct perf_event_header header;
	__u64 id;
	__u64 ip;
	__u32 pid;
	__u32 tid;
	__u64 time;
	__u32 cpu;
	__u32 reserved;
	__u64 period;
	__u64 rest[];
};

/**
 * struct perfx_flight_task - the last bytes of such a sample, which perf's format does not have
 * @name:	the thread's name at that moment
 * @program:	a number that changes when its process calls exec
 */
struct perfx_flight_task {
	char name[16];
	__u64 program;
};

/*
 * In the kernel log, a dump is a series of lines:
 *
 *	perfx-flight1 DUMP LINE/LINES PART/PARTS DATA CRC
 *
 * DUMP, in 8 hexadecimal digits, tells dumps apart. The four counts are decimal, and start at 1.
 * CRC, in 8 such digits, is zlib's crc32() of the text from DUMP to DATA. DATA is base64 without
 * padding. The data of PARTS consecutive lines, joined, is whole records, in which each 8 bytes are
 * given as a mask, whose bit n says that byte n is not zero, and then those that are not.
 */
#define PERFX_LOG_MARK "perfx-flight1"

/*
 * In memory, an atlas leads to the rest by physical addresses. It is a chain of sheets, each of
 * PERFX_SHEET_SIZE bytes and aligned to that.
 */
#define PERFX_SHEET_SIZE  32768
#define PERFX_ATLAS_MAGIC "perfx-flight1-at"

/**
 * struct perfx_sheet - a part of the atlas
 * @magic:	in the first sheet, PERFX_ATLAS_MAGIC without a NUL; else zeros
 * @self:	its own address, which tells it from a copy
 * @started:	when recording began, in nanoseconds since 1970. A warm boot can leave older ones.
 * @page_size:	bytes in a page
 * @long_size:	bytes in the kernel's long
 * @next:	the address of the next sheet, or 0
 * @nr_words:	entries used in @words
 * @words:	those of all sheets, joined, are a series of struct perfx_area
 */
struct perfx_sheet {
	char magic[16];
	__u64 self;
	__u64 started;
	__u32 page_size;
	__u32 long_size;
	__u64 next;
	__u64 nr_words;
	__u64 words[];
};

enum perfx_area_kind {
	PERFX_AREA_SHELF = 0, /* a struct perfx_shelf */
	PERFX_AREA_RING = 1,
};

/*
 * The writers of a ring nest, and the one at depth n claims its record in entry n % PERFX_NR_CLAIMS:
 * the size in the upper 32 bits, the position in the lower. Records start at @head, the newest
 * first. Those below @published are whole unless a writer up to @nest has claimed them.
 */
#define PERFX_NR_CLAIMS 8

/**
 * struct perfx_area - some pages that hold records; the members from @cpu to @lost are a ring's
 * @kind:	an enum perfx_area_kind
 * @nr_pages:	entries in @pages
 * @cpu:	whose it is
 * @head:	the address of a long: the position of the newest record, modulo the size
 * @published:	the address of a long
 * @nest:	the address of a __u32
 * @claims:	the address of PERFX_NR_CLAIMS times __u64
 * @lost:	the address of a long: lost records that no LOST record covers
 * @pages:	their addresses
 */
struct perfx_area {
	__u64 kind;
	__u64 nr_pages;
	__u64 cpu;
	__u64 head;
	__u64 published;
	__u64 nest;
	__u64 claims;
	__u64 lost;
	__u64 pages[];
};

/* Whole records, in the first @used of @room bytes. */
struct perfx_shelf {
	__u32 used;
	__u32 room;
	__u8 records[];
};

#endif /* _UAPI_PERFX_FLIGHT_H */
