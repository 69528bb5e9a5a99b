/* SPDX-License-Identifier: GPL-2.0 */
/* What an MMAP or MMAP2 record says. */
#ifndef PERFX_MACHINE_MAPPING_H
#define PERFX_MACHINE_MAPPING_H

#include "machine/space.h"

struct mapping {
	u32 pid, tid;
	struct map map; /* without a dso */
	const char *name; /* in the record */
	/* A build id lies over these fields, and tells files apart as well as they do. */
	struct file_identity identity;
	bool has_id_field;
	struct build_id id;
};

struct mapping mapping_of(const struct perf_event_header *header);
bool mapping_has_no_file(const struct mapping *mapping);
/* Whether it is code in a file that never had a path, as runtimes make to keep W^X. */
bool mapping_may_be_generated(const struct mapping *mapping);
/* The number in its name if it is a "jit-PID.dump", as a runtime maps to announce one; else 0. */
s32 mapping_jitdump_pid(const struct mapping *mapping);

#endif
