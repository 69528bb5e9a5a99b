/* SPDX-License-Identifier: GPL-2.0 */
/* perf's syntax for events, and the names that it uses. */
#ifndef PERFX_CAPTURE_SYNTAX_H
#define PERFX_CAPTURE_SYNTAX_H

#include "capture/request.h"

/* Appends the events of one -e argument. After a failure the list is good only for freeing. */
int syntax_parse_events(struct capture_events *events, const char *text, struct error *err);
/* The argument of --call-graph. */
int syntax_parse_stack(struct stack_request *stack, const char *text, struct error *err);

/* Appends an event that leads no group and is in none. It takes over @name. */
struct capture_event *capture_events_add(struct capture_events *events, char *name, u32 type,
					 u64 config);
void capture_events_free(struct capture_events *events);

/* Sets the type and config of a software, hardware, cache or raw event, if @name is one. */
bool counter_find(const char *name, struct perf_event_attr *attr);
/* Calls @visit for each name that counter_find() knows, aliases and raw events apart. */
void counter_list(void (*visit)(const char *name, const char *alias,
				const struct perf_event_attr *attr, void *context),
		  void *context);

/* Reads what follows "mem:" into a zeroed @attr. Returns the rest of @text, or NULL. */
const char *breakpoint_parse(const char *text, struct perf_event_attr *attr, struct error *err);

#define PMU_DIRECTORY "/sys/bus/event_source/devices"

/* Applies a term that the PMU describes in sysfs: a field of the config, or an event's name. */
int pmu_apply_term(const char *pmu, const char *term, u64 value, struct perf_event_attr *attr,
		   struct error *err);
/* Calls @visit with "PMU/event/" for each event that a core PMU describes. */
void pmu_list(void (*visit)(const char *name, void *context), void *context);
/* Whether the CPUs have PMUs of several kinds. */
bool pmu_is_hybrid(void);
/* Whether a core PMU says that it has precise sampling. Some others accept it and do nothing. */
bool pmu_states_precision(void);
/* The attr's member called @name if that is config, config1 or config2; else NULL. */
u64 *pmu_config_word(struct perf_event_attr *attr, const char *name);

#endif
