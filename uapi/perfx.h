/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * The interface of /dev/perfx. Events and records are those of <linux/perf_event.h>.
 *
 * Each open() is a private channel. Either read() it, which yields a pipe-mode perf.data stream,
 * or configure it:
 *
 *	PERFX_IOC_SET_ABI	optional
 *	PERFX_IOC_SET_SCOPE	optional; the default is every task on every CPU
 *	PERFX_IOC_OPEN_RING	for each possible CPU; mmap() and poll() the result as perf's
 *	PERFX_IOC_ADD_EVENT	for each event
 *	PERFX_IOC_SET_FILTER	optional, for a tracepoint or a driver event
 *	PERFX_IOC_START		then drain the rings
 *	PERFX_IOC_STOP		then drain them once more
 *	PERFX_IOC_GET_LOSS
 *
 * The first read() or configuring ioctl (any but the PERFX_IOC_GET_* ones) fixes the channel's
 * mode, and the other then fails with EBUSY. The channel ends with its last descriptor or mapping.
 *
 * Every ioctl takes a pointer to a struct whose first member is its size. Zero the struct, then
 * set the size and the inputs. A longer struct than the module knows must end in zeros (E2BIG).
 * Unknown flags and nonzero reserved members give EINVAL. Pointers are passed as __u64.
 */
#ifndef _UAPI_PERFX_H
#define _UAPI_PERFX_H

#include <linux/ioctl.h>
#include <linux/types.h>

#define PERFX_DEVICE "/dev/perfx"

/* In place of an event handle or a CPU number: all of them. */
#define PERFX_ALL 0xffffffffU

/* Caps. All rings of all channels together may also take at most a quarter of RAM. */
#define PERFX_MAX_CHANNELS   256 /* open at once */
#define PERFX_MAX_EVENTS     4096 /* in a channel */
#define PERFX_MAX_COUNTERS   262144 /* events times CPUs or threads, in all channels */
#define PERFX_MAX_TASKS	     32768 /* threads that a channel follows at once */
#define PERFX_MAX_RING_PAGES 65536 /* data pages in a ring */
#define PERFX_MAX_FREQ	     100000 /* attr.sample_freq */
#define PERFX_MAX_STACK	     512 /* attr.sample_max_stack; 0 there means 127 */
#define PERFX_MAX_WATCHES    64 /* in a channel */
#define PERFX_MAX_WATCHED    256 /* events that a channel's watches add */

/*
 * The kernel that a channel acts like. An older one refuses later attr bits with EINVAL, a longer
 * attr that does not end in zeros with E2BIG, and later software events (dummy) with ENOENT.
 */
enum perfx_abi {
	PERFX_ABI_CURRENT = 0,
	/* 96-byte attr. No IDENTIFIER, MMAP2, exec flag, SWITCH, use_clockid or write_backward. */
	PERFX_ABI_3_11 = 1,
	/* 72-byte attr. Nor sample_id_all, exclude_guest, REGS_USER or STACK_USER. */
	PERFX_ABI_2_6_37 = 2,
};

/**
 * struct perfx_info - what a channel offers (PERFX_IOC_GET_INFO)
 * @size:	in: sizeof(struct perfx_info)
 * @abi:	out: the channel's enum perfx_abi
 * @nr_cpus:	out: the highest possible CPU number plus one
 * @attr_size:	out: the size of struct perf_event_attr under @abi
 * @sample_type: out: the PERF_SAMPLE_* bits that are implemented under @abi
 * @regs_user:	out: the bits allowed in attr.sample_regs_user
 */
struct perfx_info {
	__u32 size;
	__u32 abi;
	__u32 nr_cpus;
	__u32 attr_size;
	__u64 sample_type;
	__u64 regs_user;
};

/**
 * struct perfx_set_abi - override the module's abi parameter (PERFX_IOC_SET_ABI)
 * @size:	in: sizeof(struct perfx_set_abi)
 * @abi:	in: an enum perfx_abi
 *
 * Fails with EBUSY once the channel has an event.
 */
struct perfx_set_abi {
	__u32 size;
	__u32 abi;
};

