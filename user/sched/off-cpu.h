/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Waits as samples. In place of the recording's own, a stream then yields one sample as each wait
 * ends. It belongs to the event "off-cpu", its period is the wait's length in nanoseconds, its time
 * and CPU are those at which the task left, and its address and stack start above the scheduler.
 */
#ifndef PERFX_SCHED_OFF_CPU_H
#define PERFX_SCHED_OFF_CPU_H

#include "stream/stream.h"

struct off_cpu;

/*
 * Becomes the stage of @stream. Fails if the recording cannot show waits; a pipe turns out so
 * later, and has its ->failure set.
 */
struct off_cpu *off_cpu_new(struct stream *stream, struct error *err);
void off_cpu_free(struct off_cpu *off_cpu);

/* Adds a line for each thing that was left out, or that the recording cannot tell. */
void off_cpu_notices(const struct off_cpu *off_cpu, struct notices *notices);

#endif
