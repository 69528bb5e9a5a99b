/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The step of the stream that names the kernel's code as the module saw it. Its records arrive
 * ahead of the samples, and each takes effect at a time of its own.
 */
#ifndef PERFX_STREAM_KERNEL_NAMES_H
#define PERFX_STREAM_KERNEL_NAMES_H

#include "stream/kernel-fit.h"

struct kernel_names {
	VEC(struct name_change) pending; /* a heap, the earliest first */
	u64 quiet_until; /* nothing takes effect up to this time */
	u64 arrivals;
};

void kernel_names_init(struct kernel_names *names);
/* Any record may be passed. */
void kernel_names_take(struct kernel_names *names, struct machine *machine,
		       const struct record *record);
/* Before a record whose @time is beyond ->quiet_until. */
void kernel_names_catch_up(struct kernel_names *names, struct kernel_fit *fit,
			   struct machine *machine, struct symbols *symbols, u64 time);
void kernel_names_free(struct kernel_names *names);

#endif