enum perfx_scope_kind {
	PERFX_SCOPE_SYSTEM = 0, /* every task */
	PERFX_SCOPE_THREADS = 1, /* the listed threads */
	PERFX_SCOPE_PROCESSES = 2, /* every thread of the listed processes */
};

/**
 * struct perfx_scope - whose activity a channel records (PERFX_IOC_SET_SCOPE)
 * @size:	in: sizeof(struct perfx_scope)
 * @kind:	in: an enum perfx_scope_kind
 * @nr_pids:	in: entries at @pids; 0 if and only if @kind is PERFX_SCOPE_SYSTEM
 * @nr_cpus:	in: entries at @cpus; 0 means every possible CPU
 * @pids:	in: pointer to __u32 ids in the opener's pid namespace
 * @cpus:	in: pointer to __u32 CPU numbers; they may be offline
 *
 * @cpus limits samples and SWITCH records. FORK, EXIT, COMM and MMAP records come from every CPU
 * that has a ring, since they are needed to read the samples.
 *
 * With tasks, attr.inherit extends an event to their later threads and descendants, and
 * attr.enable_on_exec holds it back for each task until that task, or an ancestor, calls exec. So
 * to record a command: fork, make the child wait, name it here, add events with disabled, inherit
 * and enable_on_exec, and let the child go. A set-id exec ends the recording of a task. The rings
 * poll as POLLHUP once all the tasks and their descendants have exited.
 *
 * Errors: EBUSY if the channel has a scope or an event already, ESRCH for a pid that is not
 * running, EINVAL for an impossible CPU, ENOSPC beyond PERFX_MAX_TASKS.
 */
struct perfx_scope {
	__u32 size;
	__u32 kind;
	__u32 nr_pids;
	__u32 nr_cpus;
	__u64 pids;
	__u64 cpus;
};

/* The ring ignores the tail and is written backward. It takes events with attr.write_backward. */
#define PERFX_RING_OVERWRITE (1U << 0)

/**
 * struct perfx_open_ring - create one CPU's ring (PERFX_IOC_OPEN_RING)
 * @size:	in: sizeof(struct perfx_open_ring)
 * @flags:	in: PERFX_RING_*
 * @cpu:	in: a possible CPU; it may be offline
 * @nr_pages:	in: data pages, a power of two up to PERFX_MAX_RING_PAGES
 *
 * The ioctl returns a new close-on-exec descriptor. Map it whole, MAP_SHARED, at offset 0: one
 * struct perf_event_mmap_page, which alone can be written, then the data pages.
 * A ring without PERFX_RING_OVERWRITE must be mapped writable. A CPU can have one ring of each
 * kind, so a flight recorder can keep its side band (a dummy event) out of the overwritten ring.
 *
 * poll() reports POLLIN once each time the ring passes its watermark: half the ring, or the
 * smallest attr.wakeup_watermark in the channel; also after attr.wakeup_events samples. An
 * overwrite ring has no watermark. The descriptor accepts PERF_EVENT_IOC_PAUSE_OUTPUT.
 * PERFX_IOC_SNAPSHOT reads an overwrite ring with no pause.
 *
 * The ring of an offline CPU gets its data pages when that comes online, or when they are first
 * read. If there is no memory then, its records count as lost, and the read gives SIGBUS.
 *
 * Errors: EEXIST if that ring exists, ENOMEM beyond the cap on ring memory.
 */
struct perfx_open_ring {
	__u32 size;
	__u32 flags;
	__u32 cpu;
	__u32 nr_pages;
};

/* attr.type is PERF_TYPE_TRACEPOINT, and attr.config is a struct perfx_driver_schema's id. */
#define PERFX_EVENT_DRIVER (1U << 0)
/* The event joins the group of @leader. */
#define PERFX_EVENT_MEMBER (1U << 1)

#define PERFX_REASON_SIZE 128

