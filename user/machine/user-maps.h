/* SPDX-License-Identifier: GPL-2.0 */
/* The maps of user space: which binary each stands for. */
#ifndef PERFX_MACHINE_USER_MAPS_H
#define PERFX_MACHINE_USER_MAPS_H

#include "machine/machine.h"
#include "machine/mapping.h"

/* @time is the record's. */
void user_add_map(struct machine *machine, const struct thread *thread,
		  const struct mapping *mapping, u64 time);
/* The same as generated code, which the perf map of the process names. */
void user_add_generated(struct machine *machine, const struct thread *thread, struct map map,
			u64 time);
/* Puts the generated code that a new process has inherited under its own perf map. */
void user_adopt_generated(struct machine *machine, const struct thread *thread, u64 time);

#endif
