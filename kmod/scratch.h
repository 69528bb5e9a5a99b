/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Temporary memory for the write path: a small stack on each CPU. Contexts nest, so they also give
 * it back in the reverse order. Any context, with preemption off from get to put.
 */
#ifndef PERFX_SCRATCH_H
#define PERFX_SCRATCH_H

#include <linux/percpu.h>
#include <linux/sizes.h>

/* Enough for a driver's payload, the deepest callchain and the registers, in four contexts. */
#define PERFX_SCRATCH_SIZE (28 * SZ_1K)

struct perfx_scratch {
	unsigned long used;
	u8 bytes[PERFX_SCRATCH_SIZE] __aligned(sizeof(u64));
};

extern struct perfx_scratch __percpu *perfx_scratch;

int perfx_scratch_init(void);
void perfx_scratch_exit(void);

/* @size is a multiple of 8. Returns NULL when the stack is full. */
static __always_inline void *perfx_scratch_get(size_t size)
{
	struct perfx_scratch *scratch = this_cpu_ptr(perfx_scratch);
	unsigned long used = READ_ONCE(scratch->used);

	if (unlikely(used > PERFX_SCRATCH_SIZE - size))
		return NULL;
	/* An NMI since the load has come and gone, and left the count as it was. */
	WRITE_ONCE(scratch->used, used + size);
	barrier();
	return scratch->bytes + used;
}

static __always_inline void perfx_scratch_put(size_t size)
{
	barrier();
	this_cpu_sub(perfx_scratch->used, size);
}

#endif /* PERFX_SCRATCH_H */