/**
 * struct perfx_add_event - add an event on all of the scope (PERFX_IOC_ADD_EVENT)
 * @size:	in: sizeof(struct perfx_add_event)
 * @flags:	in: PERFX_EVENT_*
 * @attr:	in: pointer to a struct perf_event_attr. On E2BIG its size is set to the one
 *		that the channel knows, as perf_event_open() does.
 * @leader:	in: with PERFX_EVENT_MEMBER, the handle of an event that is not a member; else 0
 * @handle:	out: the event's number in the channel, counting from 0
 * @first_id:	out: the event's records from CPU n carry the id @first_id + n, for every n below
 *		perfx_info.nr_cpus. STREAM_ID is the same number.
 * @reason:	out: on failure, a line such as "pinned: not supported" or
 *		"PERF_SAMPLE_READ: not supported". The part before the colon names the attr's
 *		member or bit.
 *
 * As with perf_event_open(), the event runs at once unless attr.disabled is set, and then from
 * PERFX_IOC_START or, with attr.enable_on_exec, from exec. A member runs exactly when its leader
 * does, whatever its own two bits say. Side band is written for each event that asks for it.
 * SWITCH records are SWITCH_CPU_WIDE in a PERFX_SCOPE_SYSTEM channel.
 *
 * Implemented: the sample fields of perfx_info.sample_type; disabled, inherit, exclude_*, mmap,
 * mmap2, mmap_data, comm, comm_exec, task, context_switch, freq, enable_on_exec, watermark,
 * sample_id_all, use_clockid (one clock in a channel), write_backward, ksymbol and, where the PMU
 * has it, precise_ip; sample_max_stack; and in read_format, PERF_FORMAT_ID and PERF_FORMAT_LOST,
 * which the ioctls answer. Every event but the dummy needs a period or a frequency; a driver event
 * needs a period.
 *
 * attr.type may be that of a core PMU, and on x86 PERF_TYPE_BREAKPOINT. A hardware event is counted
 * on each CPU that has it; struct perfx_loss tells of the others. An event that the kernel
 * throttles writes THROTTLE, and UNTHROTTLE ahead of its next sample on that CPU.
 *
 * Errors: EOPNOTSUPP for something that perf has and perfx lacks, EINVAL for a wrong value or a
 * bit that the abi does not know, E2BIG, ENOENT for an event that this machine lacks, ESRCH if the
 * scope's tasks are gone, EEXIST if a tracepoint and a driver event would share an id, ENOSPC
 * beyond a cap, ENXIO if only CPUs outside the scope have it, and those of the PMU's driver.
 */
struct perfx_add_event {
	__u32 size;
	__u32 flags;
	__u64 attr;
	__u32 leader;
	__u32 handle;
	__u64 first_id;
	char reason[PERFX_REASON_SIZE];
};

#define PERFX_PATTERN_SIZE 128

/**
 * struct perfx_watch - add driver events as they are registered (PERFX_IOC_WATCH)
 * @size:	in: sizeof(struct perfx_watch)
 * @leader:	in: the event whose group they join; it is not a member
 * @attr:	in: pointer to their struct perf_event_attr, as for PERFX_EVENT_DRIVER. Its config is
 *		not used, and it may ask for no side band.
 * @pattern:	in: "SYSTEM:NAME", in which * and ? are wildcards, and a NUL
 * @reason:	out: as in struct perfx_add_event
 *
 * Each matching event that the channel lacks is added now, or else before its perfx_register()
 * returns, so that none of its samples is missed. It gets the next handle; PERFX_IOC_GET_WATCHED
 * describes it. One that cannot be added is counted in perfx_loss.missed_events.
 *
 * Errors: those of PERFX_IOC_ADD_EVENT, and ENOSPC beyond PERFX_MAX_WATCHES.
 */
struct perfx_watch {
	__u32 size;
	__u32 leader;
	__u64 attr;
	char pattern[PERFX_PATTERN_SIZE];
	char reason[PERFX_REASON_SIZE];
};

/**
 * struct perfx_group - the events to start or stop (PERFX_IOC_START, _STOP and _HALT)
 * @size:	in: sizeof(struct perfx_group)
 * @handle:	in: an event, which stands for its whole group, or PERFX_ALL
 *
 * The members of a group start and stop at one instant. When PERFX_IOC_STOP returns, their last
 * records are in the rings. Starting an event does not lift attr.enable_on_exec.
 *
 * PERFX_IOC_HALT waits for no other CPU. No record is begun after it, but those that were may
 * still arrive, and the counters run on until PERFX_IOC_STOP.
 */
struct perfx_group {
	__u32 size;
	__u32 handle;
};

