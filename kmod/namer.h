/* SPDX-License-Identifier: GPL-2.0 */
/* Under PREEMPT_RT, looking up a path can sleep. So the worker finishes the MMAP records. */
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
/* Has this CPU finish the waiting records, unless another does so soon. Does not sleep. */
void perfx_namer_remind(void);
/*
 * Ahead of a save or a timed pass: sleeps until the waiting records are written. If one of them is
 * stuck, those of @channel count as missed.
 */
void perfx_namer_catch_up(struct perfx_channel *channel);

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

static inline void perfx_namer_remind(void)
{
}

static inline void perfx_namer_catch_up(struct perfx_channel *channel)
{
}

#endif

#endif /* PERFX_NAMER_H */
