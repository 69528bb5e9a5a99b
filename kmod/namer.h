/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The thread that finishes MMAP records under PREEMPT_RT. There, looking up a path can sleep, which
 * no probe may.
 */
#ifndef PERFX_NAMER_H
#define PERFX_NAMER_H

#include "encode.h"

#ifdef CONFIG_PREEMPT_RT

int perfx_namer_init(void);
void perfx_namer_exit(void);
/*
 * Has @note written with the path of @file, as the current task sees it. Task context, with
 * preemption off. Returns false if too many are waiting.
 */
bool perfx_namer_defer(const struct perfx_event *event, const struct perfx_origin *origin,
		       const struct perfx_note *note, struct file *file);
/* Waits for the records that were deferred so far. */
void perfx_namer_flush(void);

#else

static inline int perfx_namer_init(void)
{
	return 0;
}

static inline void perfx_namer_exit(void)
{
}

static inline bool perfx_namer_defer(const struct perfx_event *event,
				     const struct perfx_origin *origin,
				     const struct perfx_note *note, struct file *file)
{
	return false;
}

static inline void perfx_namer_flush(void)
{
}

#endif

#endif /* PERFX_NAMER_H */