/**
 * struct perfx_pause - freeze or thaw all overwrite rings (PERFX_IOC_PAUSE)
 * @size:	in: sizeof(struct perfx_pause)
 * @paused:	in: 1 or 0
 *
 * When a pause returns, no writer is left in those rings; so it waits for a CPU that is stuck.
 * Records count as lost until the thaw.
 */
struct perfx_pause {
	__u32 size;
	__u32 paused;
};

/**
 * struct perfx_ring_copy - copy the newest records of an overwrite ring (PERFX_IOC_SNAPSHOT)
 * @size:	in: sizeof(struct perfx_ring_copy)
 * @cpu:	in: whose ring
 * @data:	in: pointer to as many bytes as the ring's data pages have
 * @position:	in: 0, or what an earlier call returned, to leave out what that one copied.
 *		out: the value for the next call.
 * @data_size:	out: bytes stored. They are records, the newest first; the last may be cut short.
 * @unfinished:	out: records that a stuck writer has left open, and that a later call may copy
 * @skipped:	out: those that no later call will, since newer ones have been copied
 * @reserved:	in: 0
 *
 * It waits for no other CPU and for no other ioctl, and writers go on. Only if they would overwrite
 * much of the copy is the ring paused while it is made. Side band belongs in a forward ring that is
 * read afterwards: under PREEMPT_RT, the last MMAP records are written after the copy.
 *
 * Errors: ENXIO if @cpu has no overwrite ring.
 */
struct perfx_ring_copy {
	__u32 size;
	__u32 cpu;
	__u64 data;
	__u64 position;
	__u32 data_size;
	__u32 unfinished;
	__u32 skipped;
	__u32 reserved;
};

/**
 * struct perfx_loss - totals since the channel was opened (PERFX_IOC_GET_LOSS, _PEEK_LOSS)
 * @size:	in: sizeof(struct perfx_loss), or at least PERFX_LOSS_SIZE_VER0
 * @handle:	in: an event, or PERFX_ALL
 * @cpu:	in: a possible CPU, or PERFX_ALL
 * @reserved:	in: 0
 * @samples:	out: samples of @handle on @cpu that found the ring full, paused or absent
 * @sideband:	out: the same for its other records
 * @unannounced: out: records of any event, lost by the rings of @cpu, that no LOST record has
 *		reported yet. A LOST record is written only ahead of a later record, so after
 *		PERFX_IOC_STOP this is the loss at the very end.
 * @missed_mmaps: out: mappings, by any task on any CPU, that the probe missed while @handle
 *		existed. They are in no other total and in no LOST record. While kprobes do not
 *		fire, each exec counts as one. Under PREEMPT_RT, so does each of the channel's
 *		mappings that PERFX_IOC_HALT or _SNAPSHOT gave up waiting for.
 * @untracked_tasks: out: new tasks, in the whole channel, beyond PERFX_MAX_TASKS. They yield
 *		samples, but no side band or driver events.
 * @failed_counters: out: times, in the whole channel, that an event could not be set up on a CPU
 *		that came online
 * @throttles:	out: times that the kernel stopped @handle on @cpu for firing too often
 * @time_enabled: out: nanoseconds for which a hardware event wanted a counter, summed over CPUs
 *		or threads. Where the scope names tasks, it is known only for @cpu = PERFX_ALL.
 * @time_running: out: of those, the nanoseconds for which it had one
 * @absent_cpus: out: online CPUs of the scope whose PMU lacks @handle
 * @probe_outages: out: checks, since @handle was added, that found kprobes switched off. Until
 *		they are on again it gets no MMAP or KSYMBOL record. This call is such a check.
 * @failed_rings: out: rings of @cpu that got no memory when that came online
 * @missed_events: out: driver events, in the whole channel, that a watch could not add
 *
 * PERFX_IOC_PEEK_LOSS waits for no other CPU and for no other ioctl. Its two times are as of when
 * each counter last changed state, or 0.
 */
struct perfx_loss {
	__u32 size;
	__u32 handle;
	__u32 cpu;
	__u32 reserved;
	__u64 samples;
	__u64 sideband;
	__u64 unannounced;
	__u64 missed_mmaps;
	__u64 untracked_tasks;
	__u64 failed_counters;
	__u64 throttles;
	__u64 time_enabled;
	__u64 time_running;
	__u64 absent_cpus;
	__u64 probe_outages;
	__u64 failed_rings;
	__u64 missed_events;
};

