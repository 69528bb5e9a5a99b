/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PERFX_SAMPLE_H
#define PERFX_SAMPLE_H

#include "encode.h"

/*
 * Adds the user registers and user stack at @regs to @sample, and the callchain unless it has one,
 * and writes it. With no @regs, they are all empty. For events that are not plain. Any context,
 * with preemption off.
 */
void perfx_sample_with_stacks(const struct perfx_event *event, const struct perfx_origin *origin,
			      struct perfx_sample *sample, struct pt_regs *regs);

#endif /* PERFX_SAMPLE_H */
