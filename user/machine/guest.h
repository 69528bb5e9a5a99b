/* SPDX-License-Identifier: GPL-2.0 */
/* A virtual machine whose samples the host has recorded, as "perf kvm" does. */
#ifndef PERFX_MACHINE_GUEST_H
#define PERFX_MACHINE_GUEST_H

#include "machine/machine.h"
#include "machine/mapping.h"

/* Stands for every guest that is not told apart. */
#define DEFAULT_GUEST_PID 0

struct guest {
	/* Its threads and its kernel; the binaries are in the host's list. */
	struct machine machine;
};

/* @pid is of the process that runs it; @root is where its files are mounted, or "". */
struct guest *guest_new(struct machine *host, s32 pid, const char *root);
void guest_free(struct guest *guest);
/* @mapping is of its kernel or a module. */
void guest_add_map(struct guest *guest, struct machine *host, const struct mapping *mapping);

#endif