#define PERFX_LOSS_SIZE_VER0 64

/* What a recording lacks, where no LOST or THROTTLE record says so. */
enum perfx_gap_kind {
	PERFX_GAP_UNCOUNTED = 0, /* nanoseconds without a counter, of those that it wanted one */
	PERFX_GAP_ABSENT_CPUS = 1, /* CPUs that lack the event, of those recorded */
	PERFX_GAP_PROBES_OFF = 2, /* 1: kprobes were switched off */
	PERFX_GAP_MISSED_MMAPS = 3, /* these four are as in struct perfx_loss */
	PERFX_GAP_UNTRACKED_TASKS = 4,
	PERFX_GAP_FAILED_COUNTERS = 5,
	PERFX_GAP_FAILED_RINGS = 6,
	/* Of recordings through perf_event_open(): */
	PERFX_GAP_UNPINNED = 7, /* pinned counters that found no room */
	PERFX_GAP_LATE_CPUS = 8, /* CPUs that came online, and have no counters */
	/* Of either: */
	PERFX_GAP_OPEN_RECORDS = 9, /* records that a stuck writer had not finished */
	PERFX_GAP_MISSED_EVENTS = 10, /* as in struct perfx_loss */
	/* Of the flight recorder's dump in a log: */
	PERFX_GAP_LEFT_OUT = 11, /* pairs of an event and a CPU, of whose records it has none */
	PERFX_NR_GAPS
};

#define PERFX_RECORD_EVENT_UPDATE 78 /* the perf tool's, which skips updates it does not know */
#define PERFX_UPDATE_GAP	  0x70657266785f6770ULL

/**
 * struct perfx_gap_record - a gap, in the stream of read() or in a file; it has no trailer
 * @type:	PERFX_RECORD_EVENT_UPDATE
 * @misc:	0
 * @size:	of the record, which may grow
 * @update:	PERFX_UPDATE_GAP
 * @id:		one of the event's ids
 * @kind:	an enum perfx_gap_kind; more may be added
 * @count:	the total so far, which replaces that of earlier records of this event and kind
 * @whole:	what @count is a part of, or 0
 */
struct perfx_gap_record {
	__u32 type;
	__u16 misc;
	__u16 size;
	__u64 update;
	__u64 id;
	__u64 kind;
	__u64 count;
	__u64 whole;
};

#define PERFX_UPDATE_CODE 0x70657266785f6364ULL

enum perfx_code_kind {
	PERFX_CODE_FUNCTION = 0, /* named as "schedule" or "mydrv_poll [mydrv]" */
	PERFX_CODE_BLANK = 1, /* a range in which the functions of earlier times are gone */
	PERFX_CODE_MODULE = 2, /* "[mydrv]"; see perfx_flight.h. A stream has MMAP for these. */
};

/**
 * struct perfx_code_record - a piece of the kernel's code, in a stream or a file; it has no trailer
 * @type:	PERFX_RECORD_EVENT_UPDATE
 * @misc:	0
 * @size:	of the record
 * @update:	PERFX_UPDATE_CODE
 * @id:		0
 * @start:	its address
 * @since:	the time from which this holds; 0 for the whole recording
 * @until:	the time at which the code was freed, or 0 if that is not known
 * @len:	its bytes
 * @kind:	an enum perfx_code_kind; more may be added
 * @name:	ended by a NUL
 *
 * It comes ahead of the first sample that needs it. Stock perf would misplace a KSYMBOL record of
 * code that lies in a map.
 */
struct perfx_code_record {
	__u32 type;
	__u16 misc;
	__u16 size;
	__u64 update;
	__u64 id;
	__u64 start;
	__u64 since;
	__u64 until;
	__u32 len;
	__u32 kind;
	char name[];
};

#define PERFX_NAME_SIZE	    32 /* a C identifier and its NUL */
#define PERFX_MAX_FIELDS    32
#define PERFX_MAX_PAYLOAD   1024
#define PERFX_DRIVER_ID_MIN 0xf000
#define PERFX_DRIVER_ID_MAX 0xffff

