/* SPDX-License-Identifier: GPL-2.0 */
/* The payload of perfx_nest.ko's event, shared with the test that checks it. */
#ifndef PERFX_NEST_H
#define PERFX_NEST_H

#include <linux/types.h>

enum nest_context {
	NEST_TASK,
	NEST_SOFTIRQ,
	NEST_IRQ,
	NEST_NMI,
	NEST_CONTEXTS
};

#define NEST_FILL_WORDS 4

struct nest_record {
	__u64 seq; /* counts from 0 for each CPU and context */
	__u16 cpu;
	__u8 context;
	__u8 interrupted; /* a bit for each context that was inside perfx_emit() */
	/* Four bytes of padding, which the module dirties and perfx must clear. */
	__u64 fill[NEST_FILL_WORDS];
};

/* Ties each word to its record, so that a torn record cannot pass. */
static inline __u64 nest_fill(const struct nest_record *record, unsigned int word)
{
	return (record->seq << 24 | record->cpu << 8 | record->context << 4 | word) *
	       0x9e3779b97f4a7c15ULL;
}

#endif /* PERFX_NEST_H */
