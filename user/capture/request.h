/* SPDX-License-Identifier: GPL-2.0 */
/* What the user asked to record. */
#ifndef PERFX_CAPTURE_REQUEST_H
#define PERFX_CAPTURE_REQUEST_H

#include "capture/sysfs.h"
#include "format/abi.h"
#include "trace/filter.h"
#include "uapi/perfx.h"

enum stack_mode {
	STACK_MODE_UNSET,
	STACK_MODE_NONE,
	STACK_MODE_FP,
	STACK_MODE_DWARF,
	STACK_MODE_LBR,
};

struct stack_request {
	enum stack_mode mode;
	u32 dump_size; /* STACK_MODE_DWARF; 0 for the default */
	u16 max_depth; /* 0 for the default */
};

#define PRECISION_MAX 3

struct capture_event {
	char *name;
	struct perf_event_attr spec; /* what the event's own syntax says */
	struct stack_request stack;
	bool wants_best_precision;
	bool names_guests; /* it has the modifier G or H */
	bool is_driver;
	char *cgroup; /* it counts only in this one, below the mount; or NULL */
	char *system; /* tracepoints and driver events: the part of the name before the colon */
	struct text format; /* and their description, as in tracefs */
	char *filter; /* an expression on those fields, or NULL */
	struct trace_filter program; /* the same, compiled; see event-filter.h */

	/* Of the first driver event that wildcards matched, "SYSTEM:NAME"; see watched.h. */
	char *pattern;
	bool is_awaited; /* they matched none, so this stands in for those to come, as a dummy */
	bool has_matched; /* since recording began */
	struct perf_event_attr watched_attr; /* of later matches */
	bool needs_sifting;
	u64 losses_told; /* in the LOST_SAMPLES records of earlier files */

	size_t leader; /* an index in the list; its own if the event is not a group's member */
	u32 group_size; /* in a group's leader */
	char *group_name; /* likewise, or NULL */

	struct perf_event_attr attr; /* as opened */
	VEC(u64) ids;
};

struct capture_events {
	struct capture_event *v;
	size_t n, cap;
};

struct capture_scope {
	enum perfx_scope_kind kind;
	struct number_list pids;
	struct number_list cpus; /* empty for all */
	bool is_found; /* the user did not name the tasks, so some may be gone */
};

enum backend_choice {
	BACKEND_AUTOMATIC,
	BACKEND_MODULE,
	BACKEND_KERNEL,
};

enum synth_kind {
	SYNTH_TASKS = 1 << 0,
	SYNTH_MAPS = 1 << 1,
	SYNTH_CGROUPS = 1 << 2,
	SYNTH_ALL = (1 << 3) - 1,
};

/* When one file ends and the next begins. All zeros for never. */
struct rotation_request {
	u64 bytes, seconds;
	bool on_signal;
	struct capture_events events; /* on a sample of any */
	int most_files; /* 0 keeps them all */
};

static inline bool rotates(const struct rotation_request *rotation)
{
	return rotation->bytes || rotation->seconds || rotation->on_signal;
}

#define DELAY_ENDLESS UINT64_MAX

struct capture_request {
	struct capture_events events;
	size_t latest_events; /* the index of the first that the latest -e added */
	struct capture_scope scope;
	char **command; /* may be NULL */
	bool follow_command; /* the command is the scope, not just the timer */
	bool no_inherit;
	u64 delay_ms; /* with DELAY_ENDLESS, only a command of --control starts the sampling */
	VEC(u64) toggles_ms; /* the later times at which it stops, starts again, and so on */
	const char *control; /* see control.h; or NULL */
	int priority; /* the recorder's own, under SCHED_FIFO; or 0 */

	u64 frequency, period; /* at most one is not 0 */
	u64 usual_frequency; /* where neither is given */
	bool strict_frequency;
	u64 more_fields, fewer_fields; /* PERF_SAMPLE_* */
	u64 branch_filter; /* PERF_SAMPLE_BRANCH_*; 0 for no branch stacks */
	u64 user_registers, interrupt_registers;
	bool no_samples, thread_counts, running_times, cgroups;
	unsigned int unsynthesized; /* enum synth_kind */
	bool guesses_event; /* the user named none, so it need not be said if that falls back */
	bool expects_no_module; /* nor that the module is not loaded */
	struct stack_request stack;
	bool only_user, only_kernel;
	bool only_user_stacks, only_kernel_stacks;
	bool switch_records, namespaces;
	bool needs_arrivals; /* SWITCH records, if there are any, since sched_switch is on chosen tasks */
	bool use_clock;
	s32 clock;
	bool marks_sampling; /* with a struct sampling_record at each start and stop */

	enum backend_choice backend;
	bool abi_given;
	enum perfx_abi abi;
	u32 ring_pages; /* 0 for the default */
	bool no_buffering;
	bool overwrite;

	const char *output; /* "-" for standard output */
	struct rotation_request rotation;
	bool stamps_name; /* of each file, with the time at which it ends */
	u64 most_bytes; /* recording ends there; or 0 */
	int zstd_level;
	bool no_build_ids, all_build_ids, no_build_id_cache, build_ids_in_maps;
	const char *cache; /* NULL for ~/.debug */
	char **command_line; /* of the recorder, for the header */

	bool verbose;
	/* If set, called with the name of each file that gets a time in it. */
	void (*on_stamped)(const char *path);
	/* Told, in a line, of anything that turns out differently from what was asked. */
	__printf(1, 2) void (*note)(const char *format, ...);
};

static inline bool is_software_event(const struct perf_event_attr *attr, u64 config)
{
	return attr->type == PERF_TYPE_SOFTWARE && attr->config == config;
}

/* Whether a PMU counts it. Each PMU has a type of its own, beyond the fixed ones. */
static inline bool is_hardware_event(const struct perf_event_attr *attr)
{
	return attr->type != PERF_TYPE_SOFTWARE && attr->type != PERF_TYPE_TRACEPOINT &&
	       attr->type != PERF_TYPE_BREAKPOINT;
}

#endif