enum perfx_field_type {
	PERFX_FIELD_UNSIGNED = 0,
	PERFX_FIELD_SIGNED = 1,
	PERFX_FIELD_HEX = 2, /* unsigned, best shown in hexadecimal */
	PERFX_FIELD_STRING = 3, /* char[count], ended by a NUL if it is shorter */
};

/**
 * struct perfx_driver_header - how a driver event's RAW data starts, like any tracepoint's
 * @common_type:	the schema's id
 * @common_flags:	0
 * @common_preempt_count: 0
 * @common_pid:		the current thread
 */
struct perfx_driver_header {
	__u16 common_type;
	__u8 common_flags;
	__u8 common_preempt_count;
	__s32 common_pid;
};

/**
 * struct perfx_driver_field - one field of a driver event; all members are outputs
 * @name:	its name
 * @type:	an enum perfx_field_type
 * @offset:	from the start of the RAW data, so at least sizeof(struct perfx_driver_header)
 * @size:	of one element: 1, 2, 4 or 8
 * @count:	elements; above 1 for an array or a string
 */
struct perfx_driver_field {
	char name[PERFX_NAME_SIZE];
	__u16 type;
	__u16 offset;
	__u16 size;
	__u16 count;
};

/**
 * struct perfx_driver_schema - describe a driver event (PERFX_IOC_GET_DRIVER_EVENT)
 * @size:	in: sizeof(struct perfx_driver_schema)
 * @id:		in: the lowest id of interest. out: the id of the event found. To list all, start
 *		at 0 and go on from @id + 1 until ENOENT.
 * @payload_size: out: bytes after the struct perfx_driver_header, without the RAW padding
 * @nr_fields:	out: entries used in @fields
 * @system:	out: the "mydrv" of mydrv:rx
 * @name:	out: the "rx"
 * @fields:	out: in order of offset
 *
 * Only events whose driver is loaded are found, so fetch a schema before recording. If the driver
 * comes back with the same schema during a recording, the event goes on under the same id.
 */
struct perfx_driver_schema {
	__u32 size;
	__u32 id;
	__u32 payload_size;
	__u32 nr_fields;
	char system[PERFX_NAME_SIZE];
	char name[PERFX_NAME_SIZE];
	struct perfx_driver_field fields[PERFX_MAX_FIELDS];
};

/**
 * struct perfx_watched - describe an event that a watch has added (PERFX_IOC_GET_WATCHED)
 * @size:	in: sizeof(struct perfx_watched)
 * @handle:	in: the event
 * @watch:	out: the number of its watch in the channel, counting from 0
 * @reserved:	in: 0
 * @first_id:	out: as in struct perfx_add_event
 * @schema:	out: its fields, even if its driver is gone. The event's attr.config is the id.
 *
 * It waits for no other CPU and for no other ioctl. Errors: ENOENT if no watch has added @handle.
 */
struct perfx_watched {
	__u32 size;
	__u32 handle;
	__u32 watch;
	__u32 reserved;
	__u64 first_id;
	struct perfx_driver_schema schema;
};

