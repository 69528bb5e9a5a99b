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
};

enum backend_choice {
	BACKEND_AUTOMATIC,
	BACKEND_MODULE,
	BACKEND_KERNEL,
};

struct capture_request {
	struct capture_events events;
	size_t latest_events; /* the index of the first that the latest -e added */
	struct capture_scope scope;
	char **command; /* may be NULL */
	bool follow_command; /* the command is the scope, not just the timer */
	bool no_inherit;
	u64 delay_ms;

	u64 frequency, period; /* at most one is not 0 */
	u64 usual_frequency; /* where neither is given */
	bool strict_frequency;
	u64 more_fields, fewer_fields; /* PERF_SAMPLE_* */
	struct stack_request stack;
	bool only_user, only_kernel;
	bool only_user_stacks, only_kernel_stacks;
	bool switch_records, namespaces;
	bool needs_arrivals; /* SWITCH records, if there are any, since sched_switch is on chosen tasks */
	bool use_clock;
	s32 clock;

	enum backend_choice backend;
	bool abi_given;
	enum perfx_abi abi;
	u32 ring_pages; /* 0 for the default */
	bool no_buffering;
	bool overwrite;

	const char *output; /* "-" for standard output */
	int zstd_level;
	bool no_build_ids, all_build_ids, no_build_id_cache, build_ids_in_maps;
	char **command_line; /* of the recorder, for the header */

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
