/* SPDX-License-Identifier: GPL-2.0 */
/* FORK, EXIT, COMM, MMAP, KSYMBOL and SWITCH records, and the upkeep of the task sets. */
#ifndef PERFX_SIDEBAND_H
#define PERFX_SIDEBAND_H

#include "encode.h"

/* These may sleep. After undoing either, wait for the writers before freeing. */
int perfx_sideband_connect(struct perfx_event *event, char *reason);
void perfx_sideband_disconnect(struct perfx_event *event);
int perfx_sideband_follow(struct perfx_tasks *tasks);
void perfx_sideband_unfollow(struct perfx_tasks *tasks);

/* The current task has mapped @vma. Task context, under the mmap lock. */
void perfx_sideband_mapped(struct vm_area_struct *vma);
/* Code has come or gone, as @note says. From a kprobe. */
void perfx_sideband_ksymbol(struct perfx_note *note);
/* The time for a sample of the context switch that is under way. */
u64 perfx_sideband_switch_time(const struct perfx_channel *channel);

#endif /* PERFX_SIDEBAND_H */