/**
 * struct perfx_inject - write a record with chosen values (PERFX_IOC_INJECT); all are inputs
 * @size:	sizeof(struct perfx_inject)
 * @handle:	the event, running or not, that gives the layout, the id and the ring
 * @cpu:	an online CPU; its ring gets the record, and it is the CPU field
 * @type:	PERF_RECORD_SAMPLE, _MMAP, _MMAP2, _COMM, _FORK, _EXIT, _SWITCH or _SWITCH_CPU_WIDE
 * @misc:	the header's misc
 * @reserved:	0
 * @pid:	in the TID field, the trailer, and the body of side band
 * @tid:	likewise
 * @other_pid:	FORK and EXIT: ppid. SWITCH_CPU_WIDE: next_prev_pid.
 * @other_tid:	FORK and EXIT: ptid. SWITCH_CPU_WIDE: next_prev_tid.
 * @data_size:	bytes at @data
 * @time:	in the TIME field, the trailer, and the body of FORK and EXIT
 * @ip:		SAMPLE
 * @addr:	SAMPLE: the ADDR field. MMAP and MMAP2: the start.
 * @period:	SAMPLE
 * @data:	pointer. SAMPLE: the RAW data, which gets padded with zeros. COMM, MMAP and MMAP2:
 *		the name, without a NUL, shorter than 16 bytes for COMM and than 4096 otherwise.
 * @callchain:	SAMPLE: pointer to @nr_callchain __u64 entries, context markers included
 * @regs:	SAMPLE: pointer to a __u64 for each bit of attr.sample_regs_user, or 0 for a sample
 *		without user registers and stack
 * @stack:	SAMPLE: pointer to @stack_size bytes of user stack
 * @nr_callchain: entries at @callchain
 * @stack_size:	bytes at @stack; those beyond attr.sample_stack_user are dropped
 * @len:	MMAP and MMAP2
 * @pgoff:	MMAP and MMAP2
 * @ino:	MMAP2
 * @ino_generation: MMAP2
 * @maj:	MMAP2
 * @min:	MMAP2
 * @prot:	MMAP2
 * @map_flags:	MMAP2
 *
 * The record goes through the encoder and the ring that real records use. Values for fields that
 * the record lacks are not used. A LOST record written ahead of it has its @pid, @tid and @time.
 *
 * Errors: EPERM without CAP_SYS_ADMIN, ENXIO for an offline CPU, EINVAL for a type that the abi
 * lacks, EMSGSIZE if the record would pass 65,528 bytes, ENOSPC if the ring is full, paused or
 * absent, in which case the record counts as lost.
 */
struct perfx_inject {
	__u32 size;
	__u32 handle;
	__u32 cpu;
	__u32 type;
	__u16 misc;
	__u16 reserved;
	__u32 pid;
	__u32 tid;
	__u32 other_pid;
	__u32 other_tid;
	__u32 data_size;
	__u64 time;
	__u64 ip;
	__u64 addr;
	__u64 period;
	__u64 data;
	__u64 callchain;
	__u64 regs;
	__u64 stack;
	__u32 nr_callchain;
	__u32 stack_size;
	__u64 len;
	__u64 pgoff;
	__u64 ino;
	__u64 ino_generation;
	__u32 maj;
	__u32 min;
	__u32 prot;
	__u32 map_flags;
};

#define PERFX_MAX_FILTER_TESTS	128
#define PERFX_MAX_FILTER_WORDS	4096 /* of data; also of all the tests' uses of it, summed */
#define PERFX_MAX_FILTER_STRING 255 /* bytes of a string, or items of a glob */

/* In place of a test's number: the program's verdict. */
#define PERFX_FILTER_KEEP 0xfe
#define PERFX_FILTER_DROP 0xff

/* What a test looks at. A string ends at its first NUL, if it has one. */
enum perfx_filter_source {
	/* Numbers: */
	PERFX_FILTER_UNSIGNED = 0, /* of 1, 2, 4 or 8 bytes */
	PERFX_FILTER_SIGNED = 1,
	PERFX_FILTER_CPU = 2, /* of the hit; offset and size are 0 */
	/* Strings: */
	PERFX_FILTER_COMM = 3, /* of the current task; offset and size are 0 */
	PERFX_FILTER_CHARS = 4, /* an array; with a size of 0, all that follows */
	PERFX_FILTER_DATA_LOC = 5, /* 4 bytes, which hold the string's size << 16 | its offset */
	PERFX_FILTER_REL_LOC = 6, /* the same, with an offset from the end of those 4 */
};

enum perfx_filter_op {
	PERFX_FILTER_EQUAL = 0, /* numbers and strings */
	PERFX_FILTER_LESS = 1, /* numbers */
	PERFX_FILTER_GREATER = 2,
	PERFX_FILTER_ANY_BIT = 3,
	PERFX_FILTER_GLOB = 4, /* strings */
};

/*
 * A glob is a list of items, each of which matches one byte, with stars between them. It is given
 * as PERFX_GLOB_ROWS rows of PERFX_GLOB_WORDS(items) words. Bit n of a row is bit n % 64 of its
 * word n / 64. In row c, it says that item n, counting from 1, matches the byte c. In row 0, it
 * says that a star follows the first n items.
 */
#define PERFX_GLOB_ROWS		256
#define PERFX_GLOB_WORDS(items) ((items) / 64 + 1)

