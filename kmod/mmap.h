/* SPDX-License-Identifier: GPL-2.0 */
/* Where MMAP records come from. */
#ifndef PERFX_MMAP_H
#define PERFX_MMAP_H

#include "encode.h"

/*
 * Calls perfx_sideband_mapped() for each mapping that any task makes or changes, while it has
 * users. The caller serializes get and put. -EOPNOTSUPP if the kernel cannot be probed.
 */
int perfx_mmap_probe_get(void);
void perfx_mmap_probe_put(void);
/* The mappings that the probe has missed since the module was loaded. */
unsigned long perfx_mmap_missed(void);
/* Counts one more, that the probe cannot know of. */
void perfx_mmap_count_miss(void);

/* Sets the mapping of @note, and its name unless it is of a file. The caller holds the mmap lock. */
void perfx_mmap_describe(struct perfx_note *note, struct vm_area_struct *vma);
/*
 * Adds the name and the identity of @file. The name may point into @buffer, of PATH_MAX bytes. It
 * takes spinlocks: task context only, and under PREEMPT_RT it may sleep.
 */
void perfx_mmap_name_file(struct perfx_note *note, struct file *file, char *buffer);
/* Does both for the first code mapping from *@address on, and moves that past it. May sleep. */
bool perfx_mmap_next_code(struct perfx_note *note, struct mm_struct *mm, unsigned long *address,
			  char *buffer);

static inline u32 perfx_mmap_record_type(const struct perfx_event *event)
{
	return event->attr.mmap2 ? PERF_RECORD_MMAP2 : PERF_RECORD_MMAP;
}

#endif /* PERFX_MMAP_H */
