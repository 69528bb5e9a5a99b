/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Stretches of time as samples. A stream then yields one as each ends. Its period is the length in
 * nanoseconds, its time is the start, and its ->wait says what the task did. The address and the
 * stack of a wait start above the scheduler.
 */
#ifndef PERFX_SCHED_OFF_CPU_H
#define PERFX_SCHED_OFF_CPU_H

#include "stream/stream.h"

enum time_view {
	TIME_AS_SAMPLED,
	TIME_OFF_CPU, /* waits, of the event "off-cpu", in place of the recording's samples */
	TIME_WALL, /* all of each thread's life in the same way, of the event "wall" */
	TIME_WITH_WAITS, /* the recording's samples, and such waits as it can show */
};

static inline const char *time_view_option(enum time_view view)
{
	return view == TIME_WALL ? "--wall" : "--off-cpu";
}

#define WALL_HAS_NO_STEPS \
	"wall time cannot be sorted by time, as a wait spans many steps; choose a range of time instead"

/* The states. Wall time has the first two, and time off the CPU has the third in their place. */
extern const char *const wait_running, *const wait_runnable, *const wait_preempted;
extern const char *const wait_blocked, *const wait_unknown;

struct off_cpu;

/*
 * Becomes the stage of @stream. Fails if the recording cannot show waits; a pipe turns out so
 * later, and has its ->failure set.
 */
struct off_cpu *off_cpu_new(struct stream *stream, enum time_view view, struct error *err);
/* That takes the symbols of each wake-up, so it is done only if this is called. */
void off_cpu_name_wakers(struct off_cpu *off_cpu);
void off_cpu_free(struct off_cpu *off_cpu);

/* Adds a line for each thing that was left out, or that the recording cannot tell. */
void off_cpu_notices(const struct off_cpu *off_cpu, struct notices *notices);

#endif