/**
 * struct perfx_filter_test - one step of a filter's program; all members are inputs
 * @source:	an enum perfx_filter_source
 * @op:		an enum perfx_filter_op, with the source on its left
 * @if_true:	the number of a later test, PERFX_FILTER_KEEP or PERFX_FILTER_DROP
 * @if_false:	likewise
 * @offset:	of the source in the RAW data
 * @size:	of the source
 * @length:	bytes of the string, or items of the glob; 0 for a number
 * @reserved:	0
 * @value:	the number, in the low @size bytes even if it is negative; or the index in the
 *		program's data of the word at which the string or the glob starts
 */
struct perfx_filter_test {
	__u8 source;
	__u8 op;
	__u8 if_true;
	__u8 if_false;
	__u16 offset;
	__u16 size;
	__u16 length;
	__u16 reserved[3];
	__u64 value;
};

/**
 * struct perfx_set_filter - keep only some hits (PERFX_IOC_SET_FILTER); all members are inputs
 * @size:	sizeof(struct perfx_set_filter)
 * @handle:	a tracepoint or a driver event, running or not
 * @nr_tests:	entries at @tests; at least 1
 * @nr_words:	entries at @data
 * @tests:	pointer to struct perfx_filter_test entries; the program starts with the first
 * @data:	pointer to __u64 words, which hold the strings and globs
 *
 * The program runs on each hit's RAW data, whether or not samples have that field; perfx_filter.h
 * says exactly how. A test that would read outside the data drops the hit. A dropped hit is no
 * sample and no loss, and does not count toward the period. Hits that are under way on other CPUs
 * when the call returns may have escaped the filter.
 *
 * Errors: EINVAL for another kind of event or a malformed program, EEXIST if the event has a
 * filter, ENOSPC beyond a cap, EOPNOTSUPP with attr.freq. A tracepoint with a period above 1 or
 * without RAW gets new counters, which can fail as in PERFX_IOC_ADD_EVENT. After any failure the
 * event is as it was.
 */
struct perfx_set_filter {
	__u32 size;
	__u32 handle;
	__u32 nr_tests;
	__u32 nr_words;
	__u64 tests;
	__u64 data;
};

/* The numbers hold no size, so that they stay the same when a struct grows. */
#define PERFX_IOC_MAGIC		   0xbf
#define PERFX_IOC_GET_INFO	   _IO(PERFX_IOC_MAGIC, 0)
#define PERFX_IOC_SET_ABI	   _IO(PERFX_IOC_MAGIC, 1)
#define PERFX_IOC_SET_SCOPE	   _IO(PERFX_IOC_MAGIC, 2)
#define PERFX_IOC_OPEN_RING	   _IO(PERFX_IOC_MAGIC, 3)
#define PERFX_IOC_ADD_EVENT	   _IO(PERFX_IOC_MAGIC, 4)
#define PERFX_IOC_START		   _IO(PERFX_IOC_MAGIC, 5)
#define PERFX_IOC_STOP		   _IO(PERFX_IOC_MAGIC, 6)
#define PERFX_IOC_PAUSE		   _IO(PERFX_IOC_MAGIC, 7)
#define PERFX_IOC_GET_LOSS	   _IO(PERFX_IOC_MAGIC, 8)
#define PERFX_IOC_GET_DRIVER_EVENT _IO(PERFX_IOC_MAGIC, 9)
#define PERFX_IOC_INJECT	   _IO(PERFX_IOC_MAGIC, 10)
#define PERFX_IOC_SET_FILTER	   _IO(PERFX_IOC_MAGIC, 11)
#define PERFX_IOC_WATCH		   _IO(PERFX_IOC_MAGIC, 12)
#define PERFX_IOC_GET_WATCHED	   _IO(PERFX_IOC_MAGIC, 13)
#define PERFX_IOC_SNAPSHOT	   _IO(PERFX_IOC_MAGIC, 14)
#define PERFX_IOC_HALT		   _IO(PERFX_IOC_MAGIC, 15)
#define PERFX_IOC_PEEK_LOSS	   _IO(PERFX_IOC_MAGIC, 16)

#endif /* _UAPI_PERFX_H */
