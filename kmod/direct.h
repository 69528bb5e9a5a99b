/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The usual sample is built in the ring by one function, so that its values stay in registers. Any
 * other goes through perfx_write_sample(). All of this runs in any context, with preemption off.
 */
#ifndef PERFX_DIRECT_H
#define PERFX_DIRECT_H

#include "encode.h"
#include "ring.h"

static inline bool perfx_can_write_directly(const struct perfx_event *event)
{
	return event->plain && !event->wakeup_events && event->channel->pid_ns == &init_pid_ns;
}

/*
 * The caller fills the @size bytes, and leaves @ring. Returns NULL, having written nothing, if there
 * is a loss to announce or to count.
 */
static __always_inline u64 *perfx_reserve_directly(struct perfx_ring *ring, size_t size)
{
	u64 *to;

	if (unlikely(!ring || atomic_long_read(&ring->unannounced)))
		return NULL;
	perfx_ring_enter(ring);
	to = perfx_ring_reserve(ring, size);
	if (unlikely(!to))
		perfx_ring_leave(ring);
	return to;
}

/* A sample of the current task, all but its RAW field. Returns where that goes. */
static __always_inline u64 *perfx_put_directly(u64 *to, const struct perfx_event *event,
					       const struct perfx_sample *sample, unsigned int cpu,
					       u64 time, size_t size)
{
	struct perfx_origin origin = { .time = time };

	perfx_put_task(to, event, size);
	perfx_origin_set_cpu(&origin, event, cpu);
	origin.pid = current->tgid;
	origin.tid = current->pid;
	return perfx_put_fixed_fields(to, event, &origin, sample, size);
}

#endif /* PERFX_DIRECT_H */
