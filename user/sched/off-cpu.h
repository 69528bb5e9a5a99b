/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Waits as samples. In place of the recording's own, a session then yields one sample as each wait
 * ends. It belongs to the event "off-cpu", its period is the wait's length in nanoseconds, its time
 * and CPU are those at which the task left, and its address and stack start above the scheduler.
 */
#ifndef PERFX_SCHED_OFF_CPU_H
#define PERFX_SCHED_OFF_CPU_H

#include "format/recording.h"
#include "format/decode.h"

struct off_cpu;
struct session;

/* Equal strings have equal addresses, and last as long as the session. */
struct wait_cause {
	const char *state; /* "blocked", "preempted" or "unknown" */
	const char *preemptor; /* the command that took the CPU, or NULL */
};

/*
 * Fails if the recording cannot show waits. A pipe turns out so later, and has its ->failure set.
 */
struct off_cpu *off_cpu_new(struct session *session, struct error *err);
void off_cpu_free(struct off_cpu *off_cpu);
/* As timeline_next(). */
struct record *off_cpu_next(struct off_cpu *off_cpu);
/* Of the latest sample. */
struct wait_cause off_cpu_cause(const struct off_cpu *off_cpu);
/*
 * Calls @notice with a line for each thing that was left out, or that the recording could not tell.
 */
void off_cpu_notices(const struct off_cpu *off_cpu, void (*notice)(const char *line));

#endif
