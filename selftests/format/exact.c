// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "exact.h"

/* A prime, so that data copied from the wrong word does not look right. */
#define FILLER_PERIOD 251

const void *exact_filler(void)
{
	static __u8 filler[2 * RECORD_MAX] __attribute__((aligned(sizeof(__u64))));

	if (!filler[0]) {
		for (size_t i = 0; i < sizeof(filler); i++)
			filler[i] = 1 + i % FILLER_PERIOD;
	}
	return filler;
}

struct facts exact_facts(const struct source *source, __u32 type)
{
	const __u64 *words = exact_filler();

	return (struct facts){
		.type = type,
		.misc = PERF_RECORD_MISC_GUEST_USER,
		.cpu = source->cpu,
		.pid = 0x11110001,
		.tid = 0x22220002,
		.other_pid = 0x33330003,
		.other_tid = 0x44440004,
		.time = 0x5555000555550015,
		.ip = 0x6666000666660016,
		.addr = 0x7777000777770017,
		.period = 0x8888000888880018,
		.len = 0x9999000999990019,
		.pgoff = 0xaaaa000aaaaa001a,
		.ino = 0xbbbb000bbbbb001b,
		.ino_generation = 0xcccc000ccccc001c,
		.maj = 0xdddd000d,
		.min = 0xeeee000e,
		.prot = 0xffff000f,
		.map_flags = 0x10100010,
		.data = words,
		.data_size = 11,
		.callchain = words + 2,
		.nr_callchain = 3,
		.regs = words + 5,
		.stack = words + 9,
		.stack_size = 20,
	};
}

const char *exact_mismatch(const struct source *source, const struct event *event,
			   const struct facts *facts)
{
	const int err = source_inject(source, event, facts);

	if (err)
		return strerror(-err);
	return next_mismatch(source, event, facts) ?:
		       (ring_next(&source->ring) ? "a second record followed" : NULL);
}
